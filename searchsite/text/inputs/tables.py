"""Lists and tables, typed or saved by a spreadsheet."""

import csv
import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

from searchsite.errors import InputError

DELIMITERS = "\t,;"
MOST_ROWS_ABOVE_TITLES = 6
NO_CONTENT = re.compile(r"\"?sep=.\"?|```\w*", re.IGNORECASE)  # a hint for Excel, or the fence around pasted text
COMMENT_LINE = re.compile(r"#.*")


class Row(NamedTuple):
    line: int  # where it starts
    cells: list[str]
    text: str  # as it stands in the file

    @property
    def filled(self) -> list[str]:
        return [cell.strip() for cell in self.cells if cell.strip()]

    def cell(self, column: int) -> str:
        return "".join(self.cells[column : column + 1]).strip()


class Column(NamedTuple):
    titles: Row
    number: int
    rows: list[Row]  # those below the titles


class LineError(InputError):
    def __init__(self, name: str, line: int, fault: str) -> None:
        super().__init__(f"{name}, line {line}: {fault}")
        self.line = line


def rows_of(
    text: str, name: str, delimiter: str, *, comment: re.Pattern[str] = COMMENT_LINE, quoted: bool = True
) -> Iterator[Row]:
    """Without comments and empty rows. A cell in quotes may have line breaks, unless `quoted` is off."""
    lines = text.splitlines()
    start = 0  # of the row that is being read

    def fed() -> Iterator[str]:
        for number, line in enumerate(lines):
            is_skipped = number == start and (comment.fullmatch(line.strip(" ")) or NO_CONTENT.fullmatch(line.strip()))
            yield "\n" if is_skipped else line + "\n"
        if start < len(lines):
            raise LineError(name, start + 1, "a quotation mark is never closed")

    reader = csv.reader(fed(), delimiter=delimiter, skipinitialspace=True, quotechar='"' if quoted else None)
    try:
        for cells in reader:
            if "".join(cells).strip():
                yield Row(start + 1, cells, "\n".join(lines[start : reader.line_num]))
            start = reader.line_num
    except csv.Error:
        raise LineError(name, start + 1, f"a cell may have {csv.field_size_limit():,} characters") from None


def titled_column(text: str, name: str, title: re.Pattern[str], is_heading: Callable[[Row], bool]) -> Column | None:
    """The column with such a title, if the text is a table that has one. Only headings may stand above the titles."""
    found = []
    for delimiter in DELIMITERS:
        try:
            for row in islice(rows := rows_of(text, name, delimiter), MOST_ROWS_ABOVE_TITLES):
                if numbers := [number for number, cell in enumerate(row.cells) if title.fullmatch(cell.strip())]:
                    found.append((row, numbers[0], rows))
                if numbers or not is_heading(row):
                    break
        except LineError:  # with another delimiter, the quotes may pair up
            continue
    if not found:
        return None
    titles, number, rows = max(found, key=lambda each: len(each[0].cells))
    below = list(rows)
    return Column(titles, number, below) if below else None
