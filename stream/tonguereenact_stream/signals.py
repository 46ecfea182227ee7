"""Ctrl-C, a closed terminal and a request to end all leave time to finish the outputs."""

import asyncio
import signal
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

_HANG_UP = signal.Signals["SIGHUP" if hasattr(signal, "SIGHUP") else "SIGBREAK"]


@contextmanager
def stop_on_signals() -> Iterator[asyncio.Event]:
    """For a loop that ends itself: each sets the event."""
    loop, stop = asyncio.get_running_loop(), asyncio.Event()
    with _handling(lambda *_: loop.call_soon_threadsafe(stop.set)):
        yield stop


def interruptible() -> AbstractContextManager[None]:
    """For blocking code, even in a coroutine: each raises KeyboardInterrupt at once."""
    return _handling(signal.default_int_handler)


@contextmanager
def _handling(handler: Callable[..., object]) -> Iterator[None]:
    wanted = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(_HANG_UP) != signal.SIG_IGN:  # under nohup it stays ignored
        wanted.append(_HANG_UP)
    before = {number: signal.signal(number, handler) for number in wanted}
    try:
        yield
    finally:
        for number, previous in before.items():
            signal.signal(number, previous)
