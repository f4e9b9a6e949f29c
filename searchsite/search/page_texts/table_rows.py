"""The rows of a page's tables, which make sense alone only with their columns' names."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from searchsite.text.documents import HEADINGS, Block, layout
from searchsite.text.documents.layout import Box
from searchsite.text.documents.markdown import grid_of

LONGEST_NAME = 60  # of a column
BETWEEN_CELLS = " · "


class Cell(NamedTuple):
    column: str  # its name; empty if the table has no header
    places: range  # of its blocks


class Row(NamedTuple):
    places: range
    cells: tuple[Cell, ...]  # none in a header. One that spans rows is in each of them.
    is_property: bool = False  # its table describes one thing, with a name and a value in each row

    def text(self, blocks: Sequence[Block]) -> str:
        texts = [cell_text(cell, blocks) for cell in self.cells]
        return ": ".join([texts[0].rstrip(": "), *texts[1:]]) if self.is_property else BETWEEN_CELLS.join(texts)


def cell_text(cell: Cell, blocks: Sequence[Block]) -> str:
    return named(cell.column, _text_of(cell.places, blocks))


def named(column: str, text: str) -> str:
    return f"{column}: {text}" if column else text


def rows_by_place(blocks: Sequence[Block], boxes: str) -> dict[int, Row]:
    """`boxes` is the blocks' layout. Of tables within tables, the innermost counts."""
    every = layout.parse(boxes, len(blocks)).descendants()
    tables = (box for box in every if box.is_a_data_table(lambda place: blocks[place].kind in HEADINGS))
    rows = (row for table in tables for row in _rows_of(table, blocks))
    return {place: row for row in rows for place in row.places}


def _rows_of(table: Box, blocks: Sequence[Block]) -> Iterator[Row]:
    parts = table.parts()
    head = [row for part in parts if part.name == "thead" for row in part.parts()]
    rows = [*head, *(part for part in parts if part.name == "tr")]
    columns: dict[int, list[str]] = {}
    is_in_header = False
    for number, (row, line) in enumerate(zip(rows, grid_of(rows), strict=True)):
        if not (places := _places_of(row)):
            continue
        cells = {_places_of(cell): column for column, (cell, _) in reversed(list(enumerate(line)))}
        was_in_header = is_in_header
        is_in_header = number < len(head) or (not head and all(cell.name == "th" for cell, _ in line))
        if is_in_header:
            if len(cells) > 1:  # one cell across the table is its title
                columns = columns if was_in_header else {}
                for column, (cell, _) in enumerate(line):
                    columns.setdefault(column, []).append(_text_of(_places_of(cell), blocks))
            yield Row(places, ())
            continue
        filled = sorted((column, own) for own, column in cells.items() if own)
        is_property = not columns and len(filled) == 2 and line[0][0].name == "th"
        yield Row(places, tuple(Cell(_name_of(columns.get(column, [])), own) for column, own in filled), is_property)


def _name_of(headers: list[str]) -> str:
    return " ".join(dict.fromkeys(filter(None, headers)))[:LONGEST_NAME].rstrip(": ")


def _places_of(box: Box) -> range:
    places = list(box.indexes())
    return range(places[0], places[-1] + 1) if places else range(0)


def _text_of(places: range, blocks: Sequence[Block]) -> str:
    return " ".join(word for place in places for word in blocks[place].text.split())
