"""The four criteria, as a person and the model both answer them. Both see letters, not variants."""

import json
from typing import Annotated, Generic, Literal, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, Field

Letter = Literal["A", "B", "C", "D"]
LETTERS: tuple[Letter, ...] = get_args(Letter)
BEST_GRADE = 5
Value = TypeVar("Value")


class Strict(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid", frozen=True)


class ByLetter(Strict, Generic[Value]):
    A: Value
    B: Value
    C: Value
    D: Value

    def __getitem__(self, letter: Letter) -> Value:
        return getattr(self, letter)


class Verdict(Strict):
    tongue_quality: ByLetter[Annotated[int, Field(ge=0, le=BEST_GRADE)]]  # 0 is no visible tongue
    tongue_positioned: ByLetter[bool]
    best_tongue: Letter
    best_overall: Letter


def parse_verdict(text: str | bytes) -> Verdict | None:
    """None if it is malformed. Nothing is mended: a guess would count as the judge's own opinion."""
    try:
        return Verdict.model_validate(json.loads(text, object_pairs_hook=_without_repeats))
    except (ValueError, RecursionError):
        return None


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    if len(members := dict(pairs)) < len(pairs):
        raise ValueError("two answers to one question")
    return members
