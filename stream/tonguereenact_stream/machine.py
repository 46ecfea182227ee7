"""The computer that this runs on, and what this process holds of it."""

import ctypes
import platform
import re
import time
from pathlib import Path

import psutil

_CPU_INFO = Path("/proc/cpuinfo")


def hardware() -> str:
    model = re.search(r"model name\s*: (.+)", _CPU_INFO.read_text()) if _CPU_INFO.exists() else None
    process = psutil.Process()
    cores = len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else psutil.cpu_count()
    name = model[1] if model else platform.processor() or platform.machine()
    return f"{name}, {cores} cores, {platform.system()}"


def resident_mb() -> int:
    return round(psutil.Process().memory_info().rss / 1e6)


def give_back_memory() -> None:
    """glibc keeps what a thread has freed, in a heap for each; other systems give it back by themselves."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def process_age() -> float:
    """Seconds since this process started."""
    started = psutil.Process().create_time()
    if platform.system() == "Linux":  # its wall-clock boot time is cut to a whole second
        return time.clock_gettime(time.CLOCK_BOOTTIME) - (started - psutil.boot_time())
    return time.time() - started
