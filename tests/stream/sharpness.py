"""How much of a picture's detail survives the encoder that feeds peers."""

import av
import cv2
import numpy as np

from tonguereenact_stream.media import Frame
from tonguereenact_stream.peers.encoders import VideoEncoder


def through_encoder(pictures, region, codec, kilobits):
    """Within the region: each frame's PSNR, and the share of its fine detail that is kept. Then kbit/s sent.

    A keyframe is forced each second, as when viewers keep joining.
    """
    encoder = VideoEncoder(codec, Frame(pictures[0], 0).size, kilobits)
    decoder = av.CodecContext.create(codec.removeprefix("video/"), "r")
    psnr, detail, sent = [], [], 0
    for number, picture in enumerate(pictures):
        (packet,) = encoder.encode(Frame(picture, number / 30), number % 30 == 0)
        (frame,) = decoder.decode(av.Packet(bytes(packet)))
        before, after = (
            cv2.cvtColor(rgb[region], cv2.COLOR_RGB2GRAY).astype(np.float32)
            for rgb in (picture, frame.to_ndarray(format="rgb24"))
        )
        psnr.append(cv2.PSNR(before, after))
        detail.append(np.abs(cv2.Laplacian(after, -1)).mean() / np.abs(cv2.Laplacian(before, -1)).mean())
        sent += packet.size
    return np.array(psnr), np.array(detail), sent * 8 / 1000 / (len(pictures) / 30)
