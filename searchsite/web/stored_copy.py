"""A stored page as HTML. Every tag comes from this file, and all of the page's text is escaped."""

import re
from collections.abc import Iterator, Mapping, Sequence
from html import escape
from itertools import groupby, pairwise

from django.utils.safestring import SafeString, mark_safe

from searchsite.search.results.highlights import Span
from searchsite.text import layout
from searchsite.text.documents import HEADINGS, Block, Document
from searchsite.text.layout import Box

TABLE_PARTS = {"table": ("caption", "thead", "tr"), "thead": ("tr",), "tr": ("th", "td")}
WRAPPERS = {
    "blockquote": "<blockquote>{}</blockquote>",
    "aside": '<div class="note" role="note">{}</div>',
    "dd": '<div class="definition">{}</div>',
    "pre": '<div class="plain">{}</div>',
}
NUMBER = re.compile(r"-?[0-9]{1,9}")
PROSE_CELL = 60  # characters


class StoredCopy:
    def __init__(
        self, document: Document, spans: Mapping[int, Sequence[Span]], opens_at: tuple[int, int] | None
    ) -> None:
        """`spans` has the places to mark in each block. `opens_at` is a block's index, and an offset in its text."""
        self._document, self._blocks = document, document.blocks
        self._spans, self._opens_at = spans, opens_at
        self._levels = sorted({block.kind for block in self._blocks} & HEADINGS)

    def html(self) -> SafeString:
        root = layout.parse(self._document.layout, len(self._blocks))
        return mark_safe(self._flow(root.children))

    def _flow(self, children: Sequence[Box | int]) -> str:
        """Items with no list and cells with no table come from pages that were stored without a layout."""
        loose = ("item",) if self._document.layout else ("item", "cell")
        parts = []
        for kind, run in groupby(children, lambda child: self._blocks[child].kind if isinstance(child, int) else ""):
            if kind in loose:
                parts.append(f'<ul class="{kind}s">{"".join(self._element("li", [child]) for child in run)}</ul>')
            else:
                parts += map(self._child, run)
        return "\n".join(parts)

    def _child(self, child: Box | int) -> str:
        if isinstance(child, int):
            return self._block(child)
        if next(_indexes(child), None) is None:
            return ""
        if child.name == "del" and isinstance(index := child.children[0], int) and len(child.children) == 1:
            return self._block(index, [int(n) for n in re.findall("[0-9]{1,9}", child.attributes.get("at", ""))])
        if child.name in ("ul", "ol"):
            return self._list(child)
        if child.name == "table" and self._holds_data(child):
            return f'<div class="table" tabindex="0"><table>{self._rows(child)}</table></div>'
        return WRAPPERS.get(child.name, "{}").format("\n".join(map(self._child, child.children)))

    def _list(self, box: Box) -> str:
        """Each item is given its number, since some may have been left out."""
        items: list[Box] = []
        for child in box.children:
            if isinstance(child, Box) and child.name == "li":
                items.append(child)
            elif items:  # a list is often nested directly in another
                items[-1].children.append(child)
            else:
                items.append(Box(children=[child]))
        step = -1 if "reversed" in box.attributes else 1
        number, parts = _number(box, "start", 1 if step > 0 else len(items)), []
        for item in items:
            number = _number(item, "value", number)
            attributes = ' class="unnumbered"' if not item.name else f' value="{number}"' if box.name == "ol" else ""
            if next(_indexes(item), None) is not None:
                parts.append(self._element("li", item.children, attributes))
            number += step if item.name else 0
        style = box.attributes.get("type")
        attributes = f' type="{style}"' if style in ("a", "A", "i", "I") else ""
        return f"<{box.name}{attributes}>{''.join(parts)}</{box.name}>"

    def _holds_data(self, table: Box) -> bool:
        """Other tables only lay a page out."""
        cells = [cell for cell in _boxes(table) if cell.name in ("td", "th")]
        filled = sum(next(_indexes(cell), None) is not None for cell in cells)
        if table.attributes.get("role") == "none" or filled < 2 or not _is_well_formed(table):
            return False
        has_headers = any(cell.name == "th" for cell in cells)
        has_sections = any(self._blocks[index].kind in HEADINGS for index in _indexes(table))
        return has_headers or not (has_sections or any(box.name == "table" for box in _boxes(table)))

    def _rows(self, box: Box, in_head: bool = False) -> str:
        parts = []
        for part in (child for child in box.children if isinstance(child, Box)):
            if part.name in TABLE_PARTS:
                parts.append(f"<{part.name}>{self._rows(part, in_head or part.name == 'thead')}</{part.name}>\n")
                continue
            names = (name for name in ("colspan", "rowspan") if name in part.attributes)
            attributes = "".join(f' {name}="{_number(part, name, 1)}"' for name in names)
            if any(len(self._blocks[index].text) > PROSE_CELL for index in _indexes(part)):
                attributes += ' class="prose"'
            tag = "th" if in_head else part.name
            if tag == "th" and not part.children:
                tag = "td"  # it is the header of nothing
            parts.append(self._element(tag, part.children, attributes))
        return "".join(parts)

    def _element(self, tag: str, children: Sequence[Box | int], attributes: str = "") -> str:
        """An item or a cell."""
        first = children[0] if len(children) == 1 else None
        if isinstance(first, int) and self._blocks[first].kind in ("item", "cell", "text"):
            return f'<{tag} dir="auto"{attributes}{_id(self._blocks[first])}>{self._text(first)}</{tag}>'
        return f"<{tag}{attributes}>{''.join(map(self._child, children))}</{tag}>"

    def _block(self, index: int, struck: Sequence[int] = ()) -> str:
        block, text = self._blocks[index], self._text(index, struck)
        if block.kind in HEADINGS:
            level = min(2 + self._levels.index(block.kind), 6)  # the title is the only h1
            return f'<h{level} dir="auto"{_id(block)}>{text}</h{level}>'
        if block.kind == "code":
            return f'<pre tabindex="0"{_id(block)}><code>{text}</code></pre>'
        label = "Image: " if block.kind == "alt" else ""
        return f'<p dir="auto" class="{escape(block.kind)}"{_id(block)}>{label}{text}</p>'

    def _text(self, index: int, struck: Sequence[int] = ()) -> str:
        text, spans = self._blocks[index].text, self._spans.get(index, ())
        strike_edges, mark_edges = set(struck), {edge for span in spans for edge in span}
        mark_starts, strike_starts = {start for start, _ in spans}, set(struck[::2])
        parts, is_marked, is_struck = [], False, False
        for start, end in pairwise(sorted({0, len(text), *strike_edges, *mark_edges})):
            is_marked = start in mark_starts or (is_marked and start not in mark_edges)
            is_struck = start in strike_starts or (is_struck and start not in strike_edges)
            part = escape(text[start:end])
            part = part if self._blocks[index].kind == "code" else part.replace("\n", " <br>")
            if is_marked:
                # autofocus scrolls to the match without a script, also if the address has no fragment.
                target = ' id="match" tabindex="-1" autofocus' if (index, start) == self._opens_at else ""
                part = f"<mark{target}>{part}</mark>"
            parts.append(f"<del>{part}</del>" if is_struck else part)
        return "".join(parts)


def _id(block: Block) -> str:
    """With a prefix, so that a page's own ids cannot clash with the site's."""
    return f' id="at-{escape(block.anchor)}"' if block.anchor else ""


def _number(box: Box, name: str, default: int) -> int:
    return int(value) if NUMBER.fullmatch(value := box.attributes.get(name, "")) else default


def _is_well_formed(box: Box) -> bool:
    parts = TABLE_PARTS.get(box.name)
    return not parts or all(isinstance(c, Box) and c.name in parts and _is_well_formed(c) for c in box.children)


def _indexes(box: Box) -> Iterator[int]:
    for child in box.children:
        if isinstance(child, int):
            yield child
        else:
            yield from _indexes(child)


def _boxes(box: Box) -> Iterator[Box]:
    for child in box.children:
        if isinstance(child, Box):
            yield child
            yield from _boxes(child)
