"""Moves frames between cameras, files, peers and a processor that it knows only by a small protocol."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from tonguereenact_stream.errors import StreamError

if TYPE_CHECKING:
    from tonguereenact_stream.files.reader import read_frames
    from tonguereenact_stream.files.writer import VideoWriter
    from tonguereenact_stream.peers.track import ProcessedTrack

__all__ = ["ProcessedTrack", "StreamError", "VideoWriter", "read_frames"]

_HOMES = {"ProcessedTrack": "peers.track", "VideoWriter": "files.writer", "read_frames": "files.reader"}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that --help and error messages come at once.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
