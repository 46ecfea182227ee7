"""Measure the avatar, the tracker and the tongue's mask.

With no files named, it measures the bundled sample. Every portrait is driven by every clip.
"""

import argparse
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from tonguereenact.assets import SAMPLE_DRIVER, SAMPLE_PORTRAIT
from tonguereenact.cli import options
from tonguereenact.cli.console import tell
from tonguereenact.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add, path = parser.add_argument, options.user_path
    add("--portraits", nargs="+", type=path, default=[], metavar="PATH", help="photos, or folders of them")
    add("--clips", nargs="+", type=path, default=[], metavar="PATH", help="videos, or folders of them")
    add("--masks", type=path, metavar="DIR", help="stills, each beside its <stem>.mask.png")
    add("--sheets", type=path, metavar="DIR", help="write a sheet of poses for each portrait there")
    options.add_shared_options(parser)


def run(args: argparse.Namespace) -> int:
    from tonguereenact.evaluation import masks
    from tonguereenact.evaluation import run as evaluation
    from tonguereenact.tracking.still import StillTracker
    from tonguereenact_stream.machine import hardware

    portraits, clips = _files(args.portraits), _files(args.clips)
    stills = masks.labelled_stills(_files([args.masks])) if args.masks else []
    if args.masks and not stills:
        raise InputError(f"{args.masks} holds no labelled still: put <stem>.mask.png beside each picture")
    if not (portraits or clips or stills):
        portraits, clips = [SAMPLE_PORTRAIT], [SAMPLE_DRIVER]
    if clips and not portraits:
        portraits = [SAMPLE_PORTRAIT]
    options.check_outputs(args, [], [*portraits, *clips])
    if args.sheets:
        _make_folder(args.sheets)

    tracker = StillTracker()
    tables: dict[str, evaluation.Table] = {}

    def add(title: str, table: evaluation.Table) -> None:
        tables[title] = table
        _show(title, table)

    if portraits:
        size = args.size or options.DEFAULT_SIZE
        add("portraits", evaluation.portrait_table(portraits, size, args.sheets, tracker))
    if stills:
        add("masks", {args.masks.name: masks.mask_figures(evaluation.progress(stills, "Masks"), tracker)})
    if clips:
        with options.open_reenactor(args, portraits[0]) as reenactor:
            add("drivers", evaluation.driver_table(reenactor, clips, tracker))
            add("following", evaluation.following_table(reenactor, portraits, clips, tracker))
    options.write_report(args, {"hardware": hardware(), **tables})
    return 0


def _files(paths: list[Path]) -> list[Path]:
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
                tell(f"  {name:<28}{round(value, 3):g}")
