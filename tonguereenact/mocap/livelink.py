"""A CSV file with the columns of Epic's Live Link Face, in their order, since many importers count them."""

import csv
import logging
from fractions import Fraction
from pathlib import Path
from typing import Self

from tonguereenact.mocap.face import AT_REST, Face
from tonguereenact_stream.files.output import PendingFile, write_error

logger = logging.getLogger("tonguereenact")

VERSION = 1
_EYE = "Blink", "LookDown", "LookIn", "LookOut", "LookUp", "Squint", "Wide"
_SIDES = "Left", "Right"


def _sided(*stems: str) -> list[str]:
    return [stem + side for stem in stems for side in _SIDES]


SHAPE_COLUMNS = (
    *(f"eye{what}{side}" for side in _SIDES for what in _EYE),
    *("jawForward", "jawRight", "jawLeft", "jawOpen"),
    *("mouthClose", "mouthFunnel", "mouthPucker", "mouthRight", "mouthLeft"),
    *_sided("mouthSmile", "mouthFrown", "mouthDimple", "mouthStretch"),
    *("mouthRollLower", "mouthRollUpper", "mouthShrugLower", "mouthShrugUpper"),
    *_sided("mouthPress", "mouthLowerDown", "mouthUpperUp", "browDown"),
    *("browInnerUp", *_sided("browOuterUp"), "cheekPuff", *_sided("cheekSquint", "noseSneer"), "tongueOut"),
)
_TURNS = [part + angle for part in ("Head", "LeftEye", "RightEye") for angle in ("Yaw", "Pitch", "Roll")]
_OURS = (*(f"tongue{way.title()}" for way in AT_REST.tongue), "time", "faceFound", "version")


class MotionFile:
    """Takes faces, and has the path's name only once it is closed. `rate` is the timecode's."""

    def __init__(self, path: Path, rate: float | Fraction) -> None:
        self.rows, self._path, self._rate = 0, path, max(round(rate), 1)
        self._pending = PendingFile(path)
        self._file = self._pending.partial.open("w", newline="", encoding="utf-8")
        self._writer = csv.writer(self._file)
        self._writer.writerow(["Timecode", "BlendShapeCount", *SHAPE_COLUMNS, *_TURNS, *_OURS])
        self._start = 0.0

    def write(self, face: Face) -> None:
        self._start = self._start if self.rows else face.time
        seconds = max(face.time - self._start, 0)
        # Live Link Face's eyes turn the other way from its head.
        eyes = [-angle for angle in (*face.left_eye, *face.right_eye)]
        numbers = [*map(face.shapes.__getitem__, SHAPE_COLUMNS), *face.head, *eyes, *face.tongue.values()]
        start = timecode(seconds, self._rate), len(SHAPE_COLUMNS) + len(_TURNS)
        try:
            self._writer.writerow(
                [*start, *(f"{number:z.5f}" for number in (*numbers, seconds)), int(face.found), VERSION]
            )
        except OSError as error:
            raise write_error(self._path, error) from error
        self.rows += 1

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        try:
            self._file.close()
        except OSError as error:
            kind = OSError
            raise write_error(self._path, error) from error
        finally:
            if kind is None:
                self._pending.commit()
            elif self.rows and self._pending.partial.stat().st_size:
                logger.warning("the rows so far are in %s", self._pending.keep_unfinished())
            self._pending.discard()


def timecode(seconds: float, rate: int) -> str:
    """Hours, minutes, seconds, and frames with their thousandths."""
    # To a tenth of a frame, or a time that a file has cut to milliseconds could fall into the frame before.
    whole, tenths = divmod(round(seconds * rate * 10), rate * 10)
    return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02}:{tenths / 10:06.3f}"
