"""Draws size against speed for each encoder's levels, as SVG.

To draw the points that the benchmark saved again: plot.py <size-speed.json >size-speed.svg
"""

import json
import math
import sys
from typing import NamedTuple

WIDTH, HEIGHT = 760, 460
LEFT, RIGHT, TOP, BOTTOM = 70, 30, 40, 55
COLOURS = ("#777777", "#0b62a4", "#3d8b00")
SPEED_TICKS = (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000)
SIZE_TICKS = (-3, -2, -1, -0.5, 0, 0.5, 1, 2, 5, 10, 20)


class Point(NamedTuple):
    label: str
    speed: float  # MB of WAV a second
    size: float  # percent over flac -8


def stretch(size: float) -> float:
    """The best levels differ by tenths of a percent and the worst by ten, so the axis is uneven."""
    return math.asinh(2 * size)


def text(x: float, y: float, words: str, anchor: str = "middle", colour: str = "#222") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" fill="{colour}">{words}</text>'


def draw(title: str, series: dict[str, list[Point]]) -> str:
    points = [point for line in series.values() for point in line]
    slowest, fastest = min(p.speed for p in points) / 1.6, max(p.speed for p in points) * 1.3
    least = stretch(min(p.size for p in points)) - 0.3
    most = stretch(max(p.size for p in points)) + 0.3
    right, bottom = WIDTH - RIGHT, HEIGHT - BOTTOM

    def x_of(speed: float) -> float:
        return LEFT + (right - LEFT) * math.log(speed / slowest) / math.log(fastest / slowest)

    def y_of(size: float) -> float:
        return bottom - (bottom - TOP) * (stretch(size) - least) / (most - least)

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" '
        'font-family="sans-serif" font-size="12">',
        f'<rect width="{WIDTH}" height="{HEIGHT}" fill="white"/>',
        text(WIDTH / 2, 22, title),
        text(WIDTH / 2, HEIGHT - 12, "MB of WAV a second (further right is faster)"),
        f'<g transform="rotate(-90)">{text(-HEIGHT / 2, 16, "size against flac -8")}</g>',
    ]
    for speed in (tick for tick in SPEED_TICKS if slowest <= tick <= fastest):
        parts.append(f'<path d="M{x_of(speed):.0f} {TOP}V{bottom}" stroke="#e4e4e4"/>')
        parts.append(text(x_of(speed), bottom + 18, str(speed)))
    for size in (tick for tick in SIZE_TICKS if least <= stretch(tick) <= most):
        parts.append(f'<path d="M{LEFT} {y_of(size):.0f}H{right}" stroke="#e4e4e4"/>')
        parts.append(text(LEFT - 8, y_of(size) + 4, f"{size:+g}%", "end"))

    # A point gets no label where that would cover another.
    labelled: list[tuple[float, float]] = []
    for row, ((name, line), colour) in enumerate(zip(series.items(), COLOURS)):
        places = [(x_of(point.speed), y_of(point.size)) for point in line]
        path = " ".join(f"{x:.0f},{y:.0f}" for x, y in places)
        parts.append(f'<polyline points="{path}" fill="none" stroke="{colour}"/>')
        parts.append(text(LEFT + 12, TOP + 18 * (row + 1), name, "start", colour))
        for point, (x, y) in reversed(list(zip(line, places))):
            parts.append(f'<circle cx="{x:.0f}" cy="{y:.0f}" r="3" fill="{colour}"/>')
            if all(abs(x - other_x) > 18 or abs(y - other_y) > 11 for other_x, other_y in labelled):
                parts.append(text(x - 4, y - 5, point.label, "end", colour))
                labelled.append((x, y))
    return "\n".join([*parts, "</svg>\n"])


if __name__ == "__main__":
    saved_title, saved = json.load(sys.stdin)
    print(draw(saved_title, {name: [Point(*p) for p in saved[name]] for name in saved}), end="")
