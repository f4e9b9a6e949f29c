"""A stored page, or a stretch of it, as GitHub's Markdown. All markup comes from here; the page's text is escaped."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise

from searchsite.text.documents import HEADINGS, Block
from searchsite.text.documents.layout import Box

# No more than needed, since a model reads the escapes too: max_wal_size and a < b stay as they are.
INLINE_MARKUP = re.compile(r"[\\`*\[~]|<(?! )|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])")
LINE_MARKUP = re.compile(r"^(?:[0-9]+(?=[.)](?:\s|$))|(?=[#>+=|:-]))")
WIDEST_SPAN = 40  # columns
LONGEST_REPEATED_CELL = 100  # characters


def escaped(text: str) -> str:
    """Text as one paragraph."""
    return _as_paragraph(_escaped_inline(text))


def escaped_line(text: str) -> str:
    """Text for a heading, or for the middle of a line."""
    return re.sub(r"(?<![^ ])(?=#+$)", r"\\", _escaped_inline(" ".join(text.split())))


def _escaped_inline(text: str) -> str:
    return INLINE_MARKUP.sub(r"\\\g<0>", text)


def _as_paragraph(text: str) -> str:
    lines = filter(None, map(str.strip, text.splitlines()))
    return "\n".join(LINE_MARKUP.sub(r"\g<0>\\", line, count=1) for line in lines)


def _fenced(code: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    return "\n".join([fence, *code.splitlines(), fence]) if code.strip() else ""


def _indented(text: str, first: str, rest: str) -> str:
    lines = enumerate(text.split("\n"))
    return "\n".join((rest if n else first) + line if line else rest.rstrip() for n, line in lines)


class MarkdownWriter:
    def __init__(self, blocks: Sequence[Block], shown: Mapping[int, slice]) -> None:
        """`shown` has the blocks to write, by index, each with the part of its text."""
        self._blocks, self._shown = blocks, shown

    def write(self, child: Box | int) -> str:
        if isinstance(child, int):
            return self._block(child) if child in self._shown else ""
        if not self._shows(child):
            return ""
        if (struck := child.struck_offsets()) is not None:
            return self._block(next(child.indexes()), struck)
        if child.name in ("ul", "ol"):
            return "\n".join(self._items(child))
        if child.is_a_data_table(lambda index: self._blocks[index].kind in HEADINGS):
            return self._table(child)
        if child.name == "pre":
            return _fenced("\n\n".join(self._text(index) for index in child.indexes() if index in self._shown))
        text = self._flow(child.children)
        return _indented(text, "> ", "> ") if text and child.name in ("blockquote", "aside") else text

    def _shows(self, box: Box) -> bool:
        return any(index in self._shown for index in box.indexes())

    def _text(self, index: int) -> str:
        return self._blocks[index].text[self._shown[index]]

    def _flow(self, children: Iterable[Box | int]) -> str:
        return "\n\n".join(filter(None, map(self.write, children)))

    def _block(self, index: int, struck: Sequence[int] = ()) -> str:
        kind, text = self._blocks[index].kind, self._text(index)
        if not text.strip():
            return ""
        if kind == "code":
            return _fenced(text)
        if kind in HEADINGS:
            return f"{'#' * int(kind[1])} {escaped_line(text)}"
        if kind in ("term", "caption") and not struck:
            return f"**{escaped_line(text)}**"
        offsets = [offset - (self._shown[index].start or 0) for offset in struck]
        return _as_paragraph(("Image: " if kind == "alt" else "") + _with_struck(text, offsets))

    def _items(self, box: Box) -> Iterator[str]:
        for number, item in box.numbered_items():
            if text := self._flow(item.children):
                marker = f"{min(max(number, 0), 10**9 - 1)}. " if box.name == "ol" and item.name else "- "
                yield _indented(text, marker, " " * len(marker))

    def _table(self, table: Box) -> str:
        """The header is written whichever rows are shown. Markdown needs one, so a table with none gets it empty."""
        parts = table.parts()
        rows = [row for part in parts for row in (part.parts() if part.name == "thead" else [part])]
        captions = [self._flow(row.children) for row in rows if row.name == "caption"]
        rows = [row for row in rows if row.name == "tr"]
        if not any(map(self._shows, rows)):
            return "\n\n".join(filter(None, captions))
        has_header = any(part.name == "thead" for part in parts) or all(c.name == "th" for c in rows[0].parts())
        grid = list(_grid(rows))
        header = [self._cell(*cell, is_header=True) for cell in grid[0]] if has_header else []
        body = [
            [self._cell(*cell) for cell in cells]
            for row, cells in list(zip(rows, grid, strict=True))[has_header:]
            if self._shows(row)
        ]
        width = max(map(len, [header, *body]))
        lines = [f"| {' | '.join(row)} |" for row in [header + [""] * (width - len(header)), ["---"] * width, *body]]
        return "\n\n".join(filter(None, [*captions, "\n".join(lines)]))

    def _cell(self, cell: Box, is_repeat: bool, *, is_header: bool = False) -> str:
        """A cell that spans others is repeated in them, so that they do not read as empty."""
        if is_header or is_repeat:
            text = " ".join(self._blocks[index].text[: LONGEST_REPEATED_CELL + 1] for index in cell.indexes())
            if is_repeat or not self._shows(cell):
                text = text if len(text) <= LONGEST_REPEATED_CELL else text[:LONGEST_REPEATED_CELL] + "…"
                return escaped_line(text).replace("|", "\\|")
        struck = {next(box.indexes()): at for box in cell.descendants() if (at := box.struck_offsets())}
        texts = (_with_struck(self._text(n), struck.get(n, ())) for n in cell.indexes() if n in self._shown)
        return "<br>".join(line.strip() for text in texts for line in text.splitlines()).replace("|", "\\|")


def _with_struck(text: str, offsets: Sequence[int]) -> str:
    """Escaped, with ~~ around the text between each pair of offsets."""
    edges = [0, *sorted(min(max(offset, 0), len(text)) for offset in offsets), len(text)]
    pieces = [_escaped_inline(text[start:end]) for start, end in pairwise(edges)]
    pieces[1::2] = [re.sub(r"\S+(?: +\S+)*", r"~~\g<0>~~", piece) for piece in pieces[1::2]]
    return "".join(pieces)


def _grid(rows: Iterable[Box]) -> Iterator[list[tuple[Box, bool]]]:
    """Each row's cell for each column, and whether that only spans there from another."""
    above: dict[int, tuple[Box, int]] = {}  # by column: a cell, and the last row that it covers
    for number, row in enumerate(rows):
        above = {column: span for column, span in above.items() if span[1] >= number}
        cells = row.parts()
        line: list[tuple[Box, bool]] = []
        for cell in cells:
            while len(line) in above:
                line.append((above[len(line)][0], True))
            columns = min(cell.number("colspan", 1), WIDEST_SPAN - len(line)) if len(cells) > 1 else 1
            for column in range(max(1, columns)):
                if len(line) < WIDEST_SPAN:
                    above[len(line)] = cell, number + cell.number("rowspan", 1) - 1
                line.append((cell, column > 0))
        rest = range(len(line), max(above, default=-1) + 1)
        yield line + [(above[column][0] if column in above else Box(), True) for column in rest]
