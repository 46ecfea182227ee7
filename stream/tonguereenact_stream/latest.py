"""The hand-off between two stages."""

import asyncio
from typing import Generic, TypeVar

T = TypeVar("T")


class Latest(Generic[T]):
    """Holds one item, the newest, so that a slow taker skips items instead of falling behind."""

    def __init__(self) -> None:
        self._item: T | None = None
        self._filled = asyncio.Event()
        self._finished = asyncio.Event()
        self._finished.set()

    def put(self, item: T) -> None:
        self._item = item
        self._filled.set()
        self._finished.clear()

    async def take(self) -> T:
        while self._item is None:
            await self._filled.wait()
        self._filled.clear()
        item, self._item = self._item, None
        return item

    @property
    def is_idle(self) -> bool:
        return self._finished.is_set()

    def clear(self) -> None:
        """Forget an item that has not been taken."""
        if self._item is not None:
            self._item = None
            self._filled.clear()
            self._finished.set()

    def done(self) -> None:
        """The taker has dealt with the item it took."""
        if self._item is None:
            self._finished.set()

    async def join(self) -> None:
        """Wait until the newest item has been taken and dealt with."""
        await self._finished.wait()
