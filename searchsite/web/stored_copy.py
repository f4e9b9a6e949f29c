"""A stored page as HTML. Every tag comes from this file, and all of the page's text is escaped."""

from collections.abc import Mapping, Sequence
from html import escape
from itertools import groupby, pairwise

from django.utils.safestring import SafeString, mark_safe

from searchsite.search.results.highlights import Span
from searchsite.text.documents import HEADINGS, Block, Document, layout
from searchsite.text.documents.layout import TABLE_PARTS, Box

WRAPPERS = {
    "blockquote": "<blockquote>{}</blockquote>",
    "aside": '<div class="note" role="note">{}</div>',
    "dd": '<div class="definition">{}</div>',
    "pre": '<div class="plain">{}</div>',
}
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
        if child.is_empty():
            return ""
        if (struck := child.struck_offsets()) is not None:
            return self._block(next(child.indexes()), struck)
        if child.name in ("ul", "ol"):
            return self._list(child)
        if child.is_a_data_table(lambda index: self._blocks[index].kind in HEADINGS):
            return f'<div class="table" tabindex="0"><table>{self._rows(child)}</table></div>'
        return WRAPPERS.get(child.name, "{}").format("\n".join(map(self._child, child.children)))

    def _list(self, box: Box) -> str:
        """Each item is given its number, since some may have been left out."""
        parts = []
        for number, item in box.numbered_items():
            attributes = ' class="unnumbered"' if not item.name else f' value="{number}"' if box.name == "ol" else ""
            if not item.is_empty():
                parts.append(self._element("li", item.children, attributes))
        style = box.attributes.get("type")
        attributes = f' type="{style}"' if style in ("a", "A", "i", "I") else ""
        return f"<{box.name}{attributes}>{''.join(parts)}</{box.name}>"

    def _rows(self, box: Box, in_head: bool = False) -> str:
        parts = []
        for part in box.parts():
            if part.name in TABLE_PARTS:
                parts.append(f"<{part.name}>{self._rows(part, in_head or part.name == 'thead')}</{part.name}>\n")
                continue
            names = (name for name in ("colspan", "rowspan") if name in part.attributes)
            attributes = "".join(f' {name}="{part.number(name, 1)}"' for name in names)
            if any(len(self._blocks[index].text) > PROSE_CELL for index in part.indexes()):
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
