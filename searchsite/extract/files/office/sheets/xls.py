"""An .xls workbook. xlrd reads its cells; what that skips comes from the records of Microsoft's [MS-XLS]."""

import struct
from collections.abc import Iterator
from contextlib import suppress
from io import StringIO
from typing import Any

import xlrd

from searchsite.extract.files import checkbox, damaged, locked
from searchsite.extract.files.office.ole import Record, hidden_shapes, number, stream
from searchsite.extract.files.office.sheets import Sheet, excel
from searchsite.extract.files.office.sheets.number_formats import GENERAL, NumberFormat, number_format

BEGIN, END, PASSWORD, SHEET, CONTINUED, HEADER, FOOTER = 0x0809, 0x0A, 0x2F, 0x85, 0x3C, 0x14, 0x15
FILTER_IS_ON, DRAWING, OBJECT, OBJECT_TEXT, CHART_TEXT = 0x9B, 0xEC, 0x5D, 0x01B6, 0x100D
SHARED_STRINGS, SHARED_STRING = 0xFC, 0xFD
CHECK_BOX, RADIO_BUTTON, COMMENT, STATES = 0x0B, 0x0C, 0x19, (0x0A, 0x12)
XLRD_FAULTS = (xlrd.XLRDError, xlrd.formula.FormulaError, AttributeError, TypeError)

Records = list[tuple[int, bytes]]  # each one's type and content


def sheets_of(body: bytes) -> Iterator[Sheet]:
    source = stream(body, "Workbook", "Book")
    common = list(_records(source, 0))
    if any(kind == PASSWORD for kind, _ in common):
        raise locked()
    sheets = [list(_records(source, number(data, 0))) for kind, data in common if kind == SHEET and data[5] == 0]
    source = _with_strings_counted(source, common, sheets)
    try:
        book = xlrd.open_workbook(file_contents=source, logfile=StringIO(), formatting_info=True, ragged_rows=True)
    except XLRD_FAULTS:
        raise damaged() from None
    codes = {each.format_key: each.format_str for each in book.format_list}
    formats = {n: number_format(style.format_key, codes, bool(book.datemode)) for n, style in enumerate(book.xf_list)}
    for read, records in zip(book.sheets(), sheets, strict=False):
        if not read.visibility:
            sheet = _sheet_of(read, formats)
            if any(kind == FILTER_IS_ON for kind, _ in records):
                sheet.filtered += _filtered_rows(book, read)
            if book.biff_version >= 80:  # Excel 95 writes its strings otherwise
                edges = (_string(data, 2) for kind, data in records if kind in (HEADER, FOOTER))
                sheet.margins += map(excel.header_text, edges)
                sheet.boxes += _shapes(records)
            yield sheet


def _with_strings_counted(source: bytes, common: Records, sheets: list[Records]) -> bytes:
    """Some programs declare more shared strings than they write. Excel does not mind, but xlrd does."""
    used = max((number(data, 6) + 1 for sheet in sheets for kind, data in sheet if kind == SHARED_STRING), default=0)
    at = 0
    for kind, data in common:
        if kind == SHARED_STRINGS:
            return source[: at + 8] + struct.pack("<I", min(used, number(data, 4))) + source[at + 12 :]
        at += 4 + len(data)
    return source


def _sheet_of(read: Any, formats: dict[int, NumberFormat]) -> Sheet:
    sheet = excel.named(read.name)
    for row in range(read.nrows):
        for column, cell in enumerate(read.row(row)):
            sheet.put(row, column, _text(cell.ctype, cell.value, formats.get(cell.xf_index, GENERAL)))
    sheet.hidden_rows = {row for row, about in read.rowinfo_map.items() if about.hidden}
    sheet.hidden_columns = {column for column, about in read.colinfo_map.items() if about.hidden or not about.width}
    sheet.merged = [(range(top, bottom), range(left, right)) for top, bottom, left, right in read.merged_cells]
    sheet.comments = {place: note.text for place, note in read.cell_note_map.items()}
    sheet.links = {(link.frowx, link.fcolx): link.url_or_path for link in read.hyperlink_list if link.type == "url"}
    return sheet


def _text(kind: int, value: Any, shown: NumberFormat) -> str:
    if kind in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE):
        return shown.number(value)
    if kind == xlrd.XL_CELL_BOOLEAN:
        value = "TRUE" if value else "FALSE"
    return excel.ERRORS.get(value, "") if kind == xlrd.XL_CELL_ERROR else value and shown.text(value)


def _filtered_rows(book: Any, read: Any) -> Iterator[range]:
    for name in book.name_map.get("_filterdatabase", ()):
        with suppress(xlrd.XLRDError):  # its cells were deleted
            sheet, top, bottom, *_ = name.area2d(clipped=False)
            yield range(top + 1, bottom if sheet is read else 0)


def _shapes(records: Records) -> Iterator[str]:
    """A sheet's drawing is cut into records. After each shape's stand that shape's object and its text."""
    drawing, texts = bytearray(), []
    shape_at, role, mark, left, continued = 0, 0, "", 0, 0
    for kind, data in records:
        if kind == DRAWING or (kind == CONTINUED and continued == DRAWING):
            drawing += data
        elif kind == OBJECT:
            shape_at, role = len(drawing), number(data, 4, 2)
            mark = checkbox(_is_checked(data)) if role in (CHECK_BOX, RADIO_BUTTON) else ""
        elif kind == OBJECT_TEXT:
            left = 0 if role == COMMENT else number(data, 10, 2)
            texts.append((shape_at, [mark]))
        elif kind == CONTINUED and left > 0:
            texts[-1][1].append(part := _string(data, 0)[:left])
            left -= len(part)
        elif kind == CHART_TEXT:
            texts.append((shape_at, [_string(data, 3)]))
        continued = continued if kind == CONTINUED else kind
    hidden = list(hidden_shapes(Record(bytes(drawing), 0, 0, True, 0, len(drawing))))
    return ("".join(parts) for at, parts in texts if not any(shape.start < at <= shape.end for shape in hidden))


def _is_checked(control: bytes) -> bool:
    """Excel has the state in the second of two fields, and LibreOffice writes only the first."""
    at, state = 0, 0
    while at < len(control):
        state = number(control, at + 4, 2) if number(control, at, 2) in STATES else state
        at += 4 + number(control, at + 2, 2)
    return state == 1


def _string(data: bytes, flags_at: int) -> str:
    return data[flags_at + 1 :].decode("utf-16-le" if number(data, flags_at, 1) & 1 else "latin-1", "replace")


def _records(source: bytes, at: int) -> Iterator[tuple[int, bytes]]:
    """Those of the sheet that starts here, with those of the charts on it."""
    depth = 0
    while at + 4 <= len(source):
        kind, length = struct.unpack_from("<HH", source, at)
        yield kind, source[at + 4 : (at := at + 4 + length)]
        if not (depth := depth + (kind == BEGIN) - (kind == END)):
            return
