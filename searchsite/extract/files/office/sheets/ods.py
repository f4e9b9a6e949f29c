"""An .ods workbook, read as a stream. Each cell holds its text as it is shown."""

import re
from collections.abc import Iterator
from itertools import product

from searchsite.extract.files import check_length
from searchsite.extract.files.office.archive import Archive, Element, attribute, name_of
from searchsite.extract.files.office.odf import DRAW, TABLE, TEXT, View, text_of
from searchsite.extract.files.office.sheets import MAX_COLUMNS, MAX_ROWS, Sheet
from searchsite.extract.files.office.sheets.number_formats import NumberFormat, general

CELL, PARAGRAPH, VISIBILITY = f"{TABLE}table-cell", f"{TEXT}p", f"{TABLE}visibility"
ROWS, COLUMNS = f"{TABLE}number-rows-repeated", f"{TABLE}number-columns-repeated"
DOWN, ACROSS = f"{TABLE}number-rows-spanned", f"{TABLE}number-columns-spanned"
VALUES = ("string-value", "date-value", "time-value", "boolean-value", "value")
DAYS_IN = {"W": 7, "D": 1, "H": 1 / 24, "M": 1 / 1440, "S": 1 / 86_400}


def sheets_of(archive: Archive) -> Iterator[Sheet]:
    view, sheet, row, column = None, Sheet(), 0, 0
    for element in archive.stream("content.xml", "table", "table-row", "table-column", "shapes"):
        view = view or View(archive, element.getroottree().getroot())  # the styles have been read by now
        name = name_of(element)
        if name == "table-row":
            rows = range(row, min(row := row + int(element.get(ROWS, 1)), MAX_ROWS))
            _read_row(sheet, element, rows, view)
        elif name == "table-column":
            columns = range(column, min(column := column + int(element.get(COLUMNS, 1)), MAX_COLUMNS))
            sheet.hidden_columns.update(columns if _is_hidden(element) else ())
        elif name == "shapes":
            view.show(element)
            sheet.boxes.append(text_of(element))
        else:
            style, is_a_sheet = attribute(element, "style-name"), name_of(element.getparent()) == "spreadsheet"
            if is_a_sheet and view.inherited("table", style, "display") != "false":
                sheet.name = sheet.anchor = attribute(element, "name")
                sheet.margins = view.headers_and_footers([view.inherited("table", style, "master-page-name")])
                yield sheet
            if name_of(element.getparent()) != "frame":  # that one is a chart's data
                sheet, row, column = Sheet(), 0, 0


def _is_hidden(line: Element) -> bool:
    """A row that a filter hides has the visibility "filter"."""
    return bool(line.get(VISIBILITY) == "collapse" or line.getparent().get(f"{TABLE}display") == "false")


def _read_row(sheet: Sheet, element: Element, rows: range, view: View) -> None:
    """Rows and cells that are alike are written once. A cell that is covered by a merged one only takes its place."""
    column = 0
    for cell in element:
        columns = range(column, min(column := column + int(cell.get(COLUMNS, 1)), MAX_COLUMNS))
        if cell.tag != CELL:
            continue
        is_plain = len(cell) == 1 and cell[0].tag == PARAGRAPH and not len(cell[0]) and not cell[0].keys()
        text = cell[0].text if is_plain else _read_cell(sheet, cell, (rows.start, columns.start), view)
        if text and (text := text.strip()):
            check_length(len(text) * len(rows) * len(columns))
            for row, each in product(rows, columns):
                sheet.put(row, each, text)
        if cell.get(DOWN) or cell.get(ACROSS):
            down, across = int(cell.get(DOWN, 1)), int(cell.get(ACROSS, 1))
            sheet.merged.append((range(rows.start, rows.start + down), range(columns.start, columns.start + across)))
    if _is_hidden(element):
        sheet.hidden_rows.update(rows)


def _bare_value(cell: Element) -> str:
    """A script may write a value without the text that shows it."""
    value = next(filter(None, (attribute(cell, name) for name in VALUES)), "")
    if (kind := attribute(cell, "value-type")) == "time":
        days = sum(float(amount) * DAYS_IN[unit] for amount, unit in re.findall(r"(\d+(?:\.\d+)?)([WDHMS])", value))
        return NumberFormat("[h]:mm:ss").number(-days if value.startswith("-") else days)
    return f"{general(100 * float(value or 0))}%" if kind == "percentage" else value


def _read_cell(sheet: Sheet, cell: Element, place: tuple[int, int], view: View) -> str:
    if not len(cell):
        return _bare_value(cell) if len(cell.keys()) > 1 else ""
    view.show(cell)
    if comments := view.take_comments(cell):
        sheet.comments[place] = "\n".join(comments)
    if (link := cell.find(f"{TEXT}*//{TEXT}a")) is not None:
        sheet.links[place] = attribute(link, "href")
    if sheet.shows(place) and not _is_hidden(cell.getparent()):
        sheet.boxes += map(text_of, cell.iterchildren(f"{DRAW}*"))
    return "\n".join(map(text_of, cell.iterchildren(f"{TEXT}*")))
