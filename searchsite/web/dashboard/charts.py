"""The geometry of the dashboard's charts, which the templates draw as SVG."""

from dataclasses import dataclass
from datetime import date, datetime

WIDTH, HEIGHT = 300, 100


@dataclass
class Line:
    points: str
    highest: int
    latest: int
    start: datetime


@dataclass
class Bar:
    label: str
    value: int
    percent: float


@dataclass
class Column:
    day: date
    whole: int
    part: int
    whole_percent: float
    part_percent: float


def columns(values: list[tuple[date, int, int]]) -> list[Column]:
    """Each day's count, and a part of it."""
    scale = 100 / (max((whole for _, whole, _ in values), default=0) or 1)
    return [Column(day, whole, part, round(scale * whole, 1), round(scale * part, 1)) for day, whole, part in values]


def over_time(values: list[tuple[datetime, int]], now: datetime) -> Line | None:
    """A line in steps, from nothing: each value holds until the next."""
    if not values:
        return None
    start, highest = values[0][0], max(value for _, value in values)
    seconds = max((now - start).total_seconds(), 1)
    points, y = [f"0,{HEIGHT}"], float(HEIGHT)
    for at, value in values:
        x = WIDTH * (at - start).total_seconds() / seconds
        before, y = y, HEIGHT - (HEIGHT - 2) * value / max(highest, 1)
        points += (f"{x:.1f},{before:.1f}", f"{x:.1f},{y:.1f}")
    return Line(" ".join([*points, f"{WIDTH},{y:.1f}"]), highest, values[-1][1], start)


def bars(values: list[tuple[str, int]]) -> list[Bar]:
    highest = max((value for _, value in values), default=0) or 1
    return [Bar(label, value, round(max(100 * value / highest, 0.5 * bool(value)), 1)) for label, value in values]
