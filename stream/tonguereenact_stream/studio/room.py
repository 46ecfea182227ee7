"""The studio's peers: one driver and a few viewers."""

import asyncio
from collections.abc import Coroutine, Sequence
from typing import Any

from aiortc import RTCIceServer

from tonguereenact_stream.peers.broadcast import Broadcast, add_feeds
from tonguereenact_stream.peers.descriptions import as_baseline, offered_kinds, with_offered_profiles
from tonguereenact_stream.peers.intake import take_in
from tonguereenact_stream.peers.peer import Peer
from tonguereenact_stream.pipeline import Pipeline
from tonguereenact_stream.tasks import cancel

MAX_VIEWERS = 8


class RoomFull(Exception):
    """The message is shown to the peer."""


class Room:
    """The driver's tracks go to the pipeline and viewers are fed by the broadcast: the two never meet."""

    def __init__(self, pipeline: Pipeline, broadcast: Broadcast, ice_servers: Sequence[RTCIceServer]) -> None:
        self.driver: Peer | None = None
        self.viewers: dict[str, Peer] = {}
        self.ice_servers = ice_servers
        self._pipeline = pipeline
        self._broadcast = broadcast
        self._admitting = asyncio.Lock()
        self._stays: dict[Peer, asyncio.Task[None]] = {}

    async def admit_driver(self, offer: str) -> tuple[str, str]:
        """Returns the session's id and the answer. The newest driver wins, so a reloaded page gets in."""
        offered_kinds(offer, "sendonly")
        async with self._admitting:
            peer = Peer(self.ice_servers)
            try:
                answer = with_offered_profiles(await peer.answer(as_baseline(offer)), offer)
            except BaseException:
                await peer.close()
                raise
            previous, self.driver = self.driver, peer
            self._start(peer, self._drive(peer))
            if previous:
                await self.dismiss(previous)
        return peer.id, answer

    async def admit_viewer(self, offer: str, takes_alpha: bool = False) -> tuple[str, str]:
        kinds = offered_kinds(offer, "recvonly")
        if len(self.viewers) >= MAX_VIEWERS:
            raise RoomFull(f"{MAX_VIEWERS} viewers are watching already, which is the limit")
        peer = Peer(self.ice_servers)
        self.viewers[peer.id] = peer
        try:
            feeds = add_feeds(peer, kinds)
            answer = await peer.answer(offer)
            self._broadcast.join(peer, feeds, answer, takes_alpha)
        except BaseException:
            await self._see_off(peer)
            raise
        self._start(peer, self._watch(peer))
        return peer.id, answer

    async def dismiss(self, peer: Peer) -> None:
        peer.end()
        if peer in self._stays:
            await asyncio.wait([self._stays[peer]])

    async def close(self) -> None:
        await asyncio.gather(*map(self.dismiss, list(self._stays)))

    def _start(self, peer: Peer, stay: Coroutine[Any, Any, None]) -> None:
        self._stays[peer] = asyncio.create_task(stay)
        self._stays[peer].add_done_callback(lambda _: self._stays.pop(peer))

    async def _drive(self, peer: Peer) -> None:
        intake = asyncio.create_task(take_in(peer.connection, self._pipeline.push))
        intake.add_done_callback(lambda _: peer.end())
        try:
            await peer.wait_until_gone()
        finally:
            await cancel(intake)
            await peer.close()
        await self._pipeline.reset()
        if self.driver is peer:
            self.driver = None
            await self._pipeline.show_rest()

    async def _watch(self, peer: Peer) -> None:
        try:
            await peer.wait_until_gone()
        finally:
            await self._see_off(peer)

    async def _see_off(self, peer: Peer) -> None:
        del self.viewers[peer.id]
        self._broadcast.leave(peer)
        await peer.close()
