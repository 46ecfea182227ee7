"""The commands keep the avatar that they made last, since most starts wear it again."""

import argparse
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from tonguereenact.assets import SAMPLE_PORTRAIT
from tonguereenact.core.paths import cache_dir, data_dir
from tonguereenact_engines.sources import digest
from tonguereenact_stream import StreamError

if TYPE_CHECKING:
    from tonguereenact import Reenactor

_MOST_BYTES = 30e6  # a larger portrait may be over the limits, and must then be refused quickly


def place_for(args: argparse.Namespace, portrait: Path | None) -> Path | None:
    """Named after all that the avatar is made from."""
    files = [portrait or SAMPLE_PORTRAIT, *filter(None, [args.fit])]
    with suppress(OSError, ValueError):
        if all(file.is_file() and file.stat().st_size < _MOST_BYTES for file in files):
            kept = [(path.name, path.stat().st_mtime_ns) for path in sorted(data_dir().glob("fits/*"))]
            name = digest(files, kept, args.size, args.framing, args.zoom, args.pan, args.face)
            return cache_dir() / "last-avatar" / f"{name}.safetensors"
    return None


def keep(reenactor: "Reenactor", path: Path) -> None:
    """Not one that came with a warning, which the next start should give too."""
    if reenactor.was_prepared or reenactor.view["notes"] or reenactor.view["doubt"]:
        return
    with suppress(OSError, StreamError):  # the next start is only slower
        path.parent.mkdir(0o700, exist_ok=True)
        for old in path.parent.iterdir():
            old.unlink()
        reenactor.save_prepared(path)
