"""The order in which a page is read: down each column, and the columns from the left."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby, pairwise
from statistics import median

from searchsite.extract.files.pdf.spans import Row, Span, rows_of

MAX_GUTTERS = 6  # that are tried
MAX_DEPTH = 12
LEAST_COLUMN = 4  # ems wide
BREAK = 3  # ems from one baseline to the next, across all columns
LEAST_LINE = 14  # characters in a line of prose
LONG_LIST = 15  # rows


def columns_of(rows: list[Row], depth: int = 0) -> Iterator[list[Row]]:
    """What spans the page, above or below its columns, counts as a column too."""
    found = [(end - start, -x, start, end) for x in _gutters(rows) for start, end in _beside(rows, x)]
    if not found or depth > MAX_DEPTH:
        yield rows
        return
    _, x, start, end = max(found)
    spans = [span for row in rows[start:end] for span in row]
    left, right = rows_of(s for s in spans if s.left < -x), rows_of(s for s in spans if s.left >= -x)
    for part in filter(None, (rows[:start], left, right, rows[end:])):
        yield from columns_of(part, depth + 1)


def _gutters(rows: list[Row]) -> list[float]:
    """Places just before those at which several lines begin."""
    spans = [span for row in rows for span in row]
    first_end = min((span.right for span in spans if len(span.text) > 3), default=0)
    margin = min((span.left for span in spans), default=0)
    starts = Counter(s.left // 2 * 2 for s in spans if s.left > max(first_end, margin + LEAST_COLUMN * s.size))
    return [x - 0.5 for x, count in starts.most_common(MAX_GUTTERS) if count > 1]


def _beside(rows: list[Row], x: float) -> Iterator[tuple[int, int]]:
    """The runs of rows that this gutter parts into columns."""
    end = 0
    for is_crossed, run in groupby(any(span.left < x < span.right for span in row) for row in rows):
        start, end = end, end + len(list(run))
        if is_crossed or end - start < 2:
            continue
        stop = _without_next_heading(rows, start, end, x)
        breaks = [n for n in range(start + 1, stop) if _distance(rows, n) > BREAK]
        is_in_turn = _changes_of_side(rows[start:stop], x) < 2
        for first, last in pairwise([start, stop] if is_in_turn else [start, *breaks, stop]):
            if _are_columns(rows[first:last], x):
                yield first, last


def _without_next_heading(rows: list[Row], start: int, end: int, x: float) -> int:
    """A short line under the left column may head the wide text that follows."""
    is_set_off = end - start > 2 and end < len(rows) and _distance(rows, end) < _distance(rows, end - 1) > 1.6
    return end - 1 if is_set_off and rows[end - 1][-1].left < x else end


def _distance(rows: list[Row], index: int) -> float:
    above, below = rows[index - 1][0], rows[index][0]
    return (below.y - above.y) / max(min(above.size, below.size), 1)


def _changes_of_side(rows: list[Row], x: float) -> int:
    sides = sorted((span.order, span.left < x) for row in rows for span in row)
    return sum(one[1] != other[1] for one, other in pairwise(sides))


def _are_columns(rows: list[Row], x: float) -> bool:
    """As against the cells of a table, or labels and their values, which are read across."""
    left = [before[-1] for row in rows if (before := [span for span in row if span.left < x])]
    right = [after[0] for row in rows if (after := [span for span in row if span.left >= x])]
    if len(left) < 2 or len(right) < 2 or min(span.left for span in right) > x + 6:
        return False
    shared, changes = len(left) + len(right) - len(rows), _changes_of_side(rows, x)
    if changes < 2:  # the file draws one side and then the other
        is_staggered = 2 * shared < min(len(left), len(right))
        is_long = min(len(left), len(right)) >= LONG_LIST and median(len(span.text) for span in right) > 8
        return (
            is_staggered or is_long or (_is_prose(left) and _is_prose(right)) or _is_beside_prose(left, right, shared)
        )
    return _is_prose(left) and _is_prose(right) and not _is_drawn_in_cells(rows, x, changes, shared)


def _is_beside_prose(left: list[Span], right: list[Span], shared: int) -> bool:
    return shared < min(len(left), len(right)) and (_is_prose(left) or _is_prose(right))


def _is_drawn_in_cells(rows: list[Row], x: float, changes: int, shared: int) -> bool:
    """Several lines at a time, and each time level with those on the other side."""
    spans = sorted((span for row in rows for span in row), key=lambda span: span.order)
    tops = [next(run).y for _, run in groupby(spans, key=lambda span: span.left < x)]
    return (
        2 < changes < 1.5 * shared
        and len(tops) % 2 == 0
        and all(abs(a - b) < 1 for a, b in zip(tops[::2], tops[1::2], strict=False))
    )


def _is_prose(lines: list[Span]) -> bool:
    """Its lines are long, and sentences run on from one into the next."""
    running = sum(
        len(above.text) >= LEAST_LINE and below.text[:1].isalpha() and not below.text[0].isupper()
        for above, below in pairwise(lines)
    )
    width = max(line.right - line.left for line in lines)
    full = sum(line.right - line.left > 0.7 * width and len(line.text) > 2 * LEAST_LINE for line in lines)
    return 3 * running >= len(lines) - 1 or full >= max(4, 0.7 * len(lines))
