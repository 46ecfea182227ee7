"""The sink of a run that is only measured."""

from tonguereenact_stream.media import Frame, Sound


class Discard:
    async def show(self, frame: Frame) -> None:
        pass

    def play(self, sound: Sound) -> None:
        pass

    async def close(self) -> None:
        pass
