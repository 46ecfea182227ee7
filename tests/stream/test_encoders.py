"""The encoders that feed peers, and each viewer's share of their packets."""

import asyncio
import itertools

import av
import cv2
import numpy as np
import pytest

from tests.stream.sharpness import through_encoder
from tonguereenact.assets import SAMPLE_DRIVER
from tonguereenact_stream import read_frames
from tonguereenact_stream.peers.encoders import VIDEO_CODECS, default_bitrate
from tonguereenact_stream.peers.feed import MAX_WAITING_PACKETS, Feed

MOUTH = np.s_[280:400, 196:316]


@pytest.mark.parametrize("codec", VIDEO_CODECS)
def test_a_moving_mouth_stays_sharp_within_the_default_bitrate(codec):
    pictures = [cv2.resize(f.rgb, (512, 512)) for f in itertools.islice(read_frames(SAMPLE_DRIVER), 120, 210)]
    psnr, detail, sent = through_encoder(pictures, MOUTH, codec, default_bitrate((512, 512)))
    assert psnr.min() > 36
    assert detail.min() > 0.8
    assert sent < 1.1 * default_bitrate((512, 512))


async def test_a_viewer_that_stops_reading_holds_few_packets_and_resumes_at_a_keyframe():
    def packet(number, keyframe=False):
        result = av.Packet(b"picture")
        result.pts, result.is_keyframe = number, keyframe
        return result

    feed = Feed("video")
    first = asyncio.create_task(feed.recv())
    await asyncio.sleep(0)
    feed.put(packet(0))
    feed.put(packet(1, keyframe=True))
    assert ((await first).pts, feed.wants_keyframe) == (1, False)
    for number in range(2, MAX_WAITING_PACKETS + 5):
        feed.put(packet(number))
    assert feed.wants_keyframe
    feed.put(packet(99, keyframe=True))
    assert (await feed.recv()).pts == 99
