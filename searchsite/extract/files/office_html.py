"""anydoc's model of a document, written as HTML, with an id at each heading that opens the file there."""

import posixpath
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from html import escape
from typing import Any, NamedTuple
from urllib.parse import unquote

import anydoc

from searchsite.extract import formats
from searchsite.extract.files.properties import Archive
from searchsite.extract.formats import Format

DRAW = "{urn:oasis:names:tc:opendocument:xmlns:drawing:1.0}"
PRESENTATION = "{urn:oasis:names:tc:opendocument:xmlns:presentation:1.0}"
LIST_TYPES = {"decimal": "1", "lower_alpha": "a", "upper_alpha": "A", "lower_roman": "i", "upper_roman": "I"}


class Heading(NamedTuple):
    text: str
    bookmark: str  # the first that it holds
    last_anchor: str  # the latest in the file so far


Places = Callable[[Heading], str]


def places_in(found: Format, archive: Archive) -> Places:
    """The fragment with which a link opens the file at a heading, in the form that the file's own program takes."""
    match found:
        case formats.EXCEL:
            return lambda heading: "'{}'!A1".format(heading.text.replace("'", "''"))
        case formats.ODS:
            return lambda heading: heading.text
        case formats.ODT:
            return lambda heading: heading.bookmark or f"{heading.text}|outline"
        case formats.POWERPOINT:
            return _by_title(_pptx_slides(archive))
        case formats.ODP:
            return _by_title(_odp_slides(archive))
        case formats.EPUB:
            chapters = dict(_epub_chapters(archive))
            return lambda heading: chapters.get(heading.last_anchor.partition("#")[0], "")
    return lambda heading: heading.bookmark


def _by_title(slides: Iterable[tuple[Any, str]]) -> Places:
    """anydoc does not say where a slide starts, but makes a heading of each slide's title."""
    places: dict[str, deque[str]] = defaultdict(deque)
    for title, place in slides:
        places["".join("".join(title.itertext()).split())].append(place)
    return lambda heading: left.popleft() if (left := places["".join(heading.text.split())]) else ""


def _pptx_slides(archive: Archive) -> Iterator[tuple[Any, str]]:
    parts = {link.get("Id"): link.get("Target", "") for link in archive.xml("ppt/_rels/presentation.xml.rels")}
    for number, slide in enumerate(archive.xml("ppt/presentation.xml").iterfind("{*}sldIdLst/{*}sldId"), 1):
        part = next((parts.get(value, "") for name, value in slide.items() if name.endswith("}id")), "")
        for shape in archive.xml(posixpath.join("/ppt", part).lstrip("/")).iter("{*}sp"):
            if any(role.get("type") in ("title", "ctrTitle") for role in shape.iter("{*}ph")):
                yield shape, str(number)


def _odp_slides(archive: Archive) -> Iterator[tuple[Any, str]]:
    for slide in archive.xml("content.xml").iter(f"{DRAW}page"):
        for title in slide.iterfind(f"{DRAW}frame[@{PRESENTATION}class='title']/{DRAW}text-box"):
            yield title, slide.get(f"{DRAW}name", "")


def _epub_chapters(archive: Archive) -> Iterator[tuple[str, str]]:
    """An EPUB CFI counts elements in twos: the spine is the package's third, and lists the chapters."""
    name = archive.epub_package()
    package = archive.xml(name)
    parts = {item.get("id"): unquote(item.get("href", "")) for item in package.iter("{*}item")}
    for number, chapter in enumerate(package.iter("{*}itemref"), 1):
        path = posixpath.join(posixpath.dirname(name), parts.get(chapter.get("idref"), ""))
        yield posixpath.normpath(path), f"epubcfi(/6/{2 * number}!/4)"


class HtmlWriter:
    def __init__(self, places: Places = lambda heading: "") -> None:
        self._places = places
        self._last_anchor = ""
        self._notes: dict[str | None, int] = {}

    def document(self, document: anydoc.Document) -> str:
        notes = document.notes
        self._notes = {note.id: number for number, note in enumerate(notes, 1)}
        text = self._blocks(document.blocks)
        return text + "<ol>{}</ol>".format("".join(f"<li>{self._inner(note.blocks)}</li>" for note in notes))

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
        if block.kind in ("code_block", "math"):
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
            case "note_ref":
                return f" [{self._notes[inline.note_id]}]" if inline.note_id in self._notes else ""
            case "checkbox":
                return "☑ " if inline.checked else "☐ "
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
