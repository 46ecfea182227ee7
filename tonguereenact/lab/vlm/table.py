"""The paper's Table 4, and how far the model agrees with the person on frames it was not tuned on."""

from collections.abc import Mapping
from statistics import fmean
from typing import Any

from tonguereenact.core.errors import InputError
from tonguereenact.lab.vlm.folder import ABLATIONS, Lineup, StudyFolder
from tonguereenact.lab.vlm.verdicts import LETTERS, Verdict, parse_verdict

Figures = dict[str, float]


def study_report(study: StudyFolder) -> dict[str, Any]:
    """A frame counts once: by the person's rating if it has one, and else by a well-formed answer."""
    lineups, ratings, tuning = study.lineups(), study.ratings(), study.tuning()
    if not ratings:
        raise InputError(f"{study.path} holds no ratings: rate some frames in `tonguereenact review`")
    answers = study.answers(tuning) if tuning else {}
    parsed = {number: verdict for number, text in answers.items() if (verdict := parse_verdict(text))}
    judged = {number: verdict for number, verdict in parsed.items() if number not in ratings}
    malformed = sorted(answers.keys() - parsed.keys() - ratings.keys())
    held_out = ratings.keys() & answers.keys()
    return {
        "model": tuning.model if tuning else None,
        "frames": {
            "rated": len(ratings),
            "model_labelled": len(judged),
            "malformed": len(malformed),
            "not_judged": len(lineups) - len(ratings) - len(judged) - len(malformed),
        },
        "malformed": malformed,
        "all": table(lineups, ratings | judged),
        "rated": table(lineups, ratings),
        "model_labelled": table(lineups, judged),
        "validation": {
            "frames": len(held_out),
            "malformed": len(held_out - parsed.keys()),
            **agreement([(ratings[number], parsed[number]) for number in held_out & parsed.keys()]),
        },
    }


def table(lineups: list[Lineup], verdicts: Mapping[int, Verdict]) -> dict[str, Figures]:
    rows = {}
    for ablation in ABLATIONS if verdicts else ():
        seen = [
            (verdicts[each.number], each.letter_of(ablation)) for each in lineups if each.number in verdicts
        ]
        rows[str(ablation)] = {
            "average_rating": fmean(verdict.tongue_quality[letter] for verdict, letter in seen),
            "best_tongue_percent": 100 * fmean(verdict.best_tongue == letter for verdict, letter in seen),
            "best_overall_percent": 100 * fmean(verdict.best_overall == letter for verdict, letter in seen),
            "positioning_percent": 100 * fmean(verdict.tongue_positioned[letter] for verdict, letter in seen),
        }
    return rows


def agreement(pairs: list[tuple[Verdict, Verdict]]) -> Figures:
    if not pairs:
        return {}
    outputs = [(one, other, letter) for one, other in pairs for letter in LETTERS]
    return {
        "rating_error": fmean(
            abs(one.tongue_quality[letter] - other.tongue_quality[letter]) for one, other, letter in outputs
        ),
        "same_positioning": fmean(
            one.tongue_positioned[letter] == other.tongue_positioned[letter] for one, other, letter in outputs
        ),
        "same_best_tongue": fmean(one.best_tongue == other.best_tongue for one, other in pairs),
        "same_best_overall": fmean(one.best_overall == other.best_overall for one, other in pairs),
    }
