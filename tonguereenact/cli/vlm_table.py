"""Print the paper's Table 4 from a study's ratings and the model's answers. Needs no model."""

import argparse
from typing import TYPE_CHECKING

from tonguereenact.cli import options, vlm_options
from tonguereenact.cli.console import tell
from tonguereenact_stream.files.output import check_output

if TYPE_CHECKING:
    from tonguereenact.lab.vlm.folder import StudyFolder

HEADINGS = ("Avg. Rating", "Best Tongue (%)", "Best Overall (%)", "Positioning (%)")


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
        "From {rated} frames rated in review and {model_labelled} model-labelled. "
        "Left out: {malformed} malformed answers, and {not_judged} frames not judged.".format(
            **report["frames"]
        )
    )
    if report["validation"]["frames"]:
        held_out = ", ".join(f"{name} {round(value, 2):g}" for name, value in report["validation"].items())
        tell(f"The model against the ratings that it was not tuned on: {held_out}")
    options.write_report(args, report)
    return 0
