"""Follow a webcam live, into a virtual camera, a recording or a media server. Ctrl-C ends it."""

import argparse
import logging
import os
from contextlib import AsyncExitStack, closing
from typing import TYPE_CHECKING

from tonguereenact.cli import options
from tonguereenact.cli.console import summary, tell
from tonguereenact.core.errors import InputError

if TYPE_CHECKING:
    from tonguereenact_stream.peers.publisher import Publisher
    from tonguereenact_stream.pipeline import Pipeline
    from tonguereenact_stream.protocols import Sink

logger = logging.getLogger("tonguereenact")

PUBLISH_TOKEN_VARIABLE = "TONGUEREENACT_PUBLISH_TOKEN"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_portrait(parser)
    add = parser.add_argument
    add(
        "--camera", metavar="NAME|INDEX|FILE", help="a camera, or a video paced like one (default: the first)"
    )
    add("--microphone", metavar="NAME", help="sound for the recording and the media server; try 'default'")
    add("--virtual-camera", action="store_true", help="appear as a camera in call apps")
    add("--record", type=options.user_path, metavar="FILE", help="write an .mp4, .mov, .mkv or .webm")
    add(
        "--publish",
        metavar="URL",
        help=f"send to a WHIP address; a bearer token goes in {PUBLISH_TOKEN_VARIABLE}",
    )
    add("--duration", type=options.seconds, metavar="S", help="stop after S seconds; a file loops until then")
    options.add_personal_option(parser)
    options.add_shared_options(parser)
    options.add_peer_options(parser)
    options.add_mocap_options(parser)


def run(args: argparse.Namespace) -> int:
    import asyncio

    from tonguereenact.avatar.backgrounds import is_transparent
    from tonguereenact_stream.files.formats import format_of
    from tonguereenact_stream.sinks.virtual_camera import CALL_SIZE

    alpha = is_transparent(args.background)
    if args.record:
        format_of(args.record, alpha)
    if alpha and (args.virtual_camera or args.publish):
        raise InputError(
            f"{'a virtual camera' if args.virtual_camera else 'WHIP'} cannot carry a transparent background; "
            "use --background green, or `serve` and its viewer link"
        )
    options.check_outputs(args, [args.record], [args.portrait, options.clip_path(args.camera)])
    args.size = args.size or (CALL_SIZE if args.virtual_camera else options.DEFAULT_SIZE)
    asyncio.run(_run(args))
    return 0


async def _run(args: argparse.Namespace) -> None:
    from tonguereenact_stream.live import run_live
    from tonguereenact_stream.pipeline import Pipeline
    from tonguereenact_stream.protocols import Source
    from tonguereenact_stream.signals import interruptible, stop_on_signals
    from tonguereenact_stream.sinks.discard import Discard
    from tonguereenact_stream.sinks.recording import Recording
    from tonguereenact_stream.sources.microphone import Microphone
    from tonguereenact_stream.tasks import closing_sink

    # Devices first: a busy or missing one is reported before the models load.
    async with AsyncExitStack() as stack:
        camera = stack.enter_context(
            closing(options.open_camera(args, not args.microphone, not args.virtual_camera))
        )
        sources: list[Source] = [camera]
        if args.microphone:
            sources.append(stack.enter_context(closing(Microphone(args.microphone))))
        sound = camera.has_sound or bool(args.microphone)
        sinks: list[Sink] = []
        if args.virtual_camera:
            sinks.append(await stack.enter_async_context(closing_sink(_open_virtual_camera(args))))
        publisher = _make_publisher(args, sound) if args.publish else None
        with interruptible():
            reenactor = stack.enter_context(options.open_reenactor(args, args.portrait))
        if publisher:
            sinks.append(await stack.enter_async_context(closing_sink(publisher)))
            await publisher.connect()
        if args.record:
            sinks.append(
                Recording(args.record, reenactor.size, camera.rate, sound=sound, alpha=reenactor.transparent)
            )
        options.start_sending(args, reenactor)
        if not (sinks or args.vmc or args.babble):
            logger.warning("nothing is shown or kept; add --virtual-camera, --record FILE or --publish URL")

        pipeline, reenactor.idle = Pipeline(reenactor), True
        with stop_on_signals() as stop:
            await run_live(pipeline, sources, sinks or [Discard()], stop, args.duration)
        _conclude(args, pipeline)


def _open_virtual_camera(args: argparse.Namespace) -> "Sink":
    from tonguereenact_stream.sinks.virtual_camera import CALL_SIZE, VirtualCamera

    # It opens before the portrait is read, and so before that one's size is known.
    camera = VirtualCamera(CALL_SIZE if args.size == options.SOURCE else args.size)
    tell(f"Choose the camera '{camera.name}' in your call app")
    return camera


def _make_publisher(args: argparse.Namespace, sound: bool) -> "Publisher":
    from tonguereenact_stream.peers.ice import parse_ice_servers
    from tonguereenact_stream.peers.publisher import Publisher

    token = os.environ.get(PUBLISH_TOKEN_VARIABLE)
    return Publisher(args.publish, token, parse_ice_servers(args.ice_server), args.bitrate, sound=sound)


def _conclude(args: argparse.Namespace, pipeline: "Pipeline") -> None:
    report = pipeline.report()
    options.write_report(args, report)
    tell(summary(report))
    if args.virtual_camera:
        tell(f"To match the lips, delay your microphone by {pipeline.audio_offset_ms()} ms")
    if args.record and report["frames"]:
        tell(f"Wrote {args.record}")
