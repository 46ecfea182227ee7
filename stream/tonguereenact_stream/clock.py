"""Maps another device's timestamps onto our clock."""

MAX_DRIFT = 0.001  # seconds a second: more than any two real clocks differ
MAX_LATE_SECONDS = 1.0


class SenderClock:
    """The quickest arrival so far sets the offset, so the jitter of the others stays out of the times."""

    def __init__(self) -> None:
        self._offset: float | None = None
        self._last_arrival = 0.0

    def local(self, sent: float, arrival: float) -> float:
        offset = arrival - sent
        # A much later arrival means that the sender's clock paused or restarted.
        if self._offset is not None and offset < self._offset + MAX_LATE_SECONDS:
            offset = min(offset, self._offset + MAX_DRIFT * (arrival - self._last_arrival))
        self._offset, self._last_arrival = offset, arrival
        return sent + offset
