"""A study's folder. Each rating and answer is a file of its own, so no later write can harm it."""

from pathlib import Path
from typing import Literal, TypeVar, get_args

from pydantic import Field, NonNegativeInt, ValidationError, field_validator

from tonguereenact.core.errors import InputError
from tonguereenact.lab.vlm.verdicts import LETTERS, Letter, Strict, Verdict
from tonguereenact_stream.files.output import write_text

Ablation = Literal["full", "no tongue conditioning", "no dilation", "no reenactment"]
ABLATIONS: tuple[Ablation, ...] = get_args(Ablation)
PICTURES = ("source", "driving", *LETTERS)


class Lineup(Strict):
    """One driving frame, drawn on one portrait by each ablation."""

    number: NonNegativeInt
    portrait: str
    clip: str
    frame: NonNegativeInt
    order: tuple[Ablation, ...]  # of A to D

    @field_validator("order")
    @classmethod
    def _has_each_once(cls, order: tuple[Ablation, ...]) -> tuple[Ablation, ...]:
        if sorted(order) != sorted(ABLATIONS):
            raise ValueError("not the four ablations")
        return order

    def letter_of(self, ablation: Ablation) -> Letter:
        return LETTERS[self.order.index(ablation)]


class Stored(Strict):
    version: Literal[1] = 1


class Lineups(Stored):
    lineups: list[Lineup] = Field(min_length=1)  # shuffled, so that the first hundred are a fair sample


class Rating(Stored):
    verdict: Verdict
    model: str | None = None  # its name, if a model rated in a person's place


class Answer(Stored):
    text: str  # as the model wrote it, well-formed or not


class Tuning(Stored):
    name: str = Field(pattern="^[0-9a-f]+$")  # a hash of the model's name, the ratings and the settings
    model: str
    training: list[int]
    validation: list[int]
    losses: list[float]
    validation_loss: float


Record = TypeVar("Record", bound=Stored)


class StudyFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._index, self._tuning = path / "lineups.json", path / "tuning.json"

    def exists(self) -> bool:
        return self._index.exists()

    def records(self) -> list[Path]:
        """What no other output may replace."""
        return [self._index, self._tuning, *self.path.glob("*/**/*.json")]

    def lineups(self) -> list[Lineup]:
        if not self.exists():
            raise InputError(
                f"{self.path} holds no study: name the output folder of `tonguereenact vlm-frames`"
            )
        return _load(Lineups, self._index, "restore it from a copy").lineups

    def save_lineups(self, lineups: list[Lineup]) -> None:
        _save(Lineups(lineups=lineups), self._index)

    def picture(self, number: int, name: str) -> Path:
        return self.path / "pictures" / f"{number:05}-{name}.jpg"

    def ratings(self) -> dict[int, Verdict]:
        """By the lineup's number."""
        return {number: rating.verdict for number, rating in self._ratings().items()}

    def rating_models(self) -> dict[int, str]:
        """Of the ratings that are model-labelled."""
        return {number: rating.model for number, rating in self._ratings().items() if rating.model}

    def save_rating(self, number: int, verdict: Verdict, model: str | None = None) -> None:
        _save(Rating(verdict=verdict, model=model), _numbered(self.path / "ratings", number))

    def tuning(self) -> Tuning | None:
        """The last one that was finished."""
        return _load(Tuning, self._tuning, "run `vlm-tune` again") if self._tuning.exists() else None

    def save_tuning(self, tuning: Tuning) -> None:
        _save(tuning, self._tuning)

    def adapter(self, name: str) -> Path:
        return self.path / "tuned" / name / "adapter"

    def answers(self, tuning: Tuning, tuned: bool = True) -> dict[int, str]:
        """The model's. They lie beside the adapter that gave them, so a new tuning starts with none."""
        found = self._load_each(Answer, self._answers(tuning, tuned), "delete it, and run `vlm-judge` again")
        return {number: answer.text for number, answer in found.items()}

    def save_answer(self, tuning: Tuning, number: int, text: str, tuned: bool = True) -> None:
        _save(Answer(text=text), _numbered(self._answers(tuning, tuned), number))

    def _ratings(self) -> dict[int, Rating]:
        cure = "mend it, or move it elsewhere and rate that frame again"
        return self._load_each(Rating, self.path / "ratings", cure)

    def _answers(self, tuning: Tuning, tuned: bool) -> Path:
        return self.adapter(tuning.name).with_name("answers" if tuned else "untuned-answers")

    def _load_each(self, kind: type[Record], folder: Path, cure: str) -> dict[int, Record]:
        paths = {lineup.number: _numbered(folder, lineup.number) for lineup in self.lineups()}
        return {number: _load(kind, path, cure) for number, path in sorted(paths.items()) if path.exists()}


def _numbered(folder: Path, number: int) -> Path:
    return folder / f"{number:05}.json"


def _save(record: Stored, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    write_text(path, record.model_dump_json(indent=1, exclude_none=True) + "\n")


def _load(kind: type[Record], path: Path, cure: str) -> Record:
    try:
        # Notepad may put a byte order mark first.
        return kind.model_validate_json(path.read_text(encoding="utf-8-sig", errors="replace"))
    except ValidationError as error:
        if any(each["loc"] == ("version",) for each in error.errors()):
            raise InputError(f"{path} is of another format version: upgrade TongueReenact") from error
        raise InputError(f"{path} is damaged: {cure}") from error
