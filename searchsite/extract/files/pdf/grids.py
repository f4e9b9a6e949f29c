"""Tables whose cells are drawn with rules."""

import math
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np

from searchsite.extract.files.pdf.bulk import Array
from searchsite.extract.files.pdf.spans import Cell, Row, Span, Table, joined, phrases_of, rows_of

TOLERANCE = 3  # points
MAX_RULES = 1000  # in each direction; more are a drawing
MAX_CELLS = 10_000
LEAST_FILLED = 0.2  # of the cells: a chart has a grid too


class Rule(NamedTuple):
    at: float
    start: float
    end: float


def with_tables(spans: list[Span], rule_ends: Array, *, right_to_left: bool) -> list[Span]:
    """One span stands for each table, in place of those inside it."""
    for level, upright in _grids(rule_ends):
        xs, ys = _lines(upright, level), _lines(level, upright)
        if min(len(xs), len(ys)) < 3 or len(xs) * len(ys) > MAX_CELLS:
            continue
        inside = {
            s for s in spans if not s.table and xs[0] < _centre(s).real < xs[-1] and ys[0] < _centre(s).imag < ys[-1]
        }
        if table := _table(inside, xs, ys, level, upright, right_to_left):
            first = min(inside, key=lambda span: span.order)
            spans = [span for span in spans if span.table or span not in inside]
            spans.append(Span("", xs[0], xs[-1], ys[0] + first.size, first.size, first.order, table))
    return spans


def _centre(span: Span) -> complex:
    return complex((span.left + span.right) / 2, span.y - span.size / 4)


def _grids(rule_ends: Array) -> Iterator[tuple[list[Rule], list[Rule]]]:
    """The level and upright rules that hang together, from the smallest such net to the largest."""
    xs, ys = np.sort(rule_ends.real), np.sort(rule_ends.imag)
    level, upright = _merged(ys, xs), _merged(xs, ys)
    if not (1 < len(level) <= MAX_RULES and 0 < len(upright) <= MAX_RULES):
        return
    a, b = np.array(level).T[:, :, None], np.array(upright).T[:, None, :]
    meet = (a[1] - TOLERANCE < b[0]) & (b[0] < a[2] + TOLERANCE) & (b[1] - TOLERANCE < a[0]) & (a[0] < b[2] + TOLERANCE)
    nets, left = [], meet.any(axis=1)
    while left.any():
        net = np.arange(len(level)) == left.argmax()
        while (grown := meet[:, meet[net].any(axis=0)].any(axis=1)).sum() > net.sum():
            net = grown
        left &= ~net
        nets.append(
            ([level[n] for n in np.flatnonzero(net)], [upright[n] for n in np.flatnonzero(meet[net].any(axis=0))])
        )
    yield from sorted(nets, key=lambda net: max(rule.end - rule.start for rule in net[0]))


def _merged(across: Array, along: Array) -> list[Rule]:
    """The rules in one direction. Each may be drawn in pieces, or twice."""
    is_straight = (across[:, 1] - across[:, 0] < 1) & (along[:, 1] - along[:, 0] > TOLERANCE)
    pieces = np.column_stack([across[:, 0], along])[is_straight].tolist()
    places, rules = _distinct(at for at, _, _ in pieces), list[Rule]()
    for rule in sorted(Rule(places[bisect(places, at) - 1], start, end) for at, start, end in pieces):
        if rules and rules[-1].at == rule.at and rule.start < rules[-1].end + TOLERANCE:
            rules[-1] = rules[-1]._replace(end=max(rule.end, rules[-1].end))
        else:
            rules.append(rule)
    return rules


def _distinct(places: Iterable[float]) -> list[float]:
    kept: list[float] = []
    for place in sorted(places):
        if not kept or place - kept[-1] > TOLERANCE:
            kept.append(place)
    return kept


