"""An evaluation's figures, with what they were measured on."""

import subprocess
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, TypeAdapter, ValidationError

from tonguereenact.core.errors import InputError, quoted
from tonguereenact.lab.evaluation.figures import TOPICS
from tonguereenact.tongue.weights import SHIPPED, Weights
from tonguereenact_engines.sources import digest

Tables = dict[str, dict[str, dict[str, float | None]]]
MAX_BYTES = 20_000_000


class Report(BaseModel):
    version: Literal[1] = 1
    hardware: str
    commit: str = "not recorded"
    weights: str = "not recorded"
    options: str = "not recorded"
    tables: Tables = {}

    def as_json(self) -> dict[str, Any]:
        return self.model_dump(exclude={"tables"}) | self.tables


def read_report(path: Path) -> Report:
    refusal = InputError(f"{quoted(path)} is no evaluation: give a file that `evaluate --report` wrote")
    if path.stat().st_size > MAX_BYTES:
        raise refusal
    try:
        stored = TypeAdapter(dict[str, Any]).validate_json(path.read_text("utf-8-sig", "replace"))
        report = Report.model_validate(
            stored | {"tables": {key: stored[key] for key in TOPICS if key in stored}}
        )
    except ValidationError as error:
        raise refusal from error
    if not report.tables:
        raise refusal
    return report


def commit() -> str:
    """The checkout's, or else the release's number."""
    root = SHIPPED.parents[1]
    with suppress(OSError, subprocess.CalledProcessError):
        if (root / ".git").exists():
            command = ["git", "describe", "--always", "--dirty=, with changes"]
            return subprocess.check_output(command, cwd=root, text=True).strip()
    return f"release {metadata.version('tonguereenact')}"


def describe_weights(weights: Weights) -> str:
    return "; ".join(
        f"{path.stem}: {'shipped' if path.parent == SHIPPED else path.parent}, {digest([path])[:8]}"
        for path in (weights.segmenter, weights.synthesis)
    )
