"""Conversion between decoded video and RGB, with the matrix and range that players assume."""

from typing import cast

import av
import cv2
import numpy as np
from av.video.reformatter import ColorPrimaries, ColorRange, ColorTrc, VideoReformatter

from tonguereenact_stream.media import Picture, Size

# FFmpeg's numbers for the matrix tag, which are not those of av's Colorspace.
BT709, UNTAGGED, BT601 = 1, 2, 6
_HDR_TRANSFERS = (ColorTrc.SMPTE2084, ColorTrc.ARIB_STD_B67)
_STRIP = 256  # rows that stay in the cache, and are too few for OpenCV to wake its threads


def _to_yuv(red: float, blue: float) -> np.ndarray:
    """(3, 4), from RGB and 1 to video's limited range, given these two colours' shares of luma."""
    luma = np.array([red, 1 - red - blue, blue])
    rows = 219 * luma, 112 * ((0, 0, 1) - luma) / (1 - blue), 112 * ((1, 0, 0) - luma) / (1 - red)
    return np.column_stack([np.array(rows) / 255, (16, 128, 128)])


_TO_YUV = {BT709: _to_yuv(0.2126, 0.0722), BT601: _to_yuv(0.299, 0.114)}


def even(size: Size) -> Size:
    """The size of the encoded picture: browsers play only 4:2:0, whose sides are even."""
    return size[0] + size[0] % 2, size[1] + size[1] % 2


def tag_colours(codec: av.VideoCodecContext, matrix: int) -> None:
    codec.pix_fmt = "yuv420p"
    codec.colorspace = matrix
    codec.color_range = ColorRange.MPEG
    codec.color_primaries = ColorPrimaries.BT709
    codec.color_trc = ColorTrc.IEC61966_2_1  # photos are sRGB; QuickTime lightens BT.709's curve


class Converter:
    """Keeps its tables from frame to frame, and uses only the calling thread."""

    def __init__(self) -> None:
        self._reformatter = VideoReformatter()

    def to_rgb(self, frame: av.VideoFrame, *, untagged: int = BT601, width: int | None = None) -> Picture:
        if frame.colorspace == UNTAGGED:
            frame.colorspace = untagged
        hdr = frame.color_trc in _HDR_TRANSFERS
        rgb = self._reformatter.reformat(
            frame,
            width=width,
            format="rgb24",
            src_color_range=frame.color_range,
            dst_color_range=ColorRange.JPEG,
            dst_color_trc=ColorTrc.BT709 if hdr else None,
            dst_color_primaries=ColorPrimaries.BT709 if hdr else None,
            threads=1,
        )
        return cast(Picture, np.ascontiguousarray(rgb.to_ndarray()))

    def to_yuv(self, rgb: Picture, matrix: int) -> av.VideoFrame:
        height, width = rgb.shape[:2]
        if height % 2 or width % 2:
            rgb = cv2.copyMakeBorder(rgb, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
            height, width = rgb.shape[:2]
        # OpenCV does this faster than FFmpeg's scaler.
        packed = np.empty((height * 3 // 2, width), np.uint8)
        chroma = packed[height:].reshape(2, height // 2, width // 2)
        for top in range(0, height, _STRIP):
            luma, *colours = cv2.split(cv2.transform(rgb[top : top + _STRIP], _TO_YUV[matrix]))
            packed[top : top + len(luma)] = luma
            for full, half in zip(colours, chroma[:, top // 2 : (top + _STRIP) // 2], strict=True):
                cv2.resize(full, half.shape[::-1], half, interpolation=cv2.INTER_AREA)
        frame = av.VideoFrame.from_numpy_buffer(packed, format="yuv420p")
        frame.colorspace, frame.color_range = matrix, ColorRange.MPEG
        return frame
