"""A phone's rotation tag, and its mirrored forms."""

from dataclasses import dataclass
from typing import Self

import av
import cv2
import numpy as np

from tonguereenact_stream.media import Picture


@dataclass(frozen=True)
class Orientation:
    transpose: bool = False
    flip_columns: bool = False
    flip_rows: bool = False

    @classmethod
    def of(cls, frame: av.VideoFrame) -> Self:
        matrix = frame.side_data.get("DISPLAYMATRIX")
        if matrix is None:
            return cls()
        # A stored point (x, y) is shown at (a x + c y, b x + d y).
        a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
        return cls(True, c < 0, b < 0) if abs(b) > abs(a) else cls(False, a < 0, d < 0)

    def apply(self, rgb: Picture) -> Picture:
        if self.transpose:
            rgb = cv2.transpose(rgb)
        if self.flip_columns:
            rgb = cv2.flip(rgb, 1)
        if self.flip_rows:
            rgb = cv2.flip(rgb, 0)
        return rgb
