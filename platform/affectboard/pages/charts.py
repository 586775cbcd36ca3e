"""Coordinates for the charts that templates draw as SVG."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Scale:
    """Maps values to 0..100."""

    low: float
    high: float

    @classmethod
    def spanning(cls, values: Iterable[float | None], margin: float = 0.06) -> "Scale":
        known = [value for value in values if value is not None] or [0]
        room = (max(known) - min(known)) * margin or max(abs(known[0]) * 1e-9, 0.01)
        return cls(min(known) - room, max(known) + room)

    def __call__(self, value: float) -> float:
        return round(100 * (value - self.low) / (self.high - self.low), 2)

    def ticks(self, most: int = 5) -> list[float]:
        rough = (self.high - self.low) / most
        power = 10 ** math.floor(math.log10(rough))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
        return [
            round(n * step, 10)
            for n in range(math.ceil(self.low / step), math.floor(self.high / step) + 1)
        ]


def line_chart(
    lines: Sequence[tuple[Sequence[tuple[float, float]], bool]],
    x_label: Callable[[float], str],
    level: float | None = None,
    dots: Sequence[tuple[float, float]] = (),
) -> dict[str, Any] | None:
    """For parts/chart.html. Each line comes with whether it stands out; `level` is drawn across."""
    points = [point for line, _ in lines for point in line]
    if not points:
        return None
    first = min(x for x, _ in points)
    last = max(x for x, _ in points)
    across = Scale.spanning([first, last], 0.02)
    up = Scale.spanning([level, *(y for _, y in points)], 0.12)

    def position(x: float, y: float) -> tuple[float, float]:
        return across(x), round(100 - up(y), 2)

    return {
        "lines": [
            {
                "points": " ".join("{},{}".format(*position(*point)) for point in line),
                "strong": strong,
            }
            for line, strong in sorted(lines, key=lambda line: line[1])
        ],
        "dots": [position(*dot) for dot in dots],
        "level": None if level is None else position(first, level)[1],
        "ticks": [(position(first, tick)[1], f"{tick:g}") for tick in up.ticks()],
        "ends": (x_label(first), x_label(last)),
    }
