"""anydoc's model of a document, written as HTML, with an id at each heading that opens the file there.

anydoc's `to_document` reads a file on this machine. Its other calls can upload one for OCR, and are never used.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from html import escape
from typing import NamedTuple

import anydoc

from searchsite.extract.equations import as_text
from searchsite.extract.files import checkbox, damaged, locked
from searchsite.extract.files.office.archive import too_large

LIST_TYPES = {"decimal": "1", "lower_alpha": "a", "upper_alpha": "A", "lower_roman": "i", "upper_roman": "I"}


class Heading(NamedTuple):
    text: str
    bookmark: str  # the first that it holds
    last_anchor: str  # the latest in the file so far


# The fragment with which a link opens the file at a heading, in the form that the file's own program takes.
Places = Callable[[Heading], str]


class Visible(NamedTuple):
    """What a reader sees of a file."""

    body: bytes  # the file without what its author hid
    margins: Sequence[str] = ()
    places: Places = lambda heading: heading.bookmark
    more_html: str = ""  # main text that anydoc would skip


def html_of(visible: Visible) -> str:
    try:
        document = anydoc.to_document(visible.body)
    except anydoc.EncryptedError:
        raise locked() from None
    except anydoc.ResourceLimitError:
        raise too_large() from None
    except anydoc.ConvertError:
        raise damaged() from None
    return HtmlWriter(visible.places).document(document) + visible.more_html


def by_title(slides: Iterable[tuple[str, str]]) -> Places:
    """anydoc does not say where a slide starts, but makes a heading of each slide's title."""
    places: dict[str, deque[str]] = defaultdict(deque)
    for title, place in slides:
        places["".join(title.split())].append(place)
    return lambda heading: left.popleft() if (left := places["".join(heading.text.split())]) else ""


class HtmlWriter:
    def __init__(self, places: Places) -> None:
        self._places = places
        self._last_anchor = ""
        self._notes: dict[str | None, anydoc.Note] = {}
        self._numbers: dict[str | None, int] = {}  # of the notes that the text has cited so far

    def document(self, document: anydoc.Document) -> str:
        """A note that nothing cites, or that is empty, belongs to hidden or deleted text."""
        self._notes = {note.id: note for note in document.notes if note.blocks}
        text = self._blocks(document.blocks)
        notes = (self._inner(self._notes[cited].blocks) for cited in list(self._numbers))
        return text + "<ol>{}</ol>".format("".join(f"<li>{note}</li>" for note in notes))

    def _blocks(self, blocks: list[anydoc.Block] | None) -> str:
        return "".join(map(self._block, blocks or ()))

    def _inner(self, blocks: list[anydoc.Block]) -> str:
        """What a cell or an item holds. A single paragraph needs no element of its own."""
        if len(blocks) == 1 and blocks[0].kind == "paragraph":
            return self._inlines(blocks[0].content)
        return self._blocks(blocks)

    def _block(self, block: anydoc.Block) -> str:
        if block.kind == "heading":
            return self._heading(block)
        if block.kind == "block_quote":
            return f"<blockquote>{self._blocks(block.blocks)}</blockquote>"
        if block.kind == "math":
            return f"<p>{escape(as_text(block.text or ''))}</p>"
        if block.kind == "code_block":
            return f"<pre>{escape(block.text or '')}</pre>"
        if items := block.list:
            return self._list(items)
        if table := block.table:
            return self._table(table)
        return f"<p>{self._inlines(block.content)}</p>"

    def _heading(self, block: anydoc.Block) -> str:
        html, inlines = self._inlines(block.content), list(_flattened(block.content))
        text = "".join(inline.text or "" for inline in inlines)
        bookmark = next((inline.anchor for inline in inlines if inline.anchor), "")
        place = self._places(Heading(text, bookmark, self._last_anchor))
        return f'<h{block.level} id="{escape(place)}">{html}</h{block.level}>'

    def _list(self, items: anydoc.List) -> str:
        html = "".join(f"<li>{self._inner(item.blocks)}</li>" for item in items.items)
        if items.marker in LIST_TYPES:
            return f'<ol type="{LIST_TYPES[items.marker]}" start="{items.start}">{html}</ol>'
        return f"<ul>{html}</ul>"

    def _table(self, table: anydoc.Table) -> str:
        rows = [[cell for slot in row if (cell := slot.cell)] for row in table.grid]
        if table.kind == "layout":
            return "".join(self._blocks(cell.blocks) for row in rows for cell in row)
        html = (self._row(row, "th" if number < table.header_rows else "td") for number, row in enumerate(rows))
        return f"<table>{''.join(html)}</table>"

    def _row(self, cells: list[anydoc.Cell], tag: str) -> str:
        return "<tr>" + "".join(f"<{tag}{_spans(cell)}>{self._inner(cell.blocks)}</{tag}>" for cell in cells)

    def _inlines(self, inlines: list[anydoc.Inline] | None) -> str:
        return "".join(map(self._inline, inlines or ()))

    def _inline(self, inline: anydoc.Inline) -> str:
        match inline.kind:
            case "link" if inline.target and inline.target.kind != "anchor":
                return f'<a href="{escape(inline.target.value)}">{self._inlines(inline.content)}</a>'
            case "link":
                return f"<a>{self._inlines(inline.content)}</a>"
            case "image":
                return f'<img alt="{escape(inline.alt or "")}">'
            case "line_break":
                return "<br>"
            case "note_ref" if inline.note_id in self._notes:
                return f" [{self._numbers.setdefault(inline.note_id, len(self._numbers) + 1)}]"
            case "math":
                return escape(as_text(inline.text or ""))
            case "checkbox":
                return checkbox(bool(inline.checked))
            case "anchor":
                self._last_anchor = inline.anchor or ""
        text = escape(inline.text or "", quote=False)
        return f"<del>{text}</del>" if (style := inline.style) and style.strike else text


def _spans(cell: anydoc.Cell) -> str:
    return f' colspan="{cell.col_span}" rowspan="{cell.row_span}"' if cell.col_span * cell.row_span > 1 else ""


def _flattened(inlines: list[anydoc.Inline] | None) -> Iterator[anydoc.Inline]:
    for inline in inlines or ():
        yield inline
        yield from _flattened(inline.content)
