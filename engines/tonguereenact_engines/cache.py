"""Files that can be made again. Each counts only while it matches the checksum that is stored beside it.

The checksum is written last, so a file that is half written, cut short or changed is simply not there.
"""

import hashlib
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock


def cached(path: Path, make: Callable[[], bytes]) -> Path:
    """The file, made unless it is sound. Of several processes, one makes it and the rest wait."""
    if not is_sound(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_name(f"{path.name}.lock")):
            if not is_sound(path):
                store(path, make())
    return path


def is_sound(path: Path) -> bool:
    try:
        return _checksum_path(path).read_bytes() == _checksum(path.read_bytes())
    except FileNotFoundError:
        return False


def store(path: Path, content: bytes) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)  # a process that has the old one mapped keeps it
        path.write_bytes(content)
        _checksum_path(path).write_bytes(_checksum(content))
    except OSError as error:
        error.filename = error.filename or str(path)  # a full disk names none
        raise


def _checksum_path(path: Path) -> Path:
    return path.with_name(f"{path.name}.sha256")


def _checksum(content: bytes) -> bytes:
    return hashlib.sha256(content).hexdigest().encode()
