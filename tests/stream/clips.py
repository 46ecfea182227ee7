"""Makes video files as cameras, phones and browsers do, and reads them back, with no code of the product."""

from contextlib import suppress
from fractions import Fraction

import av
import numpy as np

from tests.stream.stamps import camera_picture


def make_clip(
    path,
    pictures=10,
    *,
    rate=30,
    times=None,
    codec="libx264",
    pix_fmt="yuv420p",
    options=None,
    container_options=None,
    beeps=None,
    audio=("aac", 48_000, "mono"),
    prepare=lambda stream: None,
    convert=None,
):
    """`pictures` is a list, or a count of stamped ones. `beeps` says when tones start; None is no audio."""
    if isinstance(pictures, int):
        pictures = [camera_picture(number) for number in range(pictures)]
    time_base = 1 / Fraction(rate) if times is None else Fraction(1, 90_000)
    times = times or [float(index * time_base) for index in range(len(pictures))]
    quick = {"libx264": {"preset": "veryfast", "crf": "12"}, "libvpx": {"deadline": "realtime", "b": "1M"}}
    with av.open(str(path), "w", container_options=container_options or {}) as container:
        video = container.add_stream(codec, rate, options or quick.get(codec, {}))
        video.codec_context.height, video.codec_context.width = pictures[0].shape[:2]
        video.codec_context.pix_fmt = pix_fmt
        video.time_base = video.codec_context.time_base = time_base
        prepare(video)
        sound = None
        if beeps is not None:
            coder = {"aac_coder": "fast"} if audio[0] == "aac" else {}  # see files/formats.py
            sound = container.add_stream(audio[0], audio[1], coder, layout=audio[2])
        for picture, time in zip(pictures, times, strict=True):
            frame = av.VideoFrame.from_ndarray(picture, format="rgb24")
            frame = frame.reformat(format=pix_fmt, **convert) if convert else frame
            frame.pts, frame.time_base = round(time / time_base), time_base
            container.mux(video.encode(frame))
        container.mux(video.encode(None))
        if sound:
            samples = tone(beeps, times[-1] + 1 / rate, audio[1])
            frame = av.AudioFrame.from_ndarray(samples[None], format="s16", layout="mono")
            frame.sample_rate, frame.time_base, frame.pts = audio[1], Fraction(1, audio[1]), 0
            container.mux(sound.encode(frame))
            container.mux(sound.encode(None))
    return path


def tone(beeps, seconds, rate=48_000):
    clock = np.arange(round(seconds * rate)) / rate
    sounding = np.zeros(len(clock), bool)
    for start in beeps:
        sounding |= (clock >= start) & (clock < start + 0.1)
    return (np.sin(2 * np.pi * 880 * clock) * 20_000 * sounding).astype(np.int16)


def decode(path, *, whole=True):
    """(seconds, RGB) of every frame, converted as the file says. Unless `whole`, it may break off."""
    frames = []
    with av.open(str(path)) as container, suppress(() if whole else av.InvalidDataError):
        frames.extend((frame.time, frame.to_ndarray(format="rgb24")) for frame in container.decode(video=0))
    return frames


def decode_rgba(path):
    with av.open(str(path)) as file:
        video = file.streams.video[0]
        # FFmpeg's own VP9 decoder leaves alpha out.
        decoder = av.CodecContext.create("libvpx-vp9", "r") if video.name == "vp9" else video.codec_context
        return [
            frame.to_ndarray(format="rgba")
            for packet in file.demux(video)
            for frame in decoder.decode(packet)
        ]


def beep_times(path):
    starts, last = [], -1.0
    resampler = av.AudioResampler("flt", "mono")
    with av.open(str(path)) as container:
        for frame in container.decode(audio=0):
            for mono in resampler.resample(frame):
                loud = frame.time + np.flatnonzero(np.abs(mono.to_ndarray()[0]) > 0.1) / mono.sample_rate
                if len(loud):
                    starts += [float(loud[0])] if loud[0] - last > 0.15 else []
                    last = loud[-1]
    return starts
