"""Whether the GPU's fast path can run here."""

from importlib.util import find_spec

from tonguereenact.core.errors import InputError
from tonguereenact.core.gpu import require_gpu

_OLDEST_GPU = (7, 5)  # the compute capability from which CUDA 13 compiles


def require_kernels() -> None:
    """Raises unless the extra is installed, and our kernels compile and load on a GPU."""
    import torch

    if torch.cuda.is_available() and torch.cuda.get_device_capability() < _OLDEST_GPU:
        raise InputError(
            f"the {torch.cuda.get_device_name()} is too old for the GPU's fast path, which needs a GTX 16 or "
            "RTX 20 series or later: use the CPU"
        )
    require_gpu()
    # Torch brings NVRTC along, so only gsplat tells that the user asked for this path.
    if not find_spec("gsplat"):
        raise InputError("the GPU's fast path is not installed: install TongueReenact's extra [cuda]")
    try:
        from tonguereenact.cuda.compiling import compiled
        from tonguereenact_kernels.cuda.pixels import pixel_source

        compiled(pixel_source())
    except (ImportError, RuntimeError) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(
            f"the CUDA kernels do not load ({cause}): install TongueReenact's extra [cuda], "
            "and NVIDIA's driver 580 or later"
        ) from error
