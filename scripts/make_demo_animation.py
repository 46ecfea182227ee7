"""Make the README's animation from what `demo` writes: python scripts/make_demo_animation.py"""

import sys
import tempfile
from pathlib import Path

from PIL import Image

from tonguereenact.cli import main as command_line
from tonguereenact_stream import read_frames

ANIMATION = Path(__file__).parents[1] / "docs" / "media" / "demo.webp"
SIDE = 384
EVERY = 2  # of the sample's 30 frames a second


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        video = Path(folder) / "demo.mp4"
        if status := command_line(["demo", "--size", str(SIDE), "-o", str(video)]):
            sys.exit(status)
        first, *rest = [Image.fromarray(frame.rgb) for frame in read_frames(video)][::EVERY]
    first.save(ANIMATION, save_all=True, append_images=rest, duration=round(EVERY * 1000 / 30), quality=70)


if __name__ == "__main__":
    main()
