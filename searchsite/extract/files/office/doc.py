"""What a reader sees of a .doc file. The structures are those of Microsoft's [MS-DOC].

All its text is one sequence of characters: the body, and after it the other *stories*, such as footnotes and headers.
"""

import re
import struct
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from html import escape
from itertools import accumulate, pairwise
from typing import NamedTuple

from searchsite.extract.files import check_length
from searchsite.extract.files.office.anydoc_html import Visible
from searchsite.extract.files.office.ole import hidden_shapes, number, records, stream, with_stream

# Where the file's header gives the place of each table.
STYLES, SECTIONS, HEADERS, CHARACTER_RUNS, PARAGRAPH_RUNS, SETTINGS, PIECES = (
    0xA2,
    0xCA,
    0xF2,
    0xFA,
    0x102,
    0x192,
    0x1A2,
)
FOOTNOTE_MARKS, COMMENT_MARKS, ENDNOTE_MARKS = 0xAA, 0xBA, 0x20A  # the table of their texts comes next
ANCHORS, DRAWINGS, TEXT_BOXES, HEADER_TEXT_BOXES = 0x1DA, 0x22A, 0x25A, 0x26A
STORIES = ("body", "footnotes", "headers", "macros", "comments", "endnotes", "text boxes", "header text boxes", "end")
# Properties.
DELETED, VANISHED, CHARACTER_STYLE, DATA_AT, HAS_FORM_DATA, TITLE_PAGE = 0x0800, 0x083C, 0x4A30, 0x6A03, 0x0806, 0x300A
SHORT_FORMS = {0x41: DELETED, 0x5C: VANISHED}
ENCRYPTED, SECOND_TABLE, NARROW, SHAPE_ID, DEFAULT_CHOICE = 0x100, 0x200, 2**30, 0xF00A, 25
BLANK = 0x1F  # an optional hyphen, which shows as nothing
FIELD_CODE = re.compile("\x13[^\x13-\x15]*(?:\x14([^\x13-\x15]*))?\x15")
CONTROLS = {0x07: "\n", 0x1E: "-", BLANK: ""}


class Run(NamedTuple):
    start: int  # among all characters
    end: int
    at: int  # in the stream
    width: int  # of a character, in bytes
    properties: dict[int, int]


def visible(body: bytes) -> Visible:
    """Hidden characters are overwritten. Those that end a paragraph, a cell or a field stay."""
    source = stream(body, "WordDocument")
    if number(source, 0x0A, 2) & ENCRYPTED:
        return Visible(body)
    file = WordFile(source, stream(body, "1Table" if number(source, 0x0A, 2) & SECOND_TABLE else "0Table"))
    even, first = bool(number(file.table(SETTINGS), 0, 1) & 1), file.has_a_title_page()
    headers = file.parts("headers", HEADERS)[6:]  # the first are the lines above footnotes
    margins = [part for n, part in enumerate(headers) if (even, True, even, True, first, first)[n % 6]]
    # A comment's own mark says nothing: older versions of Word hide every one.
    comments = zip(file.positions(COMMENT_MARKS, 30), file.parts("comments", COMMENT_MARKS + 8), strict=False)
    margins += (part for (mark, _), part in comments if not file.is_hidden(mark - 1))
    margins += file.text_boxes("header text boxes", HEADER_TEXT_BOXES)
    lines = [line for box in file.text_boxes("text boxes", TEXT_BOXES) for line in file.text(box).splitlines()]
    lines += file.choices(stream(body, "Data"))
    return Visible(
        body if file.blanked == source else with_stream(body, "WordDocument", bytes(file.blanked)),
        list(map(file.text, margins)),
        more_html="".join(f"<p>{escape(line)}</p>" for line in lines),
    )


