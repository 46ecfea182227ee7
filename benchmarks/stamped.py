"""The command line, with each picture stamped with the number of the camera frame that drove it.

Usage: python -m benchmarks.stamped real|stand-in SECONDS_A_FRAME COMMAND...
"""

import sys
import time
from collections.abc import Callable

import numpy as np

import tonguereenact
from tests.cli.stand_in import FakeReenactor
from tests.stream.stamps import read_stamp, stamp
from tonguereenact.cli import main


def stamped(base: type, least_seconds: float) -> type:
    class Stamped(base):
        def begin(self, rgb: np.ndarray, when: float | None = None) -> Callable[[], np.ndarray]:
            due = time.perf_counter() + least_seconds
            finish, number = super().begin(rgb, when), read_stamp(rgb)
            if (left := due - time.perf_counter()) > 0:
                time.sleep(left)
            return lambda: stamp(finish(), number)

        def begin_alone(self, when: float) -> Callable[[], np.ndarray]:
            finish = super().begin_alone(when)
            return lambda: stamp(finish(), 0)

    return Stamped


if __name__ == "__main__":
    kind, seconds, *command = sys.argv[1:]
    base = tonguereenact.Reenactor if kind == "real" else FakeReenactor
    tonguereenact.Reenactor = stamped(base, float(seconds))
    sys.exit(main(command))
