"""Animate a portrait from a video or a still. Every frame, its timestamp and the audio are kept."""

import argparse
import logging
import time

from tonguereenact.cli import options
from tonguereenact.cli.console import tell
from tonguereenact.errors import InputError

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
    options.add_shared_options(parser)


def run(args: argparse.Namespace) -> int:
    from tonguereenact.images import is_image

    options.check_outputs(args, [args.output], [args.portrait, args.driving])
    if is_image(args.driving):
        _render_still(args)
    else:
        _render_video(args)
    return 0


def _render_still(args: argparse.Namespace) -> None:
    from tonguereenact.images import load_image, save_image
    from tonguereenact_stream.meter import Meter

    if args.output.suffix.lower() not in STILL_SUFFIXES:
        raise InputError(
            f"{args.driving} is a still, so the output is one too; end its name in .png, .jpg or .webp, "
            "or give a video after the portrait"
        )
    driver = load_image(args.driving)
    meter = Meter()
    with options.open_reenactor(args, args.portrait) as reenactor:
        started = time.perf_counter()
        meter.count_capture(started)
        picture = reenactor.still(driver)
        if not reenactor.face_found:
            raise InputError(f"no face found in {args.driving}; use a photo with one clear, lit face")
        meter.count_delivery(started)
        save_image(args.output, picture)
        options.write_report(args, meter.report(reenactor))
    tell(f"Wrote {args.output}")


def _render_video(args: argparse.Namespace) -> None:
    from tonguereenact_stream.files.formats import format_of
    from tonguereenact_stream.files.reader import VideoReader
    from tonguereenact_stream.files.transcode import transcode
    from tonguereenact_stream.media import Frame, Picture

    faceless = 0
    with VideoReader(args.driving) as reader:
        format_of(args.output)
        with options.open_reenactor(args, args.portrait) as reenactor:

            def reenact(frame: Frame) -> Picture:
                nonlocal faceless
                picture = reenactor(frame.rgb, frame.time)
                faceless += not reenactor.face_found
                return picture

            meter = transcode(reader, args.output, reenactor.size, reenact)
            options.write_report(args, meter.report(reenactor))
    if faceless:
        logger.warning("no face in %d of %d frames; the avatar rests there", faceless, meter.delivered)
    tell(f"Wrote {args.output}: {meter.delivered} frames")
