from typing import NamedTuple

import pytest

from tests.cli.stand_in import FakeReenactor
from tests.stream.fakes import virtual_camera, webcams  # noqa: F401
from tonguereenact.cli import main


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def refusal(self):
        """The one line of a run that was refused, which holds a cause and a cure."""
        assert self.status == 2
        (line,) = self.err.splitlines()
        assert line.startswith("tonguereenact: ")
        assert "; " in line or ": " in line.removeprefix("tonguereenact: ")
        return line


@pytest.fixture
def run(capfd, tmp_path, monkeypatch):
    """Runs a command in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*words):
        capfd.readouterr()
        return Result(main([str(word) for word in words]), *capfd.readouterr())

    return run


@pytest.fixture
def fake(monkeypatch):
    """Puts a quick stand-in in the reenactor's place. `made` lists those built."""
    reenactor = type("Fake", (FakeReenactor,), {"made": []})
    monkeypatch.setattr("tonguereenact.Reenactor", reenactor)
    return reenactor