def _lines(rules: list[Rule], crossing: list[Rule]) -> list[float]:
    """A table may have no rule around it."""
    ends = min(rule.start for rule in crossing), max(rule.end for rule in crossing)
    places = {rule.at for rule in rules}
    return sorted(places | {end for end in ends if all(abs(end - place) > 2 * TOLERANCE for place in places)})


def _table(
    spans: set[Span], xs: list[float], ys: list[float], level: list[Rule], upright: list[Rule], right_to_left: bool
) -> Table | None:
    owners = _owners(xs, ys, level, upright)
    contents: dict[tuple[int, int], list[Span]] = defaultdict(list)
    for span in spans:
        contents[owners[bisect(ys, _centre(span).imag) - 1, bisect(xs, _centre(span).real) - 1]].append(span)
    rows, columns = (sorted({place[axis] for place in contents}) for axis in (0, 1))
    if min(len(rows), len(columns)) < 2 or len(contents) < max(3, LEAST_FILLED * len(set(owners.values()))):
        return None
    if len(contents) < len(rows) * len(columns) / 2 and not any(len(span.text) > 8 for span in spans):
        return None  # the labels of a figure
    places: dict[tuple[int, int], list[tuple[int, int]]] = defaultdict(list)
    for place in product(rows, reversed(columns) if right_to_left else columns):
        places[owners[place]].append(place)
    by_row: dict[int, list[tuple[list[Row], int, int]]] = defaultdict(list)
    for owner, taken in places.items():
        lines = [phrases_of(row, right_to_left=right_to_left) for row in rows_of(contents.get(owner, ()))]
        by_row[taken[0][0]].append((lines, len({column for _, column in taken}), len({row for row, _ in taken})))
    header, *body = by_row.values()
    least_rows = {1: 2, 2: 3}.get(len(body), math.inf)  # with more rules, a cell of several lines is one cell
    return _parted(header, math.inf) + [row for cells in body for row in _parted(cells, least_rows)]


def _owners(
    xs: list[float], ys: list[float], level: list[Rule], upright: list[Rule]
) -> dict[tuple[int, int], tuple[int, int]]:
    """For each row and column, those at which its cell starts. Where a rule is missing, a cell goes on."""
    has_top, has_left = _edges(level, ys, xs), _edges(upright, xs, ys)
    owners: dict[tuple[int, int], tuple[int, int]] = {}
    for row, column in product(range(len(ys) - 1), range(len(xs) - 1)):
        if column and (column, row) not in has_left:
            owners[row, column] = owners[row, column - 1]
        else:
            owners[row, column] = owners[row - 1, column] if row and (row, column) not in has_top else (row, column)
    return owners


def _edges(rules: list[Rule], places: list[float], crossing: list[float]) -> set[tuple[int, int]]:
    middles = [(a + b) / 2 for a, b in pairwise(crossing)]
    return {
        (bisect(places, rule.at) - 1, n)
        for rule in rules
        for n in range(bisect(middles, rule.start), bisect(middles, rule.end))
    }


def _parted(cells: list[tuple[list[Row], int, int]], least_rows: float) -> Table:
    """A table may have rules under its header alone. Then each line of its first column starts a row."""
    lines = [[joined(row) for row in rows] for rows, _, _ in cells]
    starts = [line.y - line.size / 2 for line in lines[0]]
    is_wrapped = any(line.text[:1].islower() for line in lines[0][1:]) and not lines[0][0].text[:1].islower()
    is_level = len({bisect(starts, line.y) for cell in lines[1:] for line in cell}) >= len(starts)
    if len(starts) < least_rows or not is_level or is_wrapped or any(rows > 1 for _, _, rows in cells):
        starts = []
    return [
        [
            Cell([line.text for line in cell if bisect(starts[1:], line.y) == row], columns, rows)
            for cell, (_, columns, rows) in zip(lines, cells, strict=True)
        ]
        for row in range(len(starts) or 1)
    ]
