"""How much of the tongue is lost when the backbone is a video file: `render --reenacted` against `render`.

python -m benchmarks.reenacted [PORTRAIT CLIP]

The stand-in for another tool's video is our own `--no-tongue` output, scaled and encoded again.
"""

import argparse
import tempfile
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from tonguereenact.assets import SAMPLE_DRIVER, SAMPLE_PORTRAIT
from tonguereenact.cli import main
from tonguereenact.controls import Picture
from tonguereenact.core.images import load_image
from tonguereenact.core.runtime import CpuRuntime
from tonguereenact.cpu.tracker import Tracker
from tonguereenact.lab.evaluation.judge import Judge
from tonguereenact.lab.evaluation.replay import Replay
from tonguereenact.portrait.finding import PORTRAIT_SIDE
from tonguereenact.reading_ahead import read_ahead
from tonguereenact.tongue.layout import SIDE
from tonguereenact.tongue.stages import STAGES
from tonguereenact.tracking.calibration import as_calibration
from tonguereenact.tracking.search.photo_tracker import PhotoTracker, smooth_crop
from tonguereenact.tracking.stages import AS_DRIVEN, FaceValues
from tonguereenact_stream import VideoWriter, read_frames
from tonguereenact_stream.files.reader import VideoReader
from tonguereenact_stream.machine import hardware

DIRECT_SIDE = 512


def render(*words: object) -> None:
    if status := main(["render", "--no-label", *map(str, words)]):
        raise SystemExit(status)


def letterbox(size: tuple[int, int]) -> np.ndarray:
    """(2, 3): from the direct run's pixels to those of a picture of `size` that holds it in the middle."""
    side = min(size)
    scale = side / DIRECT_SIDE
    return np.array([[scale, 0, (size[0] - side) // 2], [0, scale, (size[1] - side) // 2]], np.float32)


def encode_again(source: Path, target: Path, size: tuple[int, int]) -> None:
    side, (left, top) = min(size), letterbox(size)[:, 2].astype(int)
    scaling = cv2.INTER_AREA if side < DIRECT_SIDE else cv2.INTER_CUBIC
    with VideoReader(source) as reader, VideoWriter(target, size, reader.rate) as writer:
        for frame in reader:
            picture = np.zeros((size[1], size[0], 3), np.uint8)
            picture[top : top + side, left : left + side] = cv2.resize(
                frame.rgb, (side, side), interpolation=scaling
            )
            writer.write(picture, frame.time)


class Scorer:
    """`evaluate`'s Tongue IoU, of a file: each frame is judged in the window of the mesh that drew its lips.

    That is never the tracked mesh, so the tracker's errors count against `--reenacted`.
    """

    def __init__(self, portrait: Path, clip: Path) -> None:
        photo_tracker, runtime = PhotoTracker(), CpuRuntime()
        replay, self._judge = Replay(photo_tracker, (DIRECT_SIDE, DIRECT_SIDE)), Judge()
        self._avatar = replay.prepare(load_image(portrait, PORTRAIT_SIDE), portrait.name)
        self._render = replay.render
        self._place = runtime.load(STAGES.window)
        neutral = as_calibration(read_ahead(clip), False)  # as `render` does
        moments = replay.track(read_frames(clip), neutral=neutral)
        judged = {moment.number: self._judge(moment.window).tongue for moment in moments}
        self.tongues = {number: tongue for number, tongue in judged.items() if tongue.any()}
        self.direct = {moment.number: moment.face for moment in moments}
        # The direct run parts the lips for a thin tongue. With --no-tongue it sees none, and they stay shut.
        tracker, known = Tracker(runtime, photo_tracker), AS_DRIVEN._replace(known_neutral=neutral)
        steps = {moment.number: moment.dt for moment in moments}
        self.bare = {
            number: tracker(frame.rgb, steps.get(number, 1 / 30), known).face
            for number, frame in enumerate(read_frames(clip))
        }

    def __call__(self, video: Path, faces: dict[int, FaceValues]) -> str:
        overlaps, present = [], []
        for number, frame in enumerate(read_frames(video)):
            if number in self.tongues:
                wanted, placing = self.tongues[number], letterbox(frame.size)
                mesh = self._render(self._avatar, faces[number]).landmarks
                matrix = self._place(mesh @ placing[:, :2].T + placing[:, 2])[0]
                drawn = self._judge(smooth_crop(frame.rgb, matrix, SIDE)).tongue
                overlaps.append((wanted & drawn).sum() / (wanted | drawn).sum())
                present.append(drawn.any())
        return f"Tongue IoU {np.mean(overlaps):.3f}, Presence {np.mean(present):.3f}"


def measure(portrait: Path, clip: Path, sizes: list[tuple[int, int]], folder: Path) -> None:
    score, direct, bare = Scorer(portrait, clip), folder / "direct.mp4", folder / "no-tongue.mp4"
    print(f"{portrait.name} by {clip.name}: {len(score.tongues)} frames with a tongue; {hardware()}")
    render(portrait, clip, "-o", direct, "--size", DIRECT_SIDE)
    print(f"direct: {score(direct, score.direct)}")
    render(portrait, clip, "-o", bare, "--size", DIRECT_SIDE, "--no-tongue")
    print(f"no tongue: {score(bare, score.bare)}")
    for width, height in sizes:
        theirs, ours = (folder / f"{name}-{width}x{height}.mp4" for name in ("no-tongue", "reenacted"))
        encode_again(bare, theirs, (width, height))
        render(clip, "--reenacted", theirs, "-o", ours)
        print(f"--reenacted at {width}x{height}: {score(ours, score.bare)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("portrait", nargs="?", type=Path, default=SAMPLE_PORTRAIT)
    parser.add_argument("clip", nargs="?", type=Path, default=SAMPLE_DRIVER)
    parser.add_argument(
        "--sizes", nargs="+", type=partial(Picture.parse, "size"), default=[(384, 384), (1280, 720)]
    )
    parser.add_argument("--keep", type=Path, metavar="DIR", help="leave the videos in this folder")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        measure(args.portrait, args.clip, args.sizes, args.keep or Path(scratch))
