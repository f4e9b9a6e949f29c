"""CSV that is safe to open in a spreadsheet."""

import csv
import io
from collections.abc import Iterable, Iterator

FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def csv_lines(rows: Iterable[Iterable[object]]) -> Iterator[str]:
    for row in rows:
        line = io.StringIO()
        # Quoted throughout, so that a spreadsheet that splits at semicolons finds no cell inside a cell.
        csv.writer(line, quoting=csv.QUOTE_ALL).writerow(map(_as_text, row))
        yield line.getvalue()


def _as_text(cell: object) -> object:
    if isinstance(cell, str) and (cell.lstrip().startswith(FORMULA_STARTS) or cell.startswith(("\t", "\r"))):
        return "'" + cell
    return cell
