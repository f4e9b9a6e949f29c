"""Spreadsheets. Each format's reader fills in sheets, and here they become a document's blocks.

HTML is no step on that way, as it is for other files: its tree would take several times the memory of the cells.
"""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from searchsite.extract import UnreadableError
from searchsite.extract.files import LEFT_BY_A_PROGRAM, check_length
from searchsite.reasons import Reason
from searchsite.text.analysis.tokens import clean
from searchsite.text.documents import MAX_LINK_TEXT_LENGTH, Block, Document, Mention, as_block, layout

MAX_ROWS, MAX_COLUMNS = 2**20, 2**14  # Excel's own
MAX_CELLS = 5_000_000  # with the empty ones between them
LONGEST_COLUMN_NAME = 64
NUMBER = re.compile(r"[\W\d]*\d[\W\d]*")

Place = tuple[int, int]  # a row and a column, from 0
Area = tuple[range, range]


@dataclass
class Sheet:
    name: str = ""
    anchor: str = ""
    rows: dict[int, dict[int, str]] = field(default_factory=dict)
    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: set[int] = field(default_factory=set)
    filtered: list[range] = field(default_factory=list)  # rows that may be hidden only because a filter is on
    merged: list[Area] = field(default_factory=list)
    links: dict[Place, str] = field(default_factory=dict)
    comments: dict[Place, str] = field(default_factory=dict)
    boxes: list[str] = field(default_factory=list)  # the texts of its shapes
    margins: list[str] = field(default_factory=list)
    characters: int = 0

    def put(self, row: int, column: int, text: str) -> None:
        if text := "\n".join(map(clean, text.splitlines())).strip() if "\n" in text else clean(text):
            self.rows.setdefault(row, {})[column] = text
            self.characters += len(text)
            check_length(self.characters)

    def shows(self, place: Place) -> bool:
        return place[0] not in self.hidden_rows and place[1] not in self.hidden_columns


def document_of(sheets: Iterable[Sheet]) -> tuple[Document, list[str]]:
    """And the sheets' headers, footers and comments."""
    writer, filled, margins, characters = Writer(), [], [], 0
    for sheet in sheets:
        check_length(characters := characters + sheet.characters)
        _remove_hidden_cells(sheet)
        filled += [sheet] if sheet.rows or any(sheet.boxes) else []
        margins += [*sheet.margins, *(text for place, text in sheet.comments.items() if sheet.shows(place))]
    if len(filled) == 1 and LEFT_BY_A_PROGRAM.search(filled[0].name[:500]):  # "Sheet1"
        filled[0].name = ""
    for sheet in filled:
        writer.add(sheet)
    return Document(blocks=writer.blocks, layout=" ".join(writer.tokens), links=writer.links), margins


def _remove_hidden_cells(sheet: Sheet) -> None:
    """Merged cells show the first one's text, as long as any of them shows."""
    for rows in sheet.filtered:
        sheet.hidden_rows = {row for row in sheet.hidden_rows if row not in rows}
    filled, merged = sorted(sheet.rows), []
    for rows, columns in sheet.merged:
        text = sheet.rows.get(rows.start, {}).get(columns.start)
        for row in filled[_within(filled, rows)]:
            sheet.rows[row] = {column: own for column, own in sheet.rows[row].items() if column not in columns}
        top = next((row for row in rows if row not in sheet.hidden_rows), None)
        left = next((column for column in columns if column not in sheet.hidden_columns), None)
        if text and top is not None and left is not None:
            sheet.rows.setdefault(top, {})[left] = text
            merged.append((range(top, rows.stop), range(left, columns.stop)))
    for cells in sheet.rows.values():
        for column in [column for column in cells if column in sheet.hidden_columns]:
            del cells[column]
    sheet.rows = {row: cells for row, cells in sorted(sheet.rows.items()) if cells and row not in sheet.hidden_rows}
    sheet.merged = merged


def _within(numbers: list[int], wanted: range) -> slice:
    return slice(bisect_left(numbers, wanted.start), bisect_left(numbers, wanted.stop))


class Writer:
    def __init__(self) -> None:
        self.blocks: list[Block] = []
        self.tokens: list[str] = []  # of their layout
        self.links: dict[str, list[Mention]] = defaultdict(list)
        self._cells = 0

    def add(self, sheet: Sheet) -> None:
        boxes = [Block("text", text) for box in sheet.boxes for text in map(clean, box.splitlines()) if text]
        if name := clean(sheet.name):
            self.blocks.append(Block("h2", name, sheet.anchor))
            self.tokens.append("1")
        if sheet.rows:
            self.tokens += (layout.opening("table"), *self._rows(sheet), layout.CLOSE)
        self.blocks += boxes
        self.tokens += ["1"] * len(boxes)

    def _rows(self, sheet: Sheet) -> Iterator[str]:
        """Rows and columns that are empty are left out."""
        rows, columns = list(sheet.rows), sorted(set().union(*sheet.rows.values()))
        self._cells += len(rows) * len(columns)
        if self._cells > MAX_CELLS:
            raise UnreadableError(f"too large: it has more than {MAX_CELLS:,} cells", Reason.TOO_LARGE)
        spans, covered, header = {}, set(), _header_of(sheet)
        for area in sheet.merged:
            down, across = rows[_within(rows, area[0])], columns[_within(columns, area[1])]
            covered |= {(row, column) for row in down for column in across}
            spans[area[0].start, area[1].start] = f",colspan={len(across)},rowspan={len(down)}"
        for row, cells in sheet.rows.items():
            tag, tokens = "th" if row == header else "td", []
            for column in columns:
                if text := cells.get(column):
                    if href := sheet.links.get((row, column)):
                        self.links[href].append(Mention("", text[:MAX_LINK_TEXT_LENGTH], len(self.blocks)))
                    self.blocks.append(as_block(("cell", text, "", True)))
                    tokens.append(f"{tag}{spans.get((row, column), '')}( 1 )")
                elif (row, column) not in covered:
                    tokens.append(f"{tag}( )")
            yield f"tr( {' '.join(tokens)} )"


def _header_of(sheet: Sheet) -> int | None:
    """No format marks the row that names the columns. It is the first with several cells, if those look like names."""
    rows = ((row, cells) for row, cells in sheet.rows.items() if len(cells) > 1)
    (row, cells), below = next(rows, (None, {})), next(rows, None)
    are_names = all(len(text) <= LONGEST_COLUMN_NAME and not NUMBER.fullmatch(text) for text in cells.values())
    return row if below and are_names and len(below[1].keys() - cells.keys()) <= 1 else None
