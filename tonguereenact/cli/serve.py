"""Run the studio, a page for your browser. It takes a driver by WHIP and feeds viewers by WHEP."""

import argparse
import logging
import os
import socket
from typing import TYPE_CHECKING

import platformdirs

from tonguereenact import assets
from tonguereenact.cli import options
from tonguereenact.cli.console import tell
from tonguereenact.core.errors import InputError

if TYPE_CHECKING:
    import ssl

    from tonguereenact_stream.studio.access import Access
    from tonguereenact_stream.studio.studio import Studio

logger = logging.getLogger("tonguereenact")

TOKEN_VARIABLE = "TONGUEREENACT_TOKEN"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_portrait(parser)
    add = parser.add_argument
    add(
        "--host",
        default="127.0.0.1",
        metavar="H",
        help="any but the default, 127.0.0.1, brings a token and TLS",
    )
    add(
        "--port",
        type=options.whole_number(0, 65535),
        default=8080,
        metavar="P",
        help="default: 8080; 0 is any",
    )
    add(
        "--cert",
        type=options.user_path,
        metavar="FILE",
        help="your own TLS certificate, not a self-signed one",
    )
    add("--key", type=options.user_path, metavar="FILE", help="its private key, if that is in another file")
    add(
        "--no-tls", dest="tls", action="store_false", help="plain HTTP on any address, for use behind a proxy"
    )
    add(
        "--recordings",
        type=options.user_path,
        default=platformdirs.user_videos_path() / "TongueReenact",
        metavar="DIR",
        help="where recordings go (default: TongueReenact in your videos folder)",
    )
    options.add_personal_option(parser)
    options.add_shared_options(parser)
    options.add_peer_options(parser)


def run(args: argparse.Namespace) -> int:
    import asyncio

    from yarl import URL

    from tonguereenact.avatar.editing import Editor
    from tonguereenact.avatar.fit import read_fit
    from tonguereenact_stream.peers.ice import parse_ice_servers
    from tonguereenact_stream.studio.access import Access
    from tonguereenact_stream.studio.portraits import PortraitFile
    from tonguereenact_stream.studio.server import listen, reachable_host
    from tonguereenact_stream.studio.studio import Setup, Studio

    options.check_outputs(args, [], [args.portrait, args.cert, args.key])
    ice_servers = parse_ice_servers(args.ice_server)
    with listen(args.host, args.port) as listener:
        address, port = listener.getsockname()[:2]
        access = Access.for_address(address, os.environ.get(TOKEN_VARIABLE))
        host = reachable_host(args.host, listener)
        tls = _tls(args, address, host)
        url = str(URL.build(scheme="https" if tls else "http", host=host, port=port))
        with options.open_reenactor(args, args.portrait) as reenactor:
            path = args.portrait or assets.SAMPLE_PORTRAIT
            portrait = PortraitFile(path.name if args.portrait else "Sample (synthetic)", path.read_bytes())
            portrait.face, portrait.fit = args.face, args.fit and read_fit(args.fit).as_json()
            background = "picture" if os.path.isfile(args.background) else args.background  # noqa: PTH113
            if reenactor.transparent:
                background = "transparent"
            setup = Setup(
                portrait,
                args.recordings.absolute(),
                InputError,
                background,
                ice_servers,
                args.bitrate,
                Editor,
            )
            studio = Studio(reenactor, setup)
            asyncio.run(_serve(studio, access, listener, tls, url))
            options.write_report(args, studio.pipeline.report())
    return 0


def _tls(args: argparse.Namespace, address: str, host: str) -> "ssl.SSLContext | None":
    from tonguereenact.core.paths import cache_dir
    from tonguereenact_stream.studio import tls
    from tonguereenact_stream.studio.access import is_loopback

    if (args.key and not args.cert) or (args.cert and not args.tls):
        raise InputError("--key goes with --cert, and --no-tls with neither; leave out what you do not mean")
    if args.cert:
        return tls.server_context(args.cert, args.key)
    if is_loopback(address):
        return None
    if not args.tls:
        logger.warning("without TLS the token travels in the clear, and browsers elsewhere give no camera")
        return None
    certificate = tls.own_certificate(cache_dir(), host)
    tell(f"The certificate is self-signed, so browsers warn once. SHA-256: {tls.fingerprint(certificate)}")
    return tls.server_context(certificate)


async def _serve(
    studio: "Studio", access: "Access", listener: socket.socket, tls: "ssl.SSLContext | None", url: str
) -> None:
    from tonguereenact_stream.signals import stop_on_signals
    from tonguereenact_stream.studio.server import serving

    # After the "#", a token is never sent in a request line, and so reaches no log.
    owner, viewer = (f"#token={token}" if token else "" for token in (access.token, access.viewer_token))
    with stop_on_signals() as stop:
        async with serving(studio, access, listener, tls):
            tell(f"Studio:  {url}/{owner}")
            tell(f"Viewers: {url}/watch{viewer}")
            tell("Ctrl-C ends it.")
            await stop.wait()
    if studio.outputs.last_recording:
        tell(f"The last recording is {studio.outputs.last_recording}")
