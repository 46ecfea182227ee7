"""Animate a portrait from a video or a still. Every frame, its timestamp and the audio are kept."""

import argparse
import logging
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from typing import TYPE_CHECKING

from tonguereenact.cli import options, reenacted
from tonguereenact.cli.console import tell
from tonguereenact.core.errors import InputError

if TYPE_CHECKING:
    from tonguereenact import Reenactor

Opener = Callable[[], AbstractContextManager["Reenactor"]]

logger = logging.getLogger("tonguereenact")

STILL_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_portrait(parser)
    parser.add_argument(
        "driving", type=options.user_path, metavar="DRIVING", help="a video or a photo of a face"
    )
    parser.add_argument(
        "-o",
        "--output",
        type=options.user_path,
        required=True,
        metavar="OUT",
        help=".mp4, .mov, .mkv or .webm for a video; .png, .jpg or .webp for a still",
    )
    reenacted.add_options(parser)
    options.add_shared_options(parser)


def run(args: argparse.Namespace) -> int:
    from tonguereenact.core.images import is_image

    options.check_outputs(args, [args.output], [args.portrait, args.driving, args.reenacted])
    if args.reenacted:
        opened: Opener = partial(reenacted.open_reenactor, args)
    else:
        opened = partial(options.open_reenactor, args, args.portrait)
    if is_image(args.driving):
        _render_still(args, opened)
    else:
        _render_video(args, opened)
    return 0


def _render_still(args: argparse.Namespace, opened: Opener) -> None:
    from tonguereenact.core.images import load_image, save_image
    from tonguereenact_stream.meter import Meter

    if args.output.suffix.lower() not in STILL_SUFFIXES:
        raise InputError(
            f"{args.driving} is a still, so the output is one too; end its name in .png, .jpg or .webp, "
            "or give a video after the portrait"
        )
    driver = load_image(args.driving)
    meter = Meter()
    with opened() as reenactor:
        started = time.perf_counter()
        meter.count_capture(started)
        picture = reenactor.still(driver)
        if not reenactor.face_found:
            raise InputError(f"no face found in {args.driving}; use a photo with one clear, lit face")
        meter.count_delivery(started)
        save_image(args.output, picture)
        options.write_report(args, meter.report(reenactor))
    tell(f"Wrote {args.output}")


def _render_video(args: argparse.Namespace, opened: Opener) -> None:
    from tonguereenact_stream.files.formats import format_of
    from tonguereenact_stream.files.reader import VideoReader
    from tonguereenact_stream.files.transcode import transcode
    from tonguereenact_stream.media import Frame, Picture

    faceless = 0
    with VideoReader(args.driving) as reader:
        format_of(args.output)
        with opened() as reenactor:
            reenactor.follow_cuts = True

            def reenact(frame: Frame) -> Picture:
                nonlocal faceless
                picture = reenactor(frame.rgb, frame.time)
                faceless += not reenactor.face_found
                return picture

            meter = transcode(reader, args.output, reenactor.size, reenact)
            options.write_report(args, meter.report(reenactor))
    if faceless:
        effect = "no tongue is added" if args.reenacted else "the avatar rests"
        logger.warning("no face in %d of %d frames; %s there", faceless, meter.delivered, effect)
    tell(f"Wrote {args.output}: {meter.delivered} frames")