class WordFile:
    def __init__(self, source: bytes, tables: bytes) -> None:
        self._source, self._tables, self.blanked = source, tables, bytearray(source)
        self._starts = dict(zip(STORIES, accumulate(struct.unpack_from("<8I", source, 0x4C), initial=0), strict=True))
        self._styles = self._read_styles()
        self._runs = list(self._read_runs())
        self._ends = [run.end for run in self._runs]
        for run in self._runs:
            if run.properties.get(VANISHED) or run.properties.get(DELETED):
                self._blank(range(run.start, run.end))
        for story, marks in (("footnotes", FOOTNOTE_MARKS), ("endnotes", ENDNOTE_MARKS)):
            for (mark, _), note in zip(self.positions(marks, 2), self.parts(story, marks + 8), strict=False):
                if self.is_hidden(mark):
                    self._blank(note)

    def table(self, field: int) -> bytes:
        start = number(self._source, field)
        return self._tables[start : start + number(self._source, field + 4)]

    def positions(self, field: int, size: int) -> list[tuple[int, bytes]]:
        return [(part.start, data) for part, data in _ranges(self.table(field), size)]

    def parts(self, story: str, field: int, size: int = 0) -> list[range]:
        start = self._starts[story]
        return [range(start + part.start, start + part.stop) for part, _ in _ranges(self.table(field), size)]

    def is_hidden(self, position: int) -> bool:
        runs = self._runs_in(range(position, position + 1))
        return any(run.properties.get(VANISHED) or run.properties.get(DELETED) for run in runs)

    def text(self, part: range) -> str:
        pieces = (
            (self.blanked[run.at : run.at + run.width * (run.end - run.start)], run) for run in self._runs_in(part)
        )
        text = "".join(raw.decode("cp1252" if run.width == 1 else "utf-16-le", "replace") for raw, run in pieces)
        while (shorter := FIELD_CODE.sub(r"\1", text)) != text:
            text = shorter
        return text.translate(CONTROLS)

    def has_a_title_page(self) -> bool:
        places = (number(section, 2) for _, section in self.positions(SECTIONS, 12))
        return any(_properties(self._source[at + 2 :][: number(self._source, at, 2)]).get(TITLE_PAGE) for at in places)

    def text_boxes(self, story: str, field: int) -> list[range]:
        """Those that show. The table also has the boxes that were deleted, and its last entry is none."""
        hidden = {number(anchor, 0) for mark, anchor in self.positions(ANCHORS, 26) if self.is_hidden(mark)}
        drawings, at = self.table(DRAWINGS), 0
        while drawing := next(records(drawings, at, len(drawings)), None):
            hidden |= {number(each.data, 0) for shape in hidden_shapes(drawing) for each in shape.children(SHAPE_ID)}
            at = drawing.end + 1  # a byte says which story the next one belongs to
        boxes = zip(self.parts(story, field, 22)[:-1], self.positions(field, 22), strict=False)
        return [part for part, (_, box) in boxes if not number(box, 8, 2) and number(box, 14) not in hidden]

    def choices(self, data: bytes) -> Iterator[str]:
        """The values of a form's lists. Those of its text fields are text already."""
        for run in self._runs:
            if (
                run.properties.get(HAS_FORM_DATA)
                and not run.properties.get(DELETED)
                and not self.is_hidden(run.start - 1)
            ):
                at = run.properties.get(DATA_AT, 0)
                yield _choice_in(data[at + number(data, at + 4, 2) : at + number(data, at)])

    def _blank(self, part: range) -> None:
        for run in self._runs_in(part):
            blank = BLANK.to_bytes(run.width, "little")
            for at in range(run.at, run.at + run.width * (run.end - run.start), run.width):
                if number(self._source, at, run.width) >= BLANK - 1:
                    self.blanked[at : at + run.width] = blank

    def _runs_in(self, part: range) -> Iterator[Run]:
        for run in self._runs[bisect_right(self._ends, part.start) : bisect_left(self._ends, part.stop) + 1]:
            start, end = max(run.start, part.start), min(run.end, part.stop)
            if start < end:
                yield run._replace(start=start, end=end, at=run.at + run.width * (start - run.start))

    def _read_runs(self) -> Iterator[Run]:
        """Each stretch of characters that has one formatting."""
        characters, paragraphs = self._formatting(CHARACTER_RUNS), self._formatting(PARAGRAPH_RUNS)
        edges = sorted({*characters, *paragraphs})
        own = list(accumulate((characters.get(edge) for edge in edges), _latest))
        around = list(accumulate((paragraphs.get(edge) for edge in edges), _latest))
        for piece, at, width, changes in self._pieces():
            check_length(piece.stop)
            end = min(at + width * len(piece), len(self._source))
            first = bisect_right(edges, at)
            for place, (start, stop) in enumerate(
                pairwise([at, *edges[first : bisect_left(edges, end)], end]), first - 1
            ):
                properties = _properties(own[place] or b"") | changes if edges else dict(changes)
                by_styles = self._hides(number(around[place] or b"", 0, 2) if edges else 0)
                by_styles ^= self._hides(properties.get(CHARACTER_STYLE, -1))
                properties[VANISHED] = _switched(properties.get(VANISHED), by_styles)
                properties[DELETED] = _switched(properties.get(DELETED), False)
                yield Run(
                    piece.start + (start - at) // width, piece.start + (stop - at) // width, start, width, properties
                )

    def _pieces(self) -> Iterator[tuple[range, int, int, dict[int, int]]]:
        """The characters of each, their place and width in the stream, and what a quick save has changed in them."""
        table, at, changes = self.table(PIECES), 0, []
        while table[at : at + 1] == b"\1":
            changes.append(_properties(table[at + 3 : (at := at + 3 + number(table, at + 1, 2))]))
        for piece, entry in _ranges(table[at + 5 :], 8):
            place, change = number(entry, 2), number(entry, 6, 2)
            own = changes[change >> 1] if change & 1 else {SHORT_FORMS.get(change >> 1 & 0x7F, 0): change >> 8}
            yield (piece, place % NARROW // 2, 1, own) if place & NARROW else (piece, place, 2, own)

    def _formatting(self, field: int) -> dict[int, bytes]:
        """By the place in the stream where each run starts: its properties, or for a paragraph its style."""
        runs = {}
        for _, entry in self.positions(field, 4):
            page = self._source[(start := number(entry, 0) % 2**22 * 512) : start + 512]
            for n in range(count := number(page, 511, 1)):
                at = 2 * number(page, 4 * count + 4 + n * (1 if field == CHARACTER_RUNS else 13), 1)
                at += field == PARAGRAPH_RUNS and at and not page[at]  # a long length has a zero in front
                runs[number(page, 4 * n)] = page[at + 1 :][: page[at] if field == CHARACTER_RUNS else 2] if at else b""
        return runs

    def _read_styles(self) -> list[tuple[int, int | None]]:
        """Each one's parent, and what it says about hiding."""
        table, styles = self.table(STYLES), []
        at = 2 + number(table, 0, 2)
        for _ in range(number(table, 2, 2)):
            style = table[at + 2 : (at := at + 2 + number(table, at, 2))]
            parent, kind = divmod(number(style, 2, 2), 16)
            inside = number(table, 4, 2)
            inside += 4 + 2 * number(style, inside, 2)  # its name
            if kind == 1:  # a paragraph's own properties come first
                inside += 2 + (length := number(style, inside, 2)) + length % 2
            formatting = style[inside + 2 :][: number(style, inside, 2)] if kind in (1, 2) else b""
            styles.append((parent if style else -1, _properties(formatting).get(VANISHED)))
        return styles

    def _hides(self, style: int, depth: int = 0) -> bool:
        if not 0 <= style < len(self._styles) or depth > 20:
            return False
        parent, setting = self._styles[style]
        return _switched(setting, self._hides(parent, depth + 1))


def _latest(before: bytes | None, value: bytes | None) -> bytes | None:
    return before if value is None else value


def _switched(setting: int | None, inherited: bool) -> bool:
    return {0: False, 1: True, 0x81: not inherited, None: inherited}.get(setting, inherited)


def _ranges(table: bytes, size: int) -> list[tuple[range, bytes]]:
    """Most tables are a row of positions, and then an entry of `size` bytes for each range between two."""
    count = max(0, len(table) - 4) // (4 + size)
    edges, entries = [number(table, 4 * n) for n in range(count + 1)], table[4 * count + 4 :]
    return [(range(*pair), entries[n * size : (n + 1) * size]) for n, pair in enumerate(pairwise(edges))]


def _properties(data: bytes) -> dict[int, int]:
    """The highest bits of each one's code give the size of its value."""
    found, at = {}, 0
    while at + 2 < len(data):
        code = number(data, at, 2)
        size = (1, 1, 2, 4, 2, 2, 1 + data[at + 2], 3)[code >> 13]
        found[code] = number(data, at + 2, size)
        at += 2 + size
    return found


def _choice_in(field: bytes) -> str:
    """Nothing for a field that is no list."""
    chosen, kind = divmod(number(field, 4, 1) & 0x7F, 4)
    if number(field, 0) != 0xFFFFFFFF or kind != 2:
        return ""
    at = _after_string(field, 10)  # its name
    chosen = number(field, at + 2, 2) if chosen == DEFAULT_CHOICE else chosen
    at += 4
    for _ in range(5):  # its format, help texts and macros, each with a zero after it
        at = _after_string(field, at) + 2
    at += 6
    for _ in range(chosen):
        at = _after_string(field, at)
    return field[at + 2 : _after_string(field, at)].decode("utf-16-le", "replace")


def _after_string(data: bytes, at: int) -> int:
    return at + 2 + 2 * number(data, at, 2)
