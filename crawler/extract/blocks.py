"""One walk over a page's body, for its blocks of text, their layout, its links and its images."""

import re
from collections.abc import Collection
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawler.extract import boxes, inline
from crawler.extract.block_builder import BlockBuilder
from crawler.extract.boilerplate import is_frame
from crawler.extract.formulas import formula_text
from crawler.extract.inline import GAP
from crawler.extract.links import RawLink as RawLink
from crawler.extract.links import image_of, link_of
from crawler.extract.visibility import Visibility, pictures_of
from searchsite.text import layout
from searchsite.text.documents import HEADINGS
from searchsite.text.tokens import clean

KINDS = {**{tag: tag for tag in HEADINGS}, "li": "item", "dt": "term", "pre": "code", "td": "cell", "th": "cell"}
KINDS |= {"dd": "text", "blockquote": "text", "summary": "text"}
BLOCKS = frozenset(KINDS) | frozenset(
    "address article aside body button caption center details dialog div dl fieldset figcaption figure footer form"
    " frameset header hgroup hr legend main menu nav noscript ol option p section select table tbody"
    " textarea tfoot thead tr ul text foreignObject".split()
)
UNSEEN = frozenset(
    "-comment script style template head title object audio video canvas rt rp datalist noembed noframes"
    " desc defs metadata symbol".split()
)
EMPTY = frozenset(("area", "br", "img", "iframe", "frame", "input"))
LANDMARKS = frozenset("article aside blockquote dialog figure footer header main nav noscript".split())
CONTAINERS = frozenset("article aside div footer form header main nav ol section table td ul".split())
STRUCK = frozenset(("del", "s", "strike"))
SET_APART = STRUCK | {"label", "time", "tspan", "svg", "output"}
SPECIAL = BLOCKS | UNSEEN | EMPTY | SET_APART | {"a", "sup", "sub", "q", "math"}
UNUSUAL = "[hidden], [style], [data-nosnippet], math"
OWN_BOX = re.compile(r"display\s*:\s*(?:block|flex|grid|table)|float\s*:\s*[lr]|position\s*:\s*absolute", re.IGNORECASE)
LONGEST_SCRIPT_NOTICE = 300


class Context(NamedTuple):
    kind: str = "text"
    main: bool = True
    in_content: bool = False
    in_note: bool = False
    style: int = 0  # extract/inline's flags


class Region(NamedTuple):
    """An element, and the range of the blocks in it."""

    node: LexborNode
    start: int
    end: int
    is_frame: bool  # it is the outermost element of a part of the frame


