"""Choosing what the output shows of a portrait, as a webcam would frame it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PIL import Image

from tonguereenact.avatar.portrait import Portrait
from tonguereenact.tracking.placement import Placement

Box = tuple[slice, slice]  # rows, then columns

# In face widths, across the frame's shorter side.
_WANTED_SPAN, _WIDEST_SPAN, _TIGHTEST_SPAN = 2.5, 3.05, 1.5
_FACE_ALONE_SPAN = 1.1
_ROOM_ABOVE_EARS = 0.47  # as a share of that span
_MARGIN = 0.3  # what is kept beyond the frame, for movement to bring into view


@dataclass(frozen=True)
class FramedPhoto:
    """The frame and a margin, at the output's scale. The photo may not fill it."""

    image: np.ndarray  # uint8 RGB, black where the photo does not reach
    landmarks: np.ndarray  # (478, 3) in its pixels
    photo: Box
    frame: Box

    @cached_property
    def placement(self) -> Placement:
        return Placement.of(self.landmarks)

    @property
    def shape(self) -> tuple[int, int]:
        return self.image.shape[0], self.image.shape[1]


def frame_portrait(portrait: Portrait, size: tuple[int, int]) -> FramedPhoto:
    face = Placement.of(portrait.landmarks)
    photo_size, frame_size = np.array(portrait.image.shape[1::-1]), np.array(size)
    step = _photo_pixels_per_pixel(face.width, photo_size, frame_size)
    extent = frame_size * step
    head = face.to_pixels(np.array([0, 0, -0.2]))[:2]
    above = _ROOM_ABOVE_EARS * extent.min() + 0.25 * (extent[1] - extent.min())
    slack = photo_size - extent
    left = np.clip(head[0] - extent[0] / 2, min(slack[0], 0), max(slack[0], 0))
    # Never below the photo, where the body would have to be made up.
    top = min(max(head[1] - above, 0), slack[1])

    margin = int(np.ceil(_MARGIN * face.width / step))
    origin = np.array([left, top]) - margin * step
    canvas_size = frame_size + 2 * margin
    start = np.maximum(np.ceil(-origin / step - 1e-6), 0).astype(int)
    end = np.minimum(np.floor((photo_size - origin) / step + 1e-6), canvas_size).astype(int)
    box = np.clip([origin + start * step, origin + end * step], 0, photo_size).ravel()
    photo = np.s_[start[1] : end[1], start[0] : end[0]]
    image = np.zeros((canvas_size[1], canvas_size[0], 3), np.uint8)
    image[photo] = Image.fromarray(portrait.image).resize(
        tuple(end - start), Image.Resampling.LANCZOS, tuple(box)
    )
    landmarks = (portrait.landmarks - (*origin, 0)) / step
    return FramedPhoto(image, landmarks, photo, np.s_[margin : margin + size[1], margin : margin + size[0]])


def _photo_pixels_per_pixel(face_width: float, photo: np.ndarray, frame: np.ndarray) -> float:
    """Stay inside the photo where that leaves room for the head. One that is about right is kept whole."""
    per_span = face_width / frame.min()
    inside, as_tall = (photo / frame).min(), photo[1] / frame[1]
    # Room above a close-up would show where the photo cuts the head.
    tightest = np.clip(as_tall, _FACE_ALONE_SPAN * per_span, _TIGHTEST_SPAN * per_span)
    if frame[0] > frame[1] and inside < 2.2 * per_span:
        inside = min(as_tall, max(_WIDEST_SPAN * per_span, inside))  # too narrow: its sides are made up
    elif inside > _WIDEST_SPAN * per_span:
        return float(_WANTED_SPAN * per_span)
    return float(max(inside, tightest))
