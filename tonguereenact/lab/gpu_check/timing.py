"""How long a frame takes, from a camera's array to the picture's."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import count, cycle, islice
from time import perf_counter, sleep

import numpy as np
import torch

from tonguereenact.reenactor import Reenactor

_WARM_UP = 10
_RATE = 60


def one_at_a_time(reenactor: Reenactor, frames: Sequence[np.ndarray], length: int) -> dict[str, float]:
    """Each frame is finished before the next is given, so nothing overlaps."""
    times = _times(reenactor, frames)
    list(islice(times, _WARM_UP))
    before = _allocations()
    milliseconds = list(islice(times, length))
    return {
        "p50_ms": round(float(np.median(milliseconds)), 3),
        "p95_ms": round(float(np.percentile(milliseconds, 95)), 3),
        "allocations": _allocations() - before,
    }


def overlapped_ms(reenactor: Reenactor, frames: Sequence[np.ndarray], length: int) -> float:
    """The mean time a frame, when each is begun before the last is finished, as it is live."""
    finish, started = reenactor.begin(frames[0]), perf_counter()
    for frame in islice(cycle(frames), length):
        earlier, finish = finish, reenactor.begin(frame)
        earlier()
    elapsed = perf_counter() - started
    finish()
    return round(1000 * elapsed / length, 3)


def slowest_in_a_switch_ms(reenactor: Reenactor, frames: Sequence[np.ndarray]) -> float:
    """The slowest frame of a paced stream, while another thread changes the portrait."""
    times, slowest = _times(reenactor, frames), 0.0
    list(islice(times, _WARM_UP))
    with ThreadPoolExecutor(1) as pool:
        switch = pool.submit(reenactor.set_portrait, None)
        while not switch.done():
            slowest = max(slowest, next(times))
            sleep(1 / _RATE)
        switch.result()
    return round(max(slowest, *islice(times, _WARM_UP)), 1)


def _times(reenactor: Reenactor, frames: Sequence[np.ndarray]) -> Iterator[float]:
    reenactor.reset()
    for index in count():
        started = perf_counter()
        reenactor(frames[index % len(frames)], index / _RATE)
        yield 1000 * (perf_counter() - started)


def _allocations() -> int:
    return torch.cuda.memory_stats()["allocation.all.allocated"]
