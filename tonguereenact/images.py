"""Still pictures in and out."""

import io
import os
import warnings
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageCms, ImageOps, UnidentifiedImageError

from tonguereenact.errors import InputError
from tonguereenact_engines.files import replacing

ImageSource = str | os.PathLike[str] | BinaryIO

MAX_PIXELS = 64_000_000
MAX_BYTES = 200_000_000
FORMATS = ["JPEG", "PNG", "WEBP", "HEIF", "AVIF", "BMP", "TIFF", "GIF"]
SYNTHETIC_NOTE = "Synthetic picture made by TongueReenact"
_BEHIND_TRANSPARENCY = (255, 255, 255, 255)

pillow_heif.register_heif_opener()


def describe(source: ImageSource) -> str:
    """The source's name, quoted so that it stays on one line in a message."""
    return repr(os.fspath(source)) if isinstance(source, str | os.PathLike) else "the picture"


def load_image(source: ImageSource, max_side: int | None = None) -> np.ndarray:
    """Upright sRGB uint8 (H, W, 3), no longer than `max_side`. Transparent parts become white."""
    name = describe(source)
    try:
        with _open(source) as image:
            if max_side:
                image.draft(None, (max_side, max_side))
            picture = _to_srgb(ImageOps.exif_transpose(image))
    except UnidentifiedImageError as error:
        raise InputError(f"{name} is not a picture: use a JPEG, PNG, WebP, HEIC or AVIF file") from error
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        if cause := getattr(error, "strerror", None):
            raise InputError(f"cannot read {name} ({cause}): check the path and its permissions") from error
        raise InputError(f"{name} is damaged or cut off: save or copy it again") from error
    if max_side:
        picture.thumbnail((max_side, max_side), Image.Resampling.LANCZOS)
    return np.array(picture)


def is_image(path: str | os.PathLike[str]) -> bool:
    """Whether the file holds a still picture, by its content. An animation is a video."""
    try:
        with _open(path) as image:
            # Phones store depth maps and previews as further frames of a still.
            return image.format not in ("GIF", "PNG", "WEBP") or not getattr(image, "is_animated", False)
    except (OSError, ValueError, SyntaxError, EOFError):
        return False


def save_image(path: str | os.PathLike[str], pixels: np.ndarray) -> None:
    """Write uint8 (H, W) or (H, W, 3), marked as synthetic. A failure leaves an existing file as it was."""
    path = Path(path)
    kind = Image.registered_extensions().get(path.suffix.lower())
    if kind not in ("PNG", "JPEG", "WEBP"):
        raise InputError(f"cannot write a picture as {describe(path)}: end its name in .png, .jpg or .webp")
    exif = Image.Exif()
    exif[ExifTags.Base.ImageDescription] = SYNTHETIC_NOTE
    try:
        with replacing(path) as draft:
            Image.fromarray(pixels).save(draft, kind, exif=exif, quality=95)
    except OSError as error:
        raise InputError(f"cannot write {describe(path)} ({error.strerror}): choose another place") from error


def _open(source: ImageSource) -> Image.Image:
    """Read the header only, and refuse what is past the limits."""
    too_large = InputError(
        f"{describe(source)} is over {MAX_PIXELS // 10**6} megapixels or {MAX_BYTES // 10**6} MB: "
        "save a smaller copy"
    )
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            image = Image.open(
                Path(source) if isinstance(source, str | os.PathLike) else source, formats=FORMATS
            )
    except Image.DecompressionBombError as error:
        raise too_large from error
    size = Path(source).stat().st_size if isinstance(source, str | os.PathLike) else 0
    if image.width * image.height > MAX_PIXELS or size > MAX_BYTES:
        image.close()
        raise too_large
    return image


def _to_srgb(image: Image.Image) -> Image.Image:
    profile = image.info.get("icc_profile")
    if image.mode.startswith("I"):  # Pillow clips 16-bit grey where it should scale
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        backdrop = Image.new("RGBA", image.size, _BEHIND_TRANSPARENCY)
        image = Image.alpha_composite(backdrop, image.convert("RGBA")).convert("RGB")
    if profile and image.mode in ("RGB", "CMYK"):
        srgb = ImageCms.createProfile("sRGB")
        try:
            return ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, outputMode="RGB") or image
        except ImageCms.PyCMSError:
            pass  # viewers ignore a profile that does not fit the pixels, so do the same
    return image.convert("RGB")
