"""A speed test's stage times, as bars."""

from collections.abc import Mapping
from html import escape
from typing import Any

_WIDTH, _LEFT, _RIGHT, _TOP, _ROW = 720, 100, 80, 64, 28


def stage_chart(report: Mapping[str, Any]) -> str:
    """SVG. A stage whose floor is known has that drawn within its bar."""
    stages, floors = report["stage_ms"], report.get("floors", {})
    scale = (_WIDTH - _LEFT - _RIGHT) / max(*stages.values(), 1e-3)
    height = _TOP + _ROW * len(stages) + 12
    spent = f"{report['processor_ms']:.1f} ms of processor time a frame, {report['cores']:.2f} of a core"
    parts = [
        f'<rect width="{_WIDTH}" height="{height}" fill="#fff"/>',
        _text(12, 24, f"Each stage's time at {report['fps']:.0f} fps: {spent}"),
        _text(12, 44, report["hardware"] + ". The dark part is the least that it could take." * bool(floors)),
    ]
    for row, (stage, milliseconds) in enumerate(stages.items()):
        top, floor = _TOP + row * _ROW, floors.get(stage, {}).get("floor_ms", 0)
        parts += [
            _text(12, top + 15, stage),
            *(
                f'<rect x="{_LEFT}" y="{top}" width="{length * scale:.1f}" height="20" fill="{colour}"/>'
                for length, colour in ((milliseconds, "#ff6b8b"), (floor, "#7a2238"))
            ),
            _text(_LEFT + milliseconds * scale + 8, top + 15, f"{milliseconds:.1f} ms"),
        ]
    size = f'width="{_WIDTH}" height="{height}" font-family="sans-serif" font-size="14"'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {size}>', *parts, "</svg>\n"])


def _text(x: float, y: float, words: str) -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}">{escape(words)}</text>'
