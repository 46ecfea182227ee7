"""A first start's conversions, shared out between the cores under one progress bar.

This only fills the cache. Whatever fails here is tried again where it is needed, and is reported there.
"""

import multiprocessing
import os
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor, wait
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from importlib import import_module
from multiprocessing.connection import Connection
from pathlib import Path
from types import ModuleType

import psutil
from tqdm import tqdm

from tonguereenact.core.runtime import CpuRuntime
from tonguereenact.core.staging import LISTINGS
from tonguereenact.frame.stages import first_stages
from tonguereenact.tracking.mediapipe.models import triangles_path
from tonguereenact_engines import Stage
from tonguereenact_kernels.cpu.warming import compile_splatting, compile_the_rest

_MOST_WORKERS, _WORKER_BYTES = 6, 700e6
_KERNELS = {compile_splatting: 4000, compile_the_rest: 2000}  # they take about as long as so many steps
_TICK_S = 0.25
# The last comes when a worker has died at once, and the pool has closed its pipes under the next one.
_NO_WORKERS = OSError, NotImplementedError, BrokenExecutor, ValueError
_WORKERS_ENVIRONMENT = {"OMP_NUM_THREADS": "1", "PYTHONSAFEPATH": "1"}  # no imports from the current folder
_BAR = "First use: preparing for this computer {percentage:3.0f}%|{bar:20}| {elapsed}"


def fill_cache(drawing: bool = True) -> None:
    """Does nothing after the first time."""
    missing = (name for name, stage in _stages(drawing).items() if not CpuRuntime.is_prepared(stage))
    jobs = {name: LISTINGS.manifest[name]["steps"] for name in missing}
    if not jobs or multiprocessing.current_process().daemon:  # a daemon may start no process
        return
    kernels = _KERNELS if drawing else {}
    room = int(psutil.virtual_memory().available // _WORKER_BYTES)
    count = max(min(psutil.cpu_count() or 1, room, len(jobs) + len(kernels), _MOST_WORKERS), 1)
    with ExitStack() as stack:
        sizes = {}
        with suppress(*_NO_WORKERS), _apart_from_the_users_script():
            pool = stack.enter_context(_pool(count))
            for job, steps in kernels.items():
                sizes[pool.submit(job)] = steps
            for name in sorted(jobs, key=jobs.__getitem__, reverse=True):
                sizes[pool.submit(_load, name, drawing)] = jobs[name]
        triangles_path()  # Google's models come while the workers start
        bar = stack.enter_context(tqdm(total=sum(sizes.values()), bar_format=_BAR))
        while sizes:
            bar.n += sum(map(sizes.pop, wait(sizes, _TICK_S).done))
            bar.refresh()


@cache
def _stages(drawing: bool) -> dict[str, Stage]:
    return {stage.name: stage for stage in first_stages(drawing)}


@contextmanager
def _pool(count: int) -> Iterator[ProcessPoolExecutor]:
    """Its workers end with the block, in the middle of a job if need be, or with this process."""
    context = multiprocessing.get_context("spawn")
    lifeline, held = context.Pipe(duplex=False)
    with lifeline, ProcessPoolExecutor(count, context, _start_worker, (lifeline,)) as pool, held:
        yield pool


@contextmanager
def _apart_from_the_users_script() -> Iterator[None]:
    """A process that is spawned runs `__main__` again, and a user's may have no guard against that."""
    script, before = sys.modules["__main__"], {name: os.environ.get(name) for name in _WORKERS_ENVIRONMENT}
    sys.modules["__main__"] = ModuleType("__main__")
    os.environ.update(_WORKERS_ENVIRONMENT)
    try:
        yield
    finally:
        sys.modules["__main__"] = script
        for name, value in before.items():
            if value is None:
                del os.environ[name]
            else:
                os.environ[name] = value


def _start_worker(lifeline: Connection) -> None:
    def end_with_it() -> None:
        with suppress(OSError):
            lifeline.poll(None)
        os._exit(0)

    threading.Thread(target=end_with_it, daemon=True).start()
    tqdm.set_lock(threading.RLock())  # its own is a semaphore, which would be left behind with a warning
    with Path(os.devnull).open("wb") as nowhere:
        for stream in (1, 2):  # a download would draw a bar of its own
            os.dup2(nowhere.fileno(), stream)
    import_module("tonguereenact_engines.linking")  # before a job waits for Google's models


def _load(name: str, drawing: bool) -> None:
    CpuRuntime().load(_stages(drawing)[name])
