"""How closely `track`'s shapes follow those of Google's landmarker, where the driver uses them."""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np

from benchmarks.expression import LEAST_SPREAD, Shapes, judged
from tonguereenact import FaceTracker
from tonguereenact_stream import read_frames

STEMS = "jawOpen", "eyeBlink", "mouthSmile", "browDown", "browInnerUp", "browOuterUp"


def tracked(clip: Path) -> Shapes:
    with FaceTracker() as tracker:
        faces = [tracker(frame.rgb, frame.time) for frame in read_frames(clip)]
    return [dict(face.shapes) if face.found else {} for face in faces]


def correlations(wanted: Shapes, ours: Shapes) -> dict[str, float]:
    pairs, found = [(a, b) for a, b in zip(wanted, ours, strict=False) if a and b], {}
    for name in (name for name in pairs[0][0] if name.startswith(STEMS)):
        theirs, own = np.array([(a[name], b[name]) for a, b in pairs]).T
        if theirs.std() > LEAST_SPREAD:
            found[name] = float(np.corrcoef(theirs, own)[0, 1]) if own.std() else 0.0
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", type=Path, nargs="+")
    parser.add_argument("--judge", type=Path, required=True, help="a Python that has mediapipe 0.10.21")
    parser.add_argument("--model", type=Path, required=True, help="face_landmarker.task")
    args, scores = parser.parse_args(), defaultdict(list)
    for clip in args.clips:
        ours = tracked(clip)
        found = correlations(judged(args.judge, args.model, clip), ours)
        tongue = max(frame.get("tongueOut", 0) for frame in ours)
        print(
            f"{clip.stem}: most tongueOut {tongue:.2f}",
            *(f"{name} {r:.2f}" for name, r in found.items()),
            sep=", ",
        )
        for name, correlation in found.items():
            scores[next(filter(name.startswith, STEMS))].append(correlation)
    for stem in filter(scores.get, STEMS):
        each = np.array(scores[stem])
        reached = f"{sum(each >= 0.85)} of {len(each)} reach 0.85"
        print(f"{stem:12} mean {each.mean():.2f}, least {each.min():.2f}; {reached}")


if __name__ == "__main__":
    main()
