"""Frame rate, delay and stage times, in memory that does not grow with the length of a run."""

import statistics
import time
from collections import Counter, deque
from typing import Any

from tonguereenact_stream.protocols import Processor

RECENT_SECONDS = 2.0


class Meter:
    def __init__(self) -> None:
        self.captured = 0
        self.delivered = 0
        self.errors = 0
        self.output_seconds = 0.0
        self._first_capture = 0.0
        self._last_capture = 0.0
        self._delays_ms: Counter[float] = Counter()
        self._recent: deque[tuple[float, float]] = deque(maxlen=256)

    def count_capture(self, captured: float) -> None:
        if not self.captured:
            self._first_capture = captured
        self._last_capture = captured
        self.captured += 1

    def count_delivery(self, captured: float) -> None:
        """A distinct frame, captured at that time, has just been taken by the sink."""
        now = time.perf_counter()
        self.delivered += 1
        self._delays_ms[round((now - captured) * 1000, 1)] += 1
        self._recent.append((now, now - captured))

    def recent_fps(self) -> float:
        recent = self._recent_deliveries()
        return (len(recent) - 1) / (time.perf_counter() - recent[0][0]) if len(recent) > 1 else 0.0

    def recent_delay(self) -> float:
        """The median seconds from capture to sink, lately."""
        recent = self._recent_deliveries()
        return statistics.median(delay for _, delay in recent) if recent else 0.0

    def report(self, processor: Processor) -> dict[str, Any]:
        stage_ms = {**processor.stage_ms, "output": self.output_seconds * 1000 / max(self.delivered, 1)}
        return {
            "frames": self.delivered,
            "dropped": self.captured - self.delivered,
            "errors": self.errors,
            "fps": round(self._fps(), 2),
            "latency_ms": {"p50": self.delay_ms(0.5), "p95": self.delay_ms(0.95)},
            "stage_ms": {stage: round(milliseconds, 2) for stage, milliseconds in stage_ms.items()},
            "device": processor.device,
        }

    def _recent_deliveries(self) -> list[tuple[float, float]]:
        since = time.perf_counter() - RECENT_SECONDS
        return [delivery for delivery in self._recent if delivery[0] >= since]

    def _fps(self) -> float:
        """The input's rate times the share of its frames that arrived."""
        span = self._last_capture - self._first_capture
        if span <= 0:
            return 1 / self._recent[-1][1] if self._recent else 0.0
        return (self.captured - 1) / span * self.delivered / self.captured

    def delay_ms(self, share: float) -> float:
        """The delay that this share of all frames stayed within."""
        seen = 0
        for delay in sorted(self._delays_ms):
            seen += self._delays_ms[delay]
            if seen >= share * self.delivered:
                return delay
        return 0.0
