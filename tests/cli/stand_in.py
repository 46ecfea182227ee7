"""A reenactor that needs no models. Run as a module, this is the command line with it."""

import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from typing import ClassVar

import tonguereenact
from tests.stream.fakes import FakeProcessor
from tonguereenact.cli import main

ROOT = Path(__file__).parents[2]


class FakeReenactor(FakeProcessor):
    made: ClassVar[list] = []

    @classmethod
    def from_portrait(cls, portrait, *, size, **options):
        reenactor = cls(size)
        reenactor.options = {"portrait": portrait, **options}
        cls.made.append(reenactor)
        return reenactor


@contextmanager
def started(*words, module=__name__, **options):
    """The command in a process of its own."""
    command = [sys.executable, "-m", module, *map(str, words)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=ROOT, text=True, **pipes, **options) as process:
        try:
            yield process
        finally:
            process.kill()


if __name__ == "__main__":
    tonguereenact.Reenactor = FakeReenactor
    sys.exit(main())
