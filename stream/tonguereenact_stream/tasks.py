"""Threads and tasks that end cleanly."""

import asyncio
import signal
import threading
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, asynccontextmanager, contextmanager
from typing import Any, TypeVar

from tonguereenact_stream.media import Frame, Sound
from tonguereenact_stream.protocols import Emit, Sink, Source

T = TypeVar("T")

_HANG_UP = signal.Signals["SIGHUP" if hasattr(signal, "SIGHUP") else "SIGBREAK"]
_ENDING_SIGNALS = [signal.SIGINT, signal.SIGTERM, _HANG_UP]


class Worker:
    """One thread for one stage's blocking calls, which therefore run in order and never at once."""

    def __init__(self, name: str) -> None:
        self._executor = ThreadPoolExecutor(1, thread_name_prefix=name)
        self._dismissed = False

    async def run(self, function: Callable[..., T], *arguments: Any) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._executor, function, *arguments)

    async def close(self, last_call: Callable[[], object] = lambda: None) -> None:
        """Run `last_call` after any call in progress, then end the thread."""
        if not self._dismissed:
            last = asyncio.wrap_future(self._executor.submit(last_call))
            self.dismiss()
            await asyncio.shield(last)

    def dismiss(self) -> None:
        """End the thread once it is idle, without waiting for that."""
        self._dismissed = True
        self._executor.shutdown(wait=False)


async def cancel(*tasks: asyncio.Task[Any]) -> None:
    """Cancel tasks and wait until they have ended."""
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)


@contextmanager
def stop_on_signals() -> Iterator[asyncio.Event]:
    """An event set by Ctrl-C, a closed terminal or a request to end, so that outputs get finished."""
    loop, stop = asyncio.get_running_loop(), asyncio.Event()
    with _handling(_ENDING_SIGNALS, lambda *_: loop.call_soon_threadsafe(stop.set)):
        yield stop


def interruptible() -> AbstractContextManager[None]:
    """Lets Ctrl-C through to blocking code in a coroutine, where asyncio would hold it until an await."""
    return _handling([signal.SIGINT], signal.default_int_handler)


@contextmanager
def _handling(signals: list[signal.Signals], handler: Callable[..., object]) -> Iterator[None]:
    # A signal that the parent had us ignore, as nohup does, stays ignored.
    wanted = [
        number for number in signals if number != _HANG_UP or signal.getsignal(number) != signal.SIG_IGN
    ]
    before = {number: signal.signal(number, handler) for number in wanted}
    try:
        yield
    finally:
        for number, previous in before.items():
            signal.signal(number, previous)


@asynccontextmanager
async def closing_sink(sink: Sink) -> AsyncIterator[Sink]:
    try:
        yield sink
    finally:
        await sink.close()


async def capture(source: Source, push: Emit) -> None:
    """Run a blocking source in its own thread, calling `push` on the event loop."""
    loop = asyncio.get_running_loop()
    stop = threading.Event()
    worker = Worker("capture")

    def emit(item: Frame | Sound) -> None:
        loop.call_soon_threadsafe(push, item)

    try:
        await worker.run(source.run, emit, stop)
    finally:
        stop.set()
        await worker.close()
