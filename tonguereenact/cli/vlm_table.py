"""Print the paper's Table 4 from a study's ratings and the model's answers. Needs no model."""

import argparse
from typing import TYPE_CHECKING

from tonguereenact.cli import options, vlm_options
from tonguereenact.cli.console import tell
from tonguereenact_stream.files.output import check_output

if TYPE_CHECKING:
    from tonguereenact.lab.vlm.folder import StudyFolder

HEADINGS = ("Avg. Rating", "Best Tongue (%)", "Best Overall (%)", "Positioning (%)")
AGREEMENTS = {
    "rating_error": "Rating error",
    "same_positioning": "Same positioning",
    "same_best_tongue": "Same best tongue",
    "same_best_overall": "Same best overall",
}
JUDGES = {
    "validation": "Tuned",
    "untuned": "Untuned",
    "commonest": "The commonest answer",
    "chance": "Chance",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    vlm_options.add_study(parser)
    parser.add_argument(
        "--report", type=options.user_path, metavar="FILE.json", help="write the tables there"
    )


def check_report(args: argparse.Namespace, study: "StudyFolder") -> None:
    if args.report:
        check_output(args.report, study.records())


def run(args: argparse.Namespace) -> int:
    from tonguereenact.lab.vlm.table import study_report

    study = vlm_options.open_study(args)
    check_report(args, study)
    report = study_report(study)
    tell(f"{'Method':<24}" + "".join(f"{heading:>18}" for heading in HEADINGS))
    for method, figures in report["all"].items():
        rating, *shares = figures.values()
        tell(f"{method:<24}{rating:>18.2f}" + "".join(f"{share:>18.1f}" for share in shares))
    tell(
        "From {rated} rated frames, and {model_labelled} model-labelled by the judge. "
        "Left out: {malformed} malformed answers, and {not_judged} frames not judged.".format(
            **report["frames"]
        )
    )
    for model, count in report["ratings_model_labelled"].items():
        tell(f"{count} of the ratings are model-labelled too, by {model}: no person gave them.")
    if report["chance"]:
        tell("")
        tell(f"Agreement with the ratings of {report['validation']['frames']} frames that were not tuned on:")
        tell(f"{'':<24}" + "".join(f"{heading:>18}" for heading in AGREEMENTS.values()))
        for key, name in JUDGES.items():
            cells = [f"{report[key][each]:.2f}" if each in report[key] else "-" for each in AGREEMENTS]
            malformed = f"  ({count} malformed)" if (count := report[key].get("malformed")) else ""
            tell(f"{name:<24}" + "".join(f"{cell:>18}" for cell in cells) + malformed)
    options.write_report(args, report)
    return 0
