"""The portrait guide's picture: the sample before its own background, and before a key colour."""

from pathlib import Path

import numpy as np

from tonguereenact import Reenactor
from tonguereenact.core.images import save_image

PICTURE = Path(__file__).parents[1] / "docs" / "media" / "backgrounds.jpg"

if __name__ == "__main__":
    pictures = []
    with Reenactor.from_portrait(size=300) as reenactor:
        for background in ("photo", "#00b140"):
            reenactor.set_background(background)
            pictures.append(reenactor.rest())
    save_image(PICTURE, np.hstack(pictures))
