"""Messages for the person at the terminal."""

import errno
import logging
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from tqdm import tqdm

from tonguereenact.core.errors import InputError, printable
from tonguereenact_stream import StreamError

PROGRAM = "tonguereenact"
BAD_INPUT = 2


def say(message: str) -> None:
    """An error or a warning, above any progress bar."""
    tqdm.write(f"{PROGRAM}: {printable(message)}", file=sys.stderr)


def tell(result: str) -> None:
    encoding = sys.stdout.encoding or "utf-8"  # a pipe on Windows cannot take every script
    tqdm.write(printable(result).encode(encoding, "backslashreplace").decode(encoding), file=sys.stdout)
    sys.stdout.flush()


def exit_status(run: Callable[[], int | None]) -> int:
    """What goes wrong, and the user can mend, becomes one line."""
    try:
        return run() or 0
    except (InputError, StreamError) as error:
        say(str(error))
    except OSError as error:
        if error.filename is None:
            raise
        # Even asking whether a file exists fails, on a name too long or in a folder closed to the user.
        cure = "free some space" if error.errno == errno.ENOSPC else "check the path and its permissions"
        say(f"cannot use {error.filename}: {error.strerror}; {cure}")
    except MemoryError:
        say("there is not enough memory; close other programs, or use a smaller picture, video or --size")
    return BAD_INPUT


def summary(report: Mapping[str, Any]) -> str:
    delay = report["latency_ms"]
    return (
        f"{report['frames']} frames at {report['fps']:.1f} fps, {report['dropped']} dropped; "
        f"delay {delay['p50']:.0f} ms (p95 {delay['p95']:.0f} ms) on {report['device']}"
    )


class _OneLine(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(f"{record.levelname.lower()}: {record.getMessage()}")


@contextmanager
def showing_warnings(*loggers: logging.Logger) -> Iterator[None]:
    handler = _OneLine(logging.WARNING)
    for logger in loggers:
        logger.addHandler(handler)
    try:
        yield
    finally:
        for logger in loggers:
            logger.removeHandler(handler)
