"""An .xlsb workbook: the parts of an .xlsx, as the binary records of Microsoft's [MS-XLSB]."""

import struct
from collections.abc import Iterator
from itertools import compress, islice

from searchsite.extract.files.office.archive import Archive
from searchsite.extract.files.office.ole import number
from searchsite.extract.files.office.sheets import MAX_COLUMNS, Area, Sheet, excel
from searchsite.extract.files.office.sheets.number_formats import GENERAL, NumberFormat, number_format

ROW, SHARED_STRING, FORMAT, STYLE, COLUMNS, SETTINGS, SHEET, FILTER, CONDITION = 0, 19, 44, 47, 60, 153, 156, 161, 163
MERGED, HEADERS, LINK, CELL_STYLES, COMMENT, COMMENT_TEXT = 176, 479, 494, 617, 635, 637
SHORT_NUMBER, SHARED, RICH_TEXT, ERRORS, BOOLEANS, NUMBERS, TEXTS = 2, 7, 62, (3, 11), (4, 10), (5, 9), (6, 8)
CELLS = frozenset((SHORT_NUMBER, SHARED, RICH_TEXT, *ERRORS, *BOOLEANS, *NUMBERS, *TEXTS))


def sheets_of(archive: Archive) -> Iterator[Sheet]:
    main = archive.main_part()
    book, relations = list(_records(archive, [main])), archive.relations(main)
    shared = _records(archive, archive.related(main, "sharedStrings"))
    strings = [next(_strings(data, 1)) for kind, data in shared if kind == SHARED_STRING]
    formats = _formats(archive, main, is_1904=any(data[0] & 1 for kind, data in book if kind == SETTINGS))
    for kind, data in book:
        if kind == SHEET and not number(data, 0):
            key, name = islice(_strings(data, 8), 2)
            sheet = excel.named(name)
            _read(sheet, archive, relations[key].target, strings, formats)
            yield sheet


def _formats(archive: Archive, main: str, *, is_1904: bool) -> dict[int, NumberFormat]:
    codes: dict[int, str] = {}
    ids: list[int] = []
    for kind, data in _records(archive, archive.related(main, "styles")):
        if kind == FORMAT:
            codes[number(data, 0, 2)] = next(_strings(data, 2))
        elif kind == CELL_STYLES:  # those before are the named styles
            ids = []
        elif kind == STYLE:
            ids.append(number(data, 2, 2))
    return {n: number_format(each, codes, is_1904) for n, each in enumerate(ids)}


def _read(sheet: Sheet, archive: Archive, part: str, strings: list[str], formats: dict[int, NumberFormat]) -> None:
    row, filtered, commented, relations = 0, range(0), (0, 0), archive.relations(part)
    for kind, data in _records(archive, [part, *archive.related(part, "table", "comments")]):
        if kind in CELLS:
            sheet.put(row, number(data, 0), _text(kind, data[8:], strings, formats.get(number(data, 4, 3), GENERAL)))
        elif kind == ROW:
            row = number(data, 0)
            sheet.hidden_rows.update([row] * bool(data[11] & 0x10))
        elif kind == COLUMNS and data[16] & 1:
            sheet.hidden_columns.update(range(number(data, 0), number(data, 4) + 1)[:MAX_COLUMNS])
        elif kind == FILTER:
            filtered = _area(data)[0][1:]
        elif kind == CONDITION:
            sheet.filtered.append(filtered)
        elif kind == MERGED:
            sheet.merged.append(_area(data))
        elif kind == LINK and (link := relations.get(next(_strings(data, 16)))):
            sheet.links[number(data, 0), number(data, 8)] = link.target
        elif kind == HEADERS:
            shown = (1, 1, data[0] & 1, data[0] & 1, data[0] & 2, data[0] & 2)  # odd, even and first pages
            sheet.margins += map(excel.header_text, compress(_strings(data, 2), shown))
        elif kind == COMMENT:
            commented = number(data, 4), number(data, 12)
        elif kind == COMMENT_TEXT:
            sheet.comments[commented] = next(_strings(data, 1))
    sheet.boxes += excel.shapes_on(archive, part)


def _text(kind: int, value: bytes, strings: list[str], shown: NumberFormat) -> str:
    if kind == SHORT_NUMBER:  # its lowest bits say whether it is whole, and whether it is in hundredths
        packed = struct.unpack_from("<i", value)[0]
        amount = packed >> 2 if packed & 2 else struct.unpack("<d", struct.pack("<ii", 0, packed & ~3))[0]
        return shown.number(amount / (100 if packed & 1 else 1))
    if kind in NUMBERS:
        return shown.number(struct.unpack_from("<d", value)[0])
    if kind in ERRORS:
        return excel.ERRORS.get(value[0], "")
    if kind in BOOLEANS:
        return shown.text("TRUE" if value[0] else "FALSE")
    return shown.text(strings[number(value, 0)] if kind == SHARED else next(_strings(value, kind == RICH_TEXT)))


def _records(archive: Archive, parts: list[str]) -> Iterator[tuple[int, bytes]]:
    """A record's type and its length each have seven bits in a byte, and the eighth says that more follow."""
    for source in map(archive.read, parts):
        at = 0
        while at < len(source):
            head = [0, 0]
            for place in (0, 1):
                for shift in (0, 7, 14, 21):
                    head[place] |= (source[at] & 0x7F) << shift
                    at += 1
                    if source[at - 1] < 0x80:
                        break
            yield head[0], source[at : (at := at + head[1])]


def _strings(data: bytes, at: int) -> Iterator[str]:
    """One after another, and then empty ones."""
    while True:
        length = 0 if number(data, at) == 0xFFFFFFFF else number(data, at)
        yield data[at + 4 : (at := at + 4 + 2 * length)].decode("utf-16-le", "replace")


def _area(data: bytes) -> Area:
    top, bottom, left, right = struct.unpack_from("<4I", data)
    return range(top, bottom + 1), range(left, right + 1)
