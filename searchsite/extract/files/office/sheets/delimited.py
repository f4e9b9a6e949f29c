"""CSV, with commas, semicolons, tabs or bars."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from io import StringIO
from itertools import islice

from searchsite.extract.files import MAX_CHARACTERS
from searchsite.extract.files.office.sheets import Sheet

DECLARED = re.compile(r"sep=([^\w\r\n\"])\r?\n")  # a first line that Excel obeys, and does not show
SAMPLE_ROWS, SAMPLE_LENGTH = 20, 100_000


def sheet_of(text: str) -> Sheet:
    csv.field_size_limit(MAX_CHARACTERS)
    if declared := DECLARED.match(text):
        text, delimiter = text[declared.end() :], declared[1]
    else:
        delimiter = max("\t;,|", key=lambda each: _regularity(text[:SAMPLE_LENGTH], each))
    sheet = Sheet()
    for row, cells in enumerate(_rows(text, delimiter)):
        for column, cell in enumerate(cells):
            sheet.put(row, column, cell)
    return sheet


def _rows(text: str, delimiter: str) -> Iterator[list[str]]:
    return csv.reader(StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)


def _regularity(text: str, delimiter: str) -> int:
    """How many of the first rows it cuts into the same number of cells. A comma loses a tie: prices have them too."""
    widths = Counter(len(row) for row in islice(_rows(text, delimiter), SAMPLE_ROWS) if len(row) > 1)
    return max(widths.values(), default=0)
