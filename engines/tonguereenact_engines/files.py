"""Writing files so that no reader ever sees half of one."""

import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A draft beside `path`, which takes its place if the block ends well and is removed if not."""
    draft = path.with_name(f".{secrets.token_hex(6)}.part")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def make_once(path: Path, write: Callable[[Path], None]) -> Path:
    """Have `write` make the file unless it exists. Of several processes, one writes and the rest wait."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            if not path.exists():
                with replacing(path) as draft:
                    write(draft)
    return path
