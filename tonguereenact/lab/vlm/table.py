"""The paper's Table 4, and how far the model agrees with the ratings of frames it was not tuned on."""

from collections import Counter
from collections.abc import Mapping
from statistics import fmean, median_low, mode
from typing import Any

from tonguereenact.core.errors import InputError
from tonguereenact.lab.vlm.folder import ABLATIONS, Lineup, StudyFolder
from tonguereenact.lab.vlm.verdicts import BEST_GRADE, LETTERS, Verdict, parse_verdict

Figures = dict[str, float]


def study_report(study: StudyFolder) -> dict[str, Any]:
    """A frame counts once: by its rating if it has one, and else by a well-formed answer."""
    lineups, ratings, tuning = study.lineups(), study.ratings(), study.tuning()
    if not ratings:
        raise InputError(f"{study.path} holds no ratings: rate some frames in `tonguereenact review`")
    answers = study.answers(tuning) if tuning else {}
    parsed = {number: verdict for number, text in answers.items() if (verdict := parse_verdict(text))}
    judged = {number: verdict for number, verdict in parsed.items() if number not in ratings}
    malformed = sorted(answers.keys() - parsed.keys() - ratings.keys())
    held_out = {number: ratings[number] for number in ratings.keys() & answers.keys()}
    trained_on = [ratings[number] for number in ratings.keys() & set(tuning.training if tuning else ())]
    return {
        "model": tuning.model if tuning else None,
        "ratings_model_labelled": dict(Counter(study.rating_models().values())),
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
        "validation": _validated(held_out, answers),
        "untuned": _validated(held_out, study.answers(tuning, tuned=False) if tuning else {}),
        "commonest": agreement([(each, commonest(trained_on)) for each in held_out.values() if trained_on]),
        "chance": chance(list(held_out.values())),
    }


def _validated(ratings: Mapping[int, Verdict], answers: Mapping[int, str]) -> Figures:
    pairs = [(ratings[number], parse_verdict(answers[number])) for number in ratings.keys() & answers.keys()]
    formed = [(rating, answer) for rating, answer in pairs if answer]
    return {"frames": len(pairs), "malformed": len(pairs) - len(formed), **agreement(formed)}


def commonest(verdicts: list[Verdict]) -> Verdict:
    """The best that can be done without looking at the pictures."""
    grade = median_low(each.tongue_quality[letter] for each in verdicts for letter in LETTERS)
    placed = mode(each.tongue_positioned[letter] for each in verdicts for letter in LETTERS)
    return Verdict.model_validate(
        {
            "tongue_quality": dict.fromkeys(LETTERS, grade),
            "tongue_positioned": dict.fromkeys(LETTERS, placed),
            "best_tongue": mode(each.best_tongue for each in verdicts),
            "best_overall": mode(each.best_overall for each in verdicts),
        }
    )


def chance(verdicts: list[Verdict]) -> Figures:
    """What `agreement` comes to on average, if every allowed answer is as likely as any other."""
    grades = [each.tongue_quality[letter] for each in verdicts for letter in LETTERS]
    if not grades:
        return {}
    return {
        "rating_error": fmean(abs(grade - guess) for grade in grades for guess in range(BEST_GRADE + 1)),
        "same_positioning": 1 / 2,
        **dict.fromkeys(["same_best_tongue", "same_best_overall"], 1 / len(LETTERS)),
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
