"""OSC's packets."""

from collections.abc import Iterable
from typing import Any

from pythonosc.osc_bundle_builder import IMMEDIATELY, OscBundleBuilder
from pythonosc.osc_message_builder import build_msg

Message = tuple[Any, ...]  # an address, then its arguments


def datagram(message: Message) -> bytes:
    return build_msg(message[0], list(message[1:])).dgram


def bundle(messages: Iterable[Message]) -> bytes:
    builder = OscBundleBuilder(IMMEDIATELY)
    for address, *arguments in messages:
        builder.add_content(build_msg(address, arguments))
    return builder.build().dgram
