"""Ctrl-C, a closed terminal and a request to end all leave time to finish the outputs."""

import asyncio
import signal
import threading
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
def uninterrupted() -> Iterator[None]:
    """For work that must not be left half done: a signal takes effect when the block has ended well."""
    if threading.current_thread() is not threading.main_thread():  # the only one that signals interrupt
        yield
        return
    arrived: list[int] = []
    with _handling(lambda number, _: arrived.append(number)):
        yield
    if arrived:
        signal.raise_signal(arrived[0])


@contextmanager
def _handling(handler: Callable[..., object]) -> Iterator[None]:
    # None is a handler that Python did not set, and so cannot put back.
    wanted = [number for number in (signal.SIGINT, signal.SIGTERM) if signal.getsignal(number) is not None]
    if signal.getsignal(_HANG_UP) not in (signal.SIG_IGN, None):  # under nohup it stays ignored
        wanted.append(_HANG_UP)
    before = {number: signal.signal(number, handler) for number in wanted}
    try:
        yield
    finally:
        for number, previous in before.items():
            signal.signal(number, previous)
