"""Measure the avatar, the tracker and the tongue.

With no files named, it measures the bundled sample. Every portrait is driven by every clip.
"""

import argparse
import logging
from collections import Counter
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from tonguereenact.assets import SAMPLE_DRIVER, SAMPLE_PORTRAIT
from tonguereenact.cli import options
from tonguereenact.cli.console import tell
from tonguereenact.core.errors import InputError

if TYPE_CHECKING:
    from tonguereenact.lab.evaluation.study import Study
    from tonguereenact.tongue.weights import Weights
    from tonguereenact.tracking.still import StillTracker

logger = logging.getLogger("tonguereenact")

JUDGED = ("tongue", "self_reenactment", "ablations", "judge")
TABLES = ("portraits", "masks", "drivers", "following", *JUDGED)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add, path = parser.add_argument, options.user_path
    add("--portraits", nargs="+", type=path, default=[], metavar="PATH", help="photos, or folders of them")
    add("--clips", nargs="+", type=path, default=[], metavar="PATH", help="videos, or folders of them")
    add("--masks", type=path, metavar="DIR", help="stills, each beside its <stem>.mask.png")
    add("--sheets", type=path, metavar="DIR", help="write a sheet of poses for each portrait there")
    add("--only", nargs="+", choices=TABLES, metavar="TABLE", help=f"some of: {', '.join(TABLES)}")
    add("--html", type=path, metavar="FILE", help="write the tables and pictures of mouths as one page")
    options.add_shared_options(parser)


def run(args: argparse.Namespace) -> int:
    from tonguereenact.avatar.backgrounds import is_transparent
    from tonguereenact.frame.presets import choose_weights
    from tonguereenact.lab.evaluation import masks
    from tonguereenact.lab.evaluation import run as evaluation
    from tonguereenact.lab.evaluation.page import Gallery, page
    from tonguereenact.lab.masks import mask_by, tongue_mask
    from tonguereenact.tracking.still import StillTracker
    from tonguereenact_stream.files.output import write_text
    from tonguereenact_stream.machine import hardware

    if options.is_reframed(args) or args.size == options.SOURCE or is_transparent(args.background):
        raise InputError(
            "every portrait is measured opaque, at one size and framing: "
            f"leave out --size source, --background transparent, {options.FRAMING_FLAGS}"
        )
    portraits, clips = named_files(args.portraits), named_files(args.clips)
    stills = masks.labelled_stills(named_files([args.masks])) if args.masks else []
    if args.masks and not stills:
        raise InputError(f"{args.masks} holds no labelled still: put <stem>.mask.png beside each picture")
    if not (portraits or clips or stills):
        portraits, clips = [SAMPLE_PORTRAIT], [SAMPLE_DRIVER]
    if clips and not portraits:
        portraits = [SAMPLE_PORTRAIT]
    options.check_outputs(args, [args.html], [*portraits, *clips])
    if args.sheets:
        _make_folder(args.sheets)

    weights, tracker = choose_weights(args.weights, args.device), StillTracker()
    tables: dict[str, evaluation.Table] = {}

    def add(title: str, table: evaluation.Table) -> None:
        tables[title] = table
        _show(title, table)

    wanted, gallery = set(args.only or TABLES), Gallery()
    if portraits and "portraits" in wanted:
        add(
            "portraits",
            evaluation.portrait_table(portraits, args.size or options.DEFAULT_SIZE, args.sheets, tracker),
        )
    if stills and "masks" in wanted:
        counts = masks.count_stills(
            evaluation.progress(stills, "Masks"), tracker, partial(tongue_mask, weights=weights)
        )
        add("masks", {args.masks.name: masks.mask_figures(counts)})
        add("masks_by_size", masks.figures_by_size(counts))
    if clips and wanted & {"drivers", "following"}:
        with options.open_reenactor(args, portraits[0]) as reenactor:
            if "drivers" in wanted:
                add("drivers", evaluation.driver_table(reenactor, clips, tracker))
            if "following" in wanted:
                add("following", evaluation.following_table(reenactor, portraits, clips, tracker))
    needs_judge = args.tongue and (clips or stills) and wanted & set(JUDGED)
    if needs_judge and (study := _open_study(args, portraits if clips else [], wanted, tracker, weights)):
        if stills and "judge" in wanted:
            segment = partial(mask_by, lambda window: study.judge(window).tongue)
            counts = masks.count_stills(evaluation.progress(stills, "Judge"), tracker, segment)
            add("judge", {args.masks.name: masks.mask_figures(counts)})
        for title, table in study(clips).items():
            add(title, table)
        gallery = study.gallery
    options.write_report(args, {"hardware": hardware(), **tables})
    if args.html:
        write_text(args.html, page(hardware(), tables, gallery))
    return 0


def _open_study(
    args: argparse.Namespace,
    portraits: list[Path],
    wanted: set[str],
    tracker: "StillTracker",
    weights: "Weights",
) -> "Study | None":
    """None if the judge cannot be had and no table of its was asked for by name: the others work offline."""
    from tonguereenact.frame.presets import choose_steps
    from tonguereenact.lab.evaluation.judge import Judge
    from tonguereenact.lab.evaluation.replay import Replay, Variant
    from tonguereenact.lab.evaluation.study import Study

    try:
        judge = Judge()
    except InputError as error:
        if args.only:
            raise
        logger.warning("the tongue's tables are left out: %s", error)
        return None
    full = Variant(choose_steps(args.steps, weights), modelled=args.tongue_from == "model")
    return Study(Replay(tracker, args.size or options.DEFAULT_SIZE, weights), judge, portraits, full, wanted)


def named_files(paths: list[Path]) -> list[Path]:
    """The files named, and those in the folders named. What a file manager hides there is left out."""
    files = []
    for path in paths:
        found = sorted(filter(_is_content, path.iterdir())) if path.is_dir() else [path]
        if not found or not path.exists():
            raise InputError(f"{path} is missing or empty: check the path")
        files += found
    for name, count in Counter(file.name for file in files).items():
        if count > 1:
            raise InputError(f"two files are named {name}, and would share a row: rename one")
    return files


def _is_content(file: Path) -> bool:
    hidden = file.name.startswith(".") or file.name.lower() in ("thumbs.db", "desktop.ini")
    return file.is_file() and not hidden


def _make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make {folder} ({error.strerror}): choose another place") from error


def _show(title: str, table: Mapping[str, Mapping[str, float | None]]) -> None:
    for row, figures in table.items():
        tell(f"{title}: {row}")
        for name, value in figures.items():
            if value is not None:
                tell(f"  {name:<30}{round(value, 3):g}")
