"""Tables that have no grid, and show only in how their text lines up."""

import re
from bisect import bisect
from collections.abc import Iterator
from itertools import pairwise

from searchsite.extract.files.pdf.spans import WIDE_GAP, Cell, Row, Span, Table, joined

MAX_ROW_DISTANCE = 3.2  # ems
LIST_MARK = re.compile(r"\W{1,2}|\(?\w{1,3}[.)]|\[\w+\]|\d+(?:\.\d+)+\.?")
WORD = re.compile(r"[^\W\d_]{3}|\d\d")
Columns = list[tuple[float, float]]  # the left and the right of each


def lines_and_tables(rows: list[Row]) -> Iterator[Span]:
    start = 0
    while start < len(rows):
        if len(rows[start]) == 1:
            yield rows[start][0]
            start += 1
            continue
        end, columns = _aligned(rows, start)
        if _is_a_table(rows[start:end], columns):
            yield rows[start][0]._replace(text="", table=_cells(rows[start:end], columns))
        else:
            end = start + 1 if end - start < 8 else end
            for row in rows[start:end]:
                yield from row if any(span.table for span in row) else [joined(row)]
        start = end


def _aligned(rows: list[Row], start: int) -> tuple[int, Columns]:
    """How far down the gaps of a row stay open."""
    found, columns = (start + 1, Columns()), Columns()
    for index in range(start, len(rows)):
        row = rows[index]
        is_far = index > start and row[0].y - rows[index - 1][0].y > MAX_ROW_DISTANCE * row[0].size
        is_bridged = any(sum(s.left < right and left < s.right for left, right in columns) > 1 for s in row)
        if is_far or is_bridged or any(span.table for span in row):
            break
        if len(wider := _with_row(columns, row)) < len(columns):
            break
        columns = wider
        if len(row) > 1 or row[0].left > columns[0][1]:  # a last line in the first column alone is what follows
            found = index + 1, columns
    return found


def _with_row(columns: Columns, row: Row) -> Columns:
    merged: Columns = []
    for left, right in sorted([*columns, *((span.left, span.right) for span in row)]):
        if merged and left - merged[-1][1] < WIDE_GAP * row[0].size / 2:
            merged[-1] = merged[-1][0], max(right, merged[-1][1])
        else:
            merged.append((left, right))
    return merged


def _is_a_table(rows: list[Row], columns: Columns) -> bool:
    """Lists, formulas and the labels of a figure have gaps too."""
    full = [row for row in rows if len(row) > 1]
    if len(columns) < 2 or (len(full) < 3 and not (len(full) == 2 and len(columns) > 2 and _are_flush(*full))):
        return False
    is_a_list = len(columns) == 2 and all(LIST_MARK.fullmatch(row[0].text.strip()) for row in full)
    has_words = 2 * sum(any(WORD.search(span.text) for span in row) for row in rows) > len(rows)
    is_dense = 2 * sum(map(len, full)) > len(full) * len(columns)
    is_dense &= 3 * sum(len(row) == 1 and row[0].left < columns[0][1] for row in rows) <= len(full)
    lefts = [left for left, _ in columns]
    used = [bisect(lefts, span.left) for row in rows for span in row]
    is_lined_up = 2 * sum(used.count(column) > 1 for column in set(used)) > len(columns)
    return not is_a_list and is_dense and is_lined_up and (has_words or len(full) > 3)


def _are_flush(above: Row, below: Row) -> bool:
    """At the left, the right or the middle of every cell."""
    offsets = ((a.left - b.left, a.right - b.right) for a, b in zip(above, below, strict=False))
    return len(above) == len(below) and all(min(abs(a), abs(b), abs(a + b) / 2) < 1.5 for a, b in offsets)


def _cells(rows: list[Row], columns: Columns) -> Table:
    lefts, table = [left for left, _ in columns], Table()
    distances = [0, *(below[0].y - above[0].y for above, below in pairwise(rows))]
    usual = min((d for d, row in zip(distances[1:], rows[1:], strict=True) if len(row) == len(columns)), default=0)
    for row, distance in zip(rows, distances, strict=True):
        cells = [[span for span in row if bisect(lefts, span.left) == n + 1] for n in range(len(columns))]
        runs_on = (
            len(row) < len(columns) and all(span.text[:1].islower() for span in row) and (not cells[0] or len(row) == 1)
        )
        is_close = distance < 0.85 * usual and distance < 1.5 * row[0].size
        if not table or not (is_close or (runs_on and distance < 1.5 * row[0].size)):
            table.append([Cell([]) for _ in columns])
        for cell, spans in zip(table[-1], cells, strict=True):
            cell.lines.extend([joined(spans).text] if spans else [])
    return table
