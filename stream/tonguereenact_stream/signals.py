"""Ctrl-C, a closed terminal and a request to end all leave time to finish the outputs."""

import _thread
import asyncio
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_RETRY_SECONDS = 0.02
_HANG_UP = signal.Signals["SIGHUP" if hasattr(signal, "SIGHUP") else "SIGBREAK"]


@contextmanager
def stop_on_signals() -> Iterator[asyncio.Event]:
    """For a loop that ends itself: each sets the event."""
    loop, stop = asyncio.get_running_loop(), asyncio.Event()
    with _handling(lambda *_: loop.call_soon_threadsafe(stop.set)):
        yield stop


@contextmanager
def interruptible() -> Iterator[None]:
    """For blocking code, even in a coroutine: each raises KeyboardInterrupt at once."""

    def raise_again(lost: "sys.UnraisableHookArgs") -> None:
        # It was raised in a finaliser or a callback from C, where Python can only print it and go on.
        if lost.exc_type is KeyboardInterrupt:
            threading.Timer(_RETRY_SECONDS, _thread.interrupt_main).start()
        else:
            usual(lost)

    usual, sys.unraisablehook = sys.unraisablehook, raise_again
    try:
        with _handling(signal.default_int_handler):
            yield
    finally:
        sys.unraisablehook = usual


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
