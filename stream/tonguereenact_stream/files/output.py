"""Writing an output without ever harming a file that is already there."""

import os
import secrets
from collections.abc import Iterable
from pathlib import Path

from tonguereenact_stream.errors import StreamError, reason


def check_output(path: Path, others: Iterable[Path] = ()) -> None:
    """Refuse, before any work, an output that cannot be written or is one of the run's other files."""
    if any(_same_file(path, other) for other in others):
        raise StreamError(f"{path} is also an input or another output of this run; choose a different name")
    if path.exists() and not path.is_file():
        raise StreamError(f"{path} is not a file; give the name of the file to write")
    if not path.parent.is_dir():
        raise StreamError(f"the folder {path.parent} does not exist; create it, or write somewhere else")
    if not os.access(path.parent, os.W_OK) or (path.exists() and not os.access(path, os.W_OK)):
        raise StreamError(f"no permission to write {path}; write somewhere else")


def _same_file(first: Path, second: Path) -> bool:
    if first.exists() and second.exists():
        return first.samefile(second)
    return first.resolve() == second.resolve()


def write_error(path: Path, error: Exception) -> StreamError:
    return StreamError(f"cannot write {path}: {reason(error)}; free some space, or write somewhere else")


class PendingFile:
    """Written at `partial`, beside its target, whose name it takes only when it is whole."""

    def __init__(self, target: Path) -> None:
        self.target = target.resolve()  # through a link, not over it
        # The stem is cut so that the longest legal name still has room.
        name = f"{self.target.stem[:48]}.partial-{secrets.token_hex(3)}{target.suffix}"
        self.partial = self.target.with_name(name)

    def commit(self) -> None:
        self.partial.replace(self.target)

    def keep_unfinished(self) -> Path:
        """Keep what was written: under the target's name if that is free. Returns where it is."""
        if self.target.exists():
            return self.partial
        self.commit()
        return self.target

    def discard(self) -> None:
        self.partial.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    pending = PendingFile(path)
    try:
        pending.partial.write_text(text, encoding="utf-8")
        pending.commit()
    except OSError as error:
        pending.discard()
        raise write_error(path, error) from error