class Walk:
    def __init__(
        self, body: LexborNode, content: Collection[LexborNode] = (), ignored: Collection[LexborNode] = (),
        wrappers: Collection[LexborNode] = (),
    ) -> None:  # fmt: skip
        """With `content`, those elements alone are main. `wrappers` are not taken for the frame, whatever they say."""
        self._out = out = BlockBuilder()
        self.blocks, self.links, self.quotable = out.blocks, out.links, out.quotable
        self.images: list[tuple[str, str]] = []
        self.frames: list[str] = []
        self.regions: list[Region] = []
        self._context = Context(main=not content)
        self._content = {node.mem_id for node in content}
        self._wrappers = {node.mem_id for node in wrappers}
        self._hidden = {node.mem_id for node in ignored}
        self._pictures: set[int] = set()  # of formulas
        self._unquotable: set[int] = set()
        self._apart: set[int] = set()
        self._read_attributes(body)
        self._unusual = self._content | self._hidden | self._pictures | self._unquotable | self._apart
        self._walk(body)
        self._end_block()
        self.layout = layout.serialize(out.layout_tokens, len(self.blocks))

    def _read_attributes(self, body: LexborNode) -> None:
        visibility = Visibility(body)
        for node in body.css(UNUSUAL):
            attributes = node.attributes
            if node.tag == "math":
                self._pictures.update(picture.mem_id for picture in pictures_of(node))
            if "data-nosnippet" in attributes:
                self._unquotable.add(node.mem_id)
            if node.mem_id not in self._content and visibility.is_hidden(node, attributes):
                self._hidden.add(node.mem_id)
            elif "hidden" in attributes or OWN_BOX.search(attributes.get("style") or ""):
                self._apart.add(node.mem_id)

    def _walk(self, body: LexborNode) -> None:
        """With a stack of its own, since pages nest deeper than Python recurses. Most nodes are text and plain
        inline elements, so those take the shortest way."""
        out, unusual, role_by_class = self._out, self._unusual, inline.role_by_class
        pieces = out.pieces
        stack: list[tuple[LexborNode, tuple[str, Context, str, int] | None]] = []
        node = body.first_child
        while True:
            while node is None:
                if not stack:
                    return
                parent, entered = stack.pop()
                if entered:
                    self._leave(parent, *entered)
                node = parent.next
            tag = node.tag or ""
            if tag == "-text":
                text = node.text_content or ""
                if pieces or not text.isspace() or self._context.kind == "code":
                    pieces.append(text)
                node = node.next
                continue
            if tag not in SPECIAL and not (unusual and node.mem_id in unusual):
                attributes = node.attributes
                if not (classes := attributes.get("class")) or not role_by_class(classes):
                    if "id" in attributes and not out.anchor:
                        out.anchor = attributes["id"] or ""
                    if tag == "span" and pieces and pieces[-1][-1:].islower():
                        self._separate_spans(node)
                    stack.append((node, None))
                    node = node.first_child
                    continue
            outer = self._context
            if (ending := self._enter(node, tag)) is None:
                node = node.next
            else:
                stack.append((node, (tag, outer, ending, len(out.blocks))))
                node = node.first_child

    def _separate_spans(self, span: LexborNode) -> None:
        if self._context.kind not in ("code", "term") and inline.follows_a_word(span):
            self._out.add_gap()

    def _enter(self, node: LexborNode, tag: str) -> str | None:
        """What ends the element: a token of the layout for a block, else text. None if there is nothing to read."""
        if tag in UNSEEN:
            if tag == "noframes":
                self._walk_unparsed(node.text())
            return None
        is_unusual = bool(self._unusual) and node.mem_id in self._unusual
        if is_unusual and node.mem_id in self._pictures:
            return None
        if is_unusual and node.mem_id in self._hidden:
            return self._skip(node, tag)
        if tag in EMPTY:
            return self._take_empty(node, tag)
        if tag in BLOCKS or (is_unusual and node.mem_id in self._content):
            ending = self._enter_block(node, tag)
        else:
            ending = self._enter_inline(node, tag, is_unusual and node.mem_id in self._apart)
        if is_unusual and ending is not None and node.mem_id in self._unquotable:
            self._add_style(inline.UNQUOTABLE)
        return ending

    def _skip(self, node: LexborNode, tag: str) -> None:
        """Its text is left out, but its links are followed."""
        if tag in BLOCKS:
            self._end_block()
        for inner in node.css("a[href], area[href], img, iframe, frame"):
            if inner.tag == "img":
                self.images.append(image_of(inner.attributes))
            elif inner.tag in ("iframe", "frame"):
                self.frames.append(inner.attributes.get("src") or "")
            else:
                self.links.append(link_of(inner, inner.attributes, clean(inner.text()), len(self.blocks)))

    def _walk_unparsed(self, markup: str) -> None:
        """The parser leaves what <noframes> holds as text, tags and all."""
        root = LexborHTMLParser(re.sub("(?i)<noframes", "<div", markup)).root
        assert root is not None
        self._walk(root)

    def _enter_block(self, node: LexborNode, tag: str) -> str | None:
        out = self._out
        if out.pieces:
            self._end_block()
        kind, main, in_content, in_note, style = context = self._context
        kind, token = KINDS.get(tag, kind), boxes.PLAIN_OPENINGS.get(tag, "")
        if tag in HEADINGS and tag != "h1" and (in_note or boxes.heads_a_box(node)):
            kind = "caption"
        if self._content:
            main = main or node.mem_id in self._content
        if (attributes := node.attributes) or tag in LANDMARKS:
            classes = attributes.get("class") or ""
            is_script_notice = tag == "noscript" and len(node.text(strip=True)) < LONGEST_SCRIPT_NOTICE
            if is_script_notice or (inline.role_by_class(classes) == "line number" and inline.is_line_number(node)):
                return self._skip(node, tag)
            if main and not self._content and is_frame(node, tag, attributes, in_content):
                main = node.mem_id in self._wrappers
            in_content = in_content or tag in ("main", "article") or attributes.get("role") == "main"
            if name := attributes.get("id"):
                out.anchor, out.anchor_is_firm = name, True
                out.section_anchor = name if tag in ("section", "article") else out.section_anchor
            token = token and boxes.opening_of(tag, attributes)
            if in_note and kind != "cell" and tag in ("p", "div") and classes.endswith("title"):
                kind = "caption"
            elif (
                main
                and not in_note
                and (in_note := boxes.is_note(node, tag, attributes))
                and not token
                and tag != "figure"
            ):
                token = layout.opening("aside")
        if (kind, main, in_content, in_note, style) != context:
            self._context = Context(kind, main, in_content, in_note, style)
        if not token or not (main or context.main):
            return ""
        out.layout_tokens.append((len(out.blocks), token))
        return layout.CLOSE

    def _enter_inline(self, node: LexborNode, tag: str, is_apart: bool) -> str | None:
        out, attributes = self._out, node.attributes
        role = inline.role_by_class(attributes.get("class") or "")
        if role == "icon" or (role == "line number" and inline.is_line_number(node)):
            return out.add_gap()
        if tag == "math":
            return out.add_marked(GAP + formula_text(node) + GAP)
        if tag == "svg" and (attributes.get("aria-hidden") == "true" or not node.css_first("text, foreignObject")):
            return out.add_gap()
        if tag == "tspan":
            is_apart = not {"x", "y", "dy"}.isdisjoint(attributes)
        elif tag in SET_APART or (role == "apart" and self._context.kind != "code"):
            is_apart = True
        before = after = GAP if is_apart else ""
        if tag == "sup":
            if isinstance(around := inline.superscript(node, out.tail()), str):
                return out.pieces.append(around)
            before, after = around
        elif tag == "sub":
            before, after = inline.subscript(node, out.tail())
        elif tag == "q":
            before, after = "“", "”"
        if before and (out.pieces or before != GAP):
            out.add_marked(before)
        if tag in STRUCK:
            self._add_style(inline.STRUCK)
        if tag == "a":
            self._enter_link(attributes)
        elif not out.anchor:
            out.anchor = attributes.get("id") or ""
        return after

    def _enter_link(self, attributes: dict[str, str | None]) -> None:
        out = self._out
        if not out.anchor_is_firm and (name := attributes.get("id") or attributes.get("name")):
            out.anchor = name
        if not out.pieces and (name := attributes.get("name")):
            out.section_anchor = name
        if "href" in attributes:
            out.start_link()

    def _add_style(self, flag: int) -> None:
        self._context = self._context._replace(style=self._context.style | flag)
        self._out.set_style(self._context.style)

    def _take_empty(self, node: LexborNode, tag: str) -> None:
        out = self._out
        if tag == "br":
            return out.add_marked(inline.BREAK)
        attributes = node.attributes
        if tag == "img":
            self.images.append(image := image_of(attributes))
            out.pieces.append(" ")
            out.alts += filter(None, image[1:])
        elif tag in ("iframe", "frame"):
            self.frames.append(attributes.get("src") or "")
        elif tag == "area" and attributes.get("href"):
            self.links.append(link_of(node, attributes, "", len(self.blocks)))
        return out.add_gap() if tag != "img" else None

    def _leave(self, node: LexborNode, tag: str, outer: Context, ending: str, start: int) -> None:
        out, inner = self._out, self._context
        if tag in BLOCKS or inner.main != outer.main:
            if out.pieces:
                out.end_block(inner.kind, inner.main)
            if ending:
                out.layout_tokens.append((len(out.blocks), ending))
            if out.anchor_is_firm and out.anchor == node.id:  # it ended with no text of its own
                out.anchor_is_firm = False
            if outer.main and tag in CONTAINERS and len(out.blocks) > start:
                self.regions.append(Region(node, start, len(out.blocks), not inner.main))
        else:
            if tag == "a":
                out.end_link(node, inner.kind)
            if ending and out.pieces:
                out.add_marked(ending)
        if inner.style != outer.style:
            out.set_style(outer.style)
        self._context = outer

    def _end_block(self) -> None:
        if self._out.pieces:
            self._out.end_block(self._context.kind, self._context.main)
