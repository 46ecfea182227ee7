"""What stands behind the avatar."""

import os
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageColor, ImageOps

from tonguereenact.avatar.painting import blur
from tonguereenact.core.errors import InputError
from tonguereenact.core.images import ImageSource, describe, load_image

_KEY_COLOURS = {"green": "#00ff00"}  # CSS's green is too dark to key on
_BLUR = 0.025  # of the frame's shorter side


@dataclass(frozen=True)
class Background:
    """A picture of the frame's size or, with none, the portrait's own background."""

    picture: np.ndarray | None = None
    blurred: bool = False

    @property
    def is_the_photos(self) -> bool:
        return self.picture is None and not self.blurred

    def behind(self, own: np.ndarray) -> np.ndarray:
        picture = own if self.picture is None else self.picture
        return blur(picture, _BLUR * min(picture.shape[:2])) if self.blurred else picture


def choose_background(choice: ImageSource, size: tuple[int, int]) -> Background:
    """ "photo", "blur", a colour's name or #rrggbb, or a picture."""
    if isinstance(choice, str):
        word = choice.strip().lower()
        if word in ("photo", "blur"):
            return Background(blurred=word == "blur")
        try:
            return Background(
                np.array(Image.new("RGB", size, ImageColor.getrgb(_KEY_COLOURS.get(word, word))[:3]))
            )
        except ValueError:
            if not os.path.exists(choice):  # noqa: PTH110 - Path.exists raises on names the system refuses
                raise InputError(
                    f"the background {describe(choice)} is no colour and no file: "
                    "use photo, blur, a colour such as green or #00b140, or a picture"
                ) from None
    picture = Image.fromarray(load_image(choice, 4096))
    return Background(np.array(ImageOps.fit(picture, size, Image.Resampling.LANCZOS)))
