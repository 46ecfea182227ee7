"""OSC's packets. python-osc's builders parse all that they build, which would take 2 ms of each frame."""

from collections.abc import Iterable
from functools import cache
from typing import Any

from pythonosc.parsing import osc_types

Message = tuple[Any, ...]  # an address, then its arguments

_string = cache(osc_types.write_string)
_WRITERS: dict[type, Any] = {str: _string, int: osc_types.write_int, float: osc_types.write_float}
_BUNDLE = _string("#bundle") + osc_types.write_date(osc_types.IMMEDIATELY)


def datagram(message: Message) -> bytes:
    address, *arguments = message
    written = [_WRITERS[type(argument)](argument) for argument in arguments]
    tags = "".join([type(argument).__name__[0] for argument in arguments])  # as it happens, OSC's own
    return b"".join([_string(address), _string("," + tags), *written])


def bundle(messages: Iterable[Message]) -> bytes:
    return _BUNDLE + b"".join(osc_types.write_int(len(each)) + each for each in map(datagram, messages))
