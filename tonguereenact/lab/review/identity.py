"""What a page calls the things that it shows. A tab can outlive its server, and meet another run's."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import TypeVar

from aiohttp import web

T = TypeVar("T")


def identity(folder: Path, *contents: bytes) -> str:
    """The same after a restart, and for nothing else."""
    return hashlib.sha256(b"\0".join([bytes(folder.resolve()), *contents])).hexdigest()[:24]


def addressed(request: web.Request, things: Mapping[str, T]) -> T:
    if request.match_info["id"] not in things:
        raise web.HTTPNotFound(text="this page is of another run or study; reload it")
    return things[request.match_info["id"]]
