"""Reads a driver's WebSocket."""

import contextlib
import io
import math
import struct
import time

import av
import numpy as np
from PIL import Image

from tonguereenact_stream.clock import SenderClock
from tonguereenact_stream.media import Frame, Picture
from tonguereenact_stream.peers.intake import MAX_DRIVER_PIXELS
from tonguereenact_stream.protocols import Emit
from tonguereenact_stream.sockets.peer import HEADER, PICTURE, SOUND, SocketPeer
from tonguereenact_stream.sound import Resampler
from tonguereenact_stream.tasks import Worker

_LOWEST_RATE, _HIGHEST_RATE = 8000, 384_000


async def take_in_socket(peer: SocketPeer, push: Emit) -> None:
    """Push the driver's frames and sound until it leaves, or sends what cannot be used."""
    clocks, resampler, worker = {PICTURE: SenderClock(), SOUND: SenderClock()}, Resampler(), Worker("convert")
    try:
        with contextlib.suppress(ConnectionError):
            await peer.socket.send_json({"id": peer.id})
            async for message in peer.socket:
                (kind, rate, sent), body = HEADER.unpack_from(message.data), message.data[HEADER.size :]
                if not math.isfinite(sent):
                    raise ValueError(sent)
                captured = clocks[kind].local(sent, time.perf_counter())
                if kind == PICTURE:
                    push(Frame(await worker.run(_picture, body), captured))
                else:
                    frame = _samples(body, rate)
                    for sound in resampler.convert(frame, captured - frame.samples / rate):
                        push(sound)
                await peer.socket.send_str(str(kind))
    except (struct.error, KeyError, TypeError, ValueError, OSError, Image.DecompressionBombError):
        peer.refusal = "send JPEG pictures of 3840x2160 at most, and short runs of 16-bit sound"
    finally:
        await worker.close()


def _picture(jpeg: bytes) -> Picture:
    with Image.open(io.BytesIO(jpeg), formats=["JPEG"]) as image:
        if image.width * image.height > MAX_DRIVER_PIXELS:
            raise ValueError(image.size)
        return np.array(image.convert("RGB"))


def _samples(data: bytes, rate: int) -> av.AudioFrame:
    samples = np.frombuffer(data, np.int16)
    if not (_LOWEST_RATE <= rate <= _HIGHEST_RATE and 0 < len(samples) <= rate):
        raise ValueError(rate)
    frame = av.AudioFrame.from_ndarray(samples[None], format="s16", layout="mono")
    frame.sample_rate = rate
    return frame
