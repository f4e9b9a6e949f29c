"""An .xlsx workbook, read as a stream."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from functools import lru_cache

from searchsite.extract.files.office.archive import TRUE, Archive, Element, attribute, name_of
from searchsite.extract.files.office.drawingml import text_of
from searchsite.extract.files.office.sheets import MAX_COLUMNS, MAX_ROWS, Area, Place, Sheet, excel
from searchsite.extract.files.office.sheets.number_formats import GENERAL, NumberFormat, number_format

REFERENCE = re.compile(r"\$?([A-Za-z]*)\$?(\d*)")
ESCAPED = re.compile("_x((?![dD][89a-fA-F])[0-9a-fA-F]{4})_")
DIGITS = "0123456789"


def sheets_of(archive: Archive) -> Iterator[Sheet]:
    main = archive.main_part()
    book, relations = archive.mended(main), archive.relations(main)
    cells = Cells(archive, main, is_1904=attribute(book.find("{*}workbookPr"), "date1904") in TRUE)
    names = book.iterfind("{*}definedNames/*[@name='_xlnm._FilterDatabase']")
    filters = {name.get("localSheetId"): (name.text or "").rpartition("!")[2] for name in names}
    for number, entry in enumerate(book.iterfind("{*}sheets/{*}sheet")):
        if entry.get("state", "visible") == "visible" and (relation := relations.get(attribute(entry, "id"))):
            sheet, part = excel.named(entry.get("name", "")), relation.target
            _read(sheet, archive, part, cells, filters.get(str(number), ""))
            _add_related(sheet, archive, part)
            yield sheet


class Cells:
    """What the sheets share: texts and number formats."""

    def __init__(self, archive: Archive, main: str, *, is_1904: bool) -> None:
        parts = [
            part for part in archive.related(main, "sharedStrings") or ["xl/sharedStrings.xml"] if part in archive.names
        ]
        self._strings = [_string(each) for part in parts for each in archive.stream(part, "si")]
        styles = archive.xml(next(iter(archive.related(main, "styles")), "xl/styles.xml"))
        codes = {int(each.get("numFmtId", 0)): each.get("formatCode", "") for each in styles.iterfind("{*}numFmts/*")}
        ids = (int(style.get("numFmtId", 0)) for style in styles.iterfind("{*}cellXfs/*"))
        self._formats = {str(n): number_format(each, codes, is_1904) for n, each in enumerate(ids)}

    def text(self, cell: Element) -> str:
        kind, shown = cell.get("t", "n"), self._formats.get(cell.get("s", "0"), GENERAL)
        for child in cell:
            if child.tag.endswith("}is"):
                return shown.text(_string(child))
            if child.tag.endswith("}v") and (value := child.text):
                return self._value(kind, value, shown)
        return ""

    def _value(self, kind: str, value: str, shown: NumberFormat) -> str:
        if kind == "s":
            return shown.text(self._strings[int(value)])
        if kind == "b":
            return shown.text("TRUE" if value in TRUE else "FALSE")
        with suppress(ValueError):  # some programs give a text no type
            if kind == "n":
                return shown.number(float(value))
            if kind == "d":
                return shown.date(datetime.fromisoformat(value))
        return shown.text(_unescaped(value))


def _string(element: Element) -> str:
    is_plain = len(element) == 1 and not len(element[0])
    return _unescaped(element[0].text or "" if is_plain else text_of(element))


def _unescaped(text: str) -> str:
    return ESCAPED.sub(lambda code: chr(int(code[1], 16)), text) if "_x" in text else text


def _read(sheet: Sheet, archive: Archive, part: str, cells: Cells, filter_area: str) -> None:
    row, is_filtered, relations = -1, False, archive.relations(part)
    for element in archive.stream(
        part, "row", "col", "sheetPr", "autoFilter", "mergeCell", "hyperlink", "headerFooter"
    ):
        match name_of(element):
            case "row" if name_of(element.getparent()) == "sheetData":
                row, column = int(element.get("r", row + 2)) - 1, -1
                if _is_hidden(element, "ht"):
                    sheet.hidden_rows.add(row)
                for cell in element.iterchildren("{*}c"):
                    column = _column(name.rstrip(DIGITS)) if (name := cell.get("r")) else column + 1
                    sheet.put(row, column, cells.text(cell))
            case "col" if _is_hidden(element, "width"):
                sheet.hidden_columns.update(
                    range(int(element.get("min", 1)) - 1, int(element.get("max", 0)))[:MAX_COLUMNS]
                )
            case "sheetPr":
                is_filtered = element.get("filterMode") in TRUE
            case "autoFilter" if name_of(element.getparent()) == "worksheet":
                filter_area, is_filtered = element.get("ref", ""), is_filtered or _has_conditions(element)
            case "mergeCell":
                sheet.merged.append(_area(element.get("ref", "")))
            case "hyperlink" if link := relations.get(attribute(element, "id")):
                fragment = f"#{element.get('location')}" if element.get("location") else ""
                sheet.links[_place(element.get("ref", ""))] = link.target + fragment
            case "headerFooter":
                switches = {"eve": element.get("differentOddEven"), "fir": element.get("differentFirst")}
                shown = (each for each in element if switches.get(name_of(each)[:3], "1") in TRUE)
                sheet.margins += (excel.header_text(_unescaped(each.text or "")) for each in shown)
    if is_filtered and filter_area:
        sheet.filtered.append(_area(filter_area)[0][1:])


def _add_related(sheet: Sheet, archive: Archive, part: str) -> None:
    sheet.boxes += excel.shapes_on(archive, part)
    for table in map(archive.xml, archive.related(part, "table")):
        sheet.filtered += (
            _area(each.get("ref", ""))[0][1:] for each in table.iter("{*}autoFilter") if _has_conditions(each)
        )
    for kind, tag in (("comments", "comment"), ("threadedComment", "threadedComment")):
        # A thread is there a second time, as a note for older programs, with a notice in front.
        found: dict[Place, str] = defaultdict(str)
        for comment in (each for name in archive.related(part, kind) for each in archive.xml(name).iter(f"{{*}}{tag}")):
            found[_place(comment.get("ref", ""))] += f"{_unescaped(text_of(comment))}\n"
        sheet.comments |= found


def _is_hidden(element: Element, size: str) -> bool:
    return element.get("hidden") in TRUE or float(element.get(size) or 1) == 0


def _has_conditions(auto_filter: Element) -> bool:
    return auto_filter.find("{*}filterColumn/*") is not None


@lru_cache(maxsize=MAX_COLUMNS)
def _column(letters: str) -> int:
    return sum(26**place * (ord(letter) - ord("A") + 1) for place, letter in enumerate(reversed(letters.upper()))) - 1


def _place(reference: str) -> Place:
    rows, columns = _area(reference)
    return rows.start, columns.start


def _area(reference: str) -> Area:
    """B2, A1:C9, or whole columns: A:C."""
    corners = [REFERENCE.findall(corner)[0] for corner in reference.split(":")]
    (left, top), (right, bottom) = corners[0], corners[-1]
    return range(int(top or 1) - 1, int(bottom or MAX_ROWS)), range(_column(left or "A"), _column(right or "XFD") + 1)
