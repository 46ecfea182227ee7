"""Which tensors are stored. The rest are worked out in registers, by the one kernel that reads them."""

from collections import defaultdict
from dataclasses import dataclass

from tonguereenact_engines.llvm.tensors import Constant, Input, Joined, Reduction, Tensor, Use, View, copied
from tonguereenact_engines.llvm.winograd import Winograd

Core = Reduction | Winograd


@dataclass
class Kernel:
    result: Tensor
    core: Core | None = None  # its loops shape the kernel, and the rest is done to each finished sum


@dataclass
class Schedule:
    kernels: list[Kernel]  # in the order in which they run
    outputs: list[Tensor]
    tensors: list[Tensor]


def schedule(results: list[Tensor]) -> Schedule:
    outputs: list[Tensor] = []
    for result in results:
        plain = tuple(range(len(result.shape)))
        in_order = result.long_axes == sorted(result.long_axes) and not result.margin
        usable = in_order and not isinstance(result, Input | Constant | View) and result not in outputs
        outputs.append(result if usable else copied(result, plain))

    tensors = _needed(outputs)
    kernels: dict[Tensor, Kernel] = {}
    readers: dict[Tensor, dict[Tensor, Use]] = defaultdict(dict)  # by the result of each kernel that reads it
    for tensor in reversed(tensors):
        if isinstance(tensor, Input | Constant):
            continue
        uses = readers[tensor]
        if tensor in outputs or not _fuse(tensor, uses, kernels):
            kernels[tensor] = Kernel(tensor, tensor if isinstance(tensor, Core) else None)
            uses = {tensor: Use.IN_PLACE}
        for source, use in tensor.sources:
            for result, onward in uses.items():
                readers[source][result] = max(use, onward, readers[source].get(result, use))
    return Schedule(list(reversed(kernels.values())), outputs, tensors)


def _fuse(tensor: Tensor, uses: dict[Tensor, Use], kernels: dict[Tensor, Kernel]) -> bool:
    """Leave a tensor to the kernel that reads it, if nothing would be worked out twice."""
    if isinstance(tensor, View):
        return True
    if len(uses) > 1 or isinstance(tensor, Joined):
        return False
    ((result, use),) = uses.items()
    if not isinstance(tensor, Core):
        return use != Use.REPEATEDLY
    if use != Use.IN_PLACE or kernels[result].core or result.long_axes != tensor.long_axes:
        return False
    kernels[result].core = tensor
    return True


def _needed(outputs: list[Tensor]) -> list[Tensor]:
    """Everything that the outputs are made from, each after its sources."""
    found, waiting = set(outputs), list(outputs)
    while waiting:
        new = {source for source, _ in waiting.pop().sources} - found
        found |= new
        waiting += new
    ordered: dict[Tensor, None] = {}

    def place(tensor: Tensor) -> None:
        if tensor not in ordered:
            for source, _ in tensor.sources:
                place(source)
            ordered[tensor] = None

    for tensor in sorted(found, key=lambda tensor: tensor.serial):
        place(tensor)
    return list(ordered)
