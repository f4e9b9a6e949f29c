"""Pieces of text with their places, and the rows that they stand in. Gaps are measured in ems: the size of the type."""

import cmath
import math
from collections.abc import Iterable
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from searchsite.extract.files.pdf.bidi import reordered
from searchsite.extract.files.pdf.bulk import Array

SPACE = 0.1  # a smaller gap lies inside a word
WIDE_GAP = 0.8  # a larger one may lie between columns or cells


class Frame(NamedTuple):
    """The page, turned so that some of its text is level. x runs along that text, and y down from the page's top."""

    turn: complex
    top: float
    height: float

    @classmethod
    def of(cls, degrees: float, page_box: Array) -> "Frame":
        turn = cmath.rect(1, -math.radians(degrees))
        ys = [(complex(x, y) * turn).imag for x in page_box[::2] for y in page_box[1::2]]
        return cls(turn, max(ys), max(ys) - min(ys))

    def place(self, points: Array) -> Array:
        return np.asarray((points * self.turn).conjugate() + 1j * self.top)


class Cell(NamedTuple):
    lines: list[str]
    columns: int = 1
    rows: int = 1


Table = list[list[Cell]]


class Span(NamedTuple):
    text: str
    left: float
    right: float
    y: float  # of its baseline
    size: float  # of its type, in points
    order: int  # in which the file draws it
    table: Table | None = None  # that it stands for, in place of text


Row = list[Span]


def rows_of(spans: Iterable[Span]) -> list[Row]:
    """From the top down, and each from the left. Raised and lowered text stays in its row."""
    rows: list[Row] = []
    main = None
    for span in sorted(spans, key=attrgetter("y")):
        if main and span.y - main.y <= min(max(span.size, main.size) / 2, min(span.size, main.size) * 0.75):
            rows[-1].append(span)
            main = span if span.size > main.size else main
        else:
            rows.append([main := span])
    for row in rows:
        row.sort(key=lambda span: (span.left, -span.order))
    return rows


def phrases_of(row: Row, *, right_to_left: bool) -> Row:
    """Joins a row's spans up to each wide gap, or a narrow one between lines that the file draws far apart.

    Letters are put in the order of reading.
    A page that reads from the right is mirrored, so that its first column too is the leftmost.
    """
    if len(row) == 1 and row[0].text.isascii() and not right_to_left:
        return row
    groups, edge = [[row[0]]], row[0].right
    for span in row[1:]:
        before = groups[-1][-1]
        gap = (span.left - edge) / (max(span.size, before.size) or 1)
        is_next_column = (
            gap > 2 * SPACE and len(before.text) > 8 and abs(span.order - before.order) > 2 * len(before.text) + 8
        )
        if gap > WIDE_GAP or is_next_column or span.table or before.table:
            groups.append([])
        groups[-1].append(span)
        edge = max(edge, span.right)
    phrases = [group[0] if len(group) == 1 else joined(group) for group in groups]
    if right_to_left:
        return [
            Span(reordered(text, on_a_right_to_left_page=True), -right, -left, *rest)  # type: ignore[arg-type]
            for text, left, right, *rest in reversed(phrases)
        ]
    return [each if each.text.isascii() else each._replace(text=reordered(each.text)) for each in phrases]


def joined(row: Row) -> Span:
    if len(row) == 1:
        return row[0]
    text, edge = row[0].text, row[0].right
    for span in row[1:]:
        is_apart = not -span.size / 2 < span.left - edge <= SPACE * span.size
        text += f" {span.text}" if is_apart and not text.endswith(" ") else span.text
        edge = max(edge, span.right)
    main = max(row, key=lambda span: len(span.text))
    return Span(text, row[0].left, edge, main.y, main.size, min(span.order for span in row))
