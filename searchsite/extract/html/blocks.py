"""One walk over a page's body, for its blocks of text, their layout, its links and its images."""

import re
from collections.abc import Callable, Collection, Iterable
from functools import cache, lru_cache, partial
from typing import Final, NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from searchsite.extract.html import boxes, inline
from searchsite.extract.html.block_builder import BlockBuilder
from searchsite.extract.html.boilerplate import hint_in, is_boilerplate
from searchsite.extract.html.links import image_of, link_of
from searchsite.extract.html.visibility import Visibility, is_picture_of_a_formula
from searchsite.text.analysis.tokens import clean
from searchsite.text.documents import HEADINGS, layout

# What each HTML element means for the text.
KINDS: Final = {tag: tag for tag in HEADINGS} | {
    "li": "item", "dt": "term", "pre": "code", "td": "cell", "th": "cell", "dd": "text", "blockquote": "text",
    "summary": "text", "legend": "caption",
}  # fmt: skip
BLOCKS: Final = frozenset(KINDS) | frozenset(
    "address article aside body button caption center details dialog div dl fieldset figcaption figure footer form"
    " frameset header hgroup hr main menu nav noscript ol option p section select table tbody"
    " textarea tfoot thead tr ul text foreignObject".split()
)
UNSEEN: Final = frozenset(
    "-comment script style template head title object audio video canvas rt rp datalist noembed noframes"
    " desc defs metadata symbol".split()
)
EMPTY: Final = frozenset(("area", "br", "img", "iframe", "frame", "input"))
LANDMARKS: Final = frozenset("article aside blockquote dialog figure footer header main nav noscript".split())
CONTAINERS: Final = frozenset("article aside body div footer form header main nav ol section table ul".split())
PLAIN: Final = frozenset(("div", "p", "tbody", "dl", "button", "option"))  # they change nothing but by their attributes
READ_IN_MENUS: Final = HEADINGS | {"noscript", "pre"}  # of other boilerplate, only the words and the links matter
SUBHEADINGS: Final = HEADINGS - {"h1"}
VERBATIM: Final = frozenset(("code", "term"))  # highlighters cut their words into spans
CLASSED: Final = frozenset(("span", "i", "small"))  # the plain inline elements whose classes are worth reading
SPECIAL: Final = BLOCKS | UNSEEN | EMPTY | inline.TAGS | {"a"}

# The last is Sphinx's link to the source. It stands in a term, where classes are not read otherwise.
UNUSUAL: Final = "[hidden], [style], [aria-hidden=true], [data-nosnippet], .viewcode-link"
OWN_BOX: Final = re.compile(
    r"display\s*:\s*(?:block|flex|grid|table)|float\s*:\s*[lr]|position\s*:\s*absolute", re.IGNORECASE
)
LONGEST_SCRIPT_NOTICE: Final = 300


class Surroundings(NamedTuple):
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
    is_boilerplate: bool  # and the outermost element that is


Attributes = dict[str, str | None]
# An open element's tag and attributes, the context around it, what ends it, and the index of its first block.
Entered = tuple[str, Attributes, Surroundings, str, int]

# A named tuple's own constructor is slow, and a long page needs thousands.
_context_of = cache(Surroundings)
_as_region: Callable[[Iterable[object]], Region] = partial(tuple.__new__, Region)


class Walk:
    def __init__(
        self, body: LexborNode, content: Collection[LexborNode] = (), ignored: Collection[LexborNode] = (),
        wrappers: Collection[LexborNode] = (),
    ) -> None:  # fmt: skip
        """With `content`, those elements alone are main. `wrappers` are no boilerplate, whatever they say."""
        self._out = out = BlockBuilder()
        self.blocks, self.links, self.quotable = out.blocks, out.links, out.quotable
        self.images: list[tuple[str, str]] = []
        self.frames: list[str] = []
        self.regions: list[Region] = []
        self._content, self._ignored, self._wrappers = [{n.mem_id for n in ns} for ns in (content, ignored, wrappers)]
        self._context = Surroundings(main=not content or body.mem_id in self._content)
        self._unusual = {node.mem_id for node in body.css(UNUSUAL)} | self._content | self._ignored
        self._visibility = Visibility(body)
        self._walk(body)
        self._end_block()
        self.layout = layout.serialize(out.layout_tokens, len(self.blocks))

    def _walk(self, body: LexborNode) -> None:
        """With a stack of its own, since pages nest deeper than Python recurses. Most nodes are text and plain
        inline elements, so those take the shortest way."""
        out, unusual, role_by_class = self._out, self._unusual, inline.role_by_class
        pieces, blocks = out.pieces, out.blocks
        stack: list[tuple[LexborNode, Entered | None]] = []
        node = body.first_child
        while True:
            while node is None:
                if not stack:
                    return
                parent, entered = stack.pop()
                if entered:
                    self._leave(parent, entered)
                node = parent.next
            text = node.text_content
            if text is not None:
                if pieces or not text.isspace() or self._context.kind == "code":
                    pieces.append(text)
                node = node.next
                continue
            tag, outer = node.tag or "", self._context
            is_unusual = unusual and node.mem_id in unusual
            if tag not in SPECIAL and not is_unusual:
                # Inside a line of code, classes only give colours.
                may_stand_apart = tag in CLASSED and not (pieces and outer.kind in VERBATIM and "\n" not in pieces[-1])
                if not may_stand_apart or not role_by_class(node.attributes.get("class")):
                    if not out.anchor:
                        out.anchor = node.id or ""
                    if may_stand_apart and pieces and pieces[-1][-1:].islower() and inline.starts_a_word(node):
                        out.add_marked(inline.GAP)
                    child = node.first_child
                    if child is not None and (text := child.text_content) and child.next is None and not text.isspace():
                        pieces.append(text)
                        node = node.next
                    else:
                        stack.append((node, None))
                        node = child
                    continue
            if tag in UNSEEN:
                if tag == "noframes":
                    self._walk_unparsed(node.text())
                node = node.next
                continue
            attributes = node.attributes
            ending: str | None = ""
            if is_unusual:
                ending = self._enter_unusual(node, tag, attributes)
            elif tag == "a" and not (outer.main and role_by_class(attributes.get("class"))):
                out.start_link(attributes)
            elif tag not in BLOCKS:
                ending = self._enter_inline(node, tag, attributes)
            elif (tag not in PLAIN or (attributes and _has_a_role(attributes))) if outer.main else tag in READ_IN_MENUS:
                ending = self._enter_block(node, tag, attributes)
            elif pieces:
                out.end_block(outer.kind, outer.main)
            if ending is None:
                node = node.next
                continue
            stack.append((node, (tag, attributes, outer, ending, len(blocks))))
            if tag == "pre" and not self._ignored and inline.is_only_coloured(node):
                pieces.append(node.text())
                node = None
            else:
                node = node.first_child

    # Each _enter method returns what ends its element: a token of the layout for a block, else text.
    # None means that there is nothing to read inside.

    def _enter_unusual(self, node: LexborNode, tag: str, attributes: Attributes) -> str | None:
        is_content = not self._context.main and node.mem_id in self._content and tag != "a"
        if node.mem_id in self._ignored or (not is_content and self._visibility.is_hidden(node, attributes)):
            self._skip(node, tag)
            return None
        is_decoration = attributes.get("aria-hidden") == "true" and tag not in BLOCKS
        if is_decoration and (tag == "svg" or is_picture_of_a_formula(node)):
            self._out.add_marked(inline.GAP)
            return None
        if tag in BLOCKS or is_content:
            ending = self._enter_block(node, tag, attributes)
        else:
            is_apart = "hidden" in attributes or bool(OWN_BOX.search(attributes.get("style") or ""))
            ending = self._enter_inline(node, tag, attributes, is_apart)
        if ending is not None and "data-nosnippet" in attributes:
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

    def _enter_block(self, node: LexborNode, tag: str, attributes: Attributes) -> str | None:
        out = self._out
        kind, main, in_content, in_note, style = self._context
        if out.pieces:
            out.end_block(kind, main)
        kind, token, was_main = KINDS.get(tag, kind), boxes.PLAIN_OPENINGS.get(tag), main
        if tag in SUBHEADINGS and main and (in_note or boxes.heads_a_box(node)):
            kind = "caption"
        if self._content:
            main = main or node.mem_id in self._content
        if attributes:
            if name := attributes.get("id"):
                out.anchor, out.anchor_is_firm = name, True
                out.section_anchor = name if tag in ("section", "article") else out.section_anchor
            if token and not boxes.ATTRIBUTES.isdisjoint(attributes):
                token = boxes.opening_of(tag, attributes)
        if tag in LANDMARKS or (attributes and _has_a_role(attributes)):
            classes = attributes.get("class") or ""
            is_script_notice = tag == "noscript" and len(node.text(strip=True)) < LONGEST_SCRIPT_NOTICE
            if is_script_notice or (inline.role_by_class(classes) == "line number" and inline.is_line_number(node)):
                if token and tag == "td":  # the cells beside it keep their columns
                    out.add_token(token)
                    out.add_token(layout.CLOSE)
                self._skip(node, tag)
                return None
            if main and not self._content and is_boilerplate(node, tag, attributes, in_content):
                main = node.mem_id in self._wrappers
            in_content = in_content or tag in ("main", "article") or attributes.get("role") == "main"
            if in_note and kind != "cell" and tag in ("p", "div") and classes.endswith("title"):
                kind = "caption"
            elif main and not in_note and (in_note := boxes.is_note(node, tag, attributes)) and tag != "figure":
                token = token or layout.opening("aside")
        self._context = _context_of(kind, main, in_content, in_note, style)
        if token and (main or was_main):
            out.layout_tokens.append((len(out.blocks), token))
            return layout.CLOSE
        return ""

    def _enter_inline(self, node: LexborNode, tag: str, attributes: Attributes, is_apart: bool = False) -> str | None:
        if tag in EMPTY:
            self._take_empty(node, tag, attributes)
            return None
        out, role = self._out, "class" in attributes and inline.role_by_class(attributes["class"])
        if tag == "svg":  # a <switch> shows only its first child
            for fallback in node.css("switch > * + *"):
                self._ignored.add(fallback.mem_id)
                self._unusual.add(fallback.mem_id)
        if tag == "a":
            out.start_link(attributes)
        elif not out.anchor:
            out.anchor = attributes.get("id") or ""
        is_apart = is_apart or (role == "apart" and self._context.kind != "code")
        around = inline.affixes(node, tag, attributes, out.tail(), is_apart)
        if isinstance(around, str):
            out.add_marked(around)
            if tag == "a":
                out.end_link(node, attributes, self._context.kind)
            return None
        out.add_marked(around[0])
        if tag in inline.STRUCK_TAGS:
            self._add_style(inline.STRUCK)
        return around[1]

    def _add_style(self, flag: int) -> None:
        self._context = self._context._replace(style=self._context.style | flag)
        self._out.set_style(self._context.style)

    def _take_empty(self, node: LexborNode, tag: str, attributes: Attributes) -> None:
        out = self._out
        if tag == "img":
            self.images.append(image := image_of(attributes))
            if out.pieces or image[1]:
                out.pieces.append(" ")
                out.alts += filter(None, image[1:])
        elif tag in ("iframe", "frame"):
            self.frames.append(attributes.get("src") or "")
        elif tag == "area" and attributes.get("href"):
            self.links.append(link_of(node, attributes, "", len(self.blocks)))
        elif tag == "input" and self._context.main and (sign := inline.checkbox(node, attributes)):
            out.add_marked(f"{inline.GAP}{sign} ")
        out.add_marked(inline.BREAK if tag == "br" else inline.GAP)

    def _leave(self, node: LexborNode, entered: Entered) -> None:
        tag, attributes, outer, ending, start = entered
        out, inner = self._out, self._context
        if tag in BLOCKS or (inner is not outer and inner.main != outer.main):
            if out.pieces:
                out.end_block(inner.kind, inner.main)
            if ending:
                out.layout_tokens.append((len(out.blocks), ending))
            if out.anchor_is_firm and out.anchor == attributes.get("id"):  # it ended with no text of its own
                out.anchor_is_firm = False
            if tag in CONTAINERS and outer.main and len(out.blocks) > start:
                self.regions.append(_as_region((node, start, len(out.blocks), not inner.main)))
        else:
            if tag == "a":
                out.end_link(node, attributes, inner.kind)
            if ending:
                out.add_marked(ending)
        if inner is not outer:
            self._context = outer
            if inner.style != outer.style:
                out.set_style(outer.style)

    def _end_block(self) -> None:
        if self._out.pieces:
            self._out.end_block(self._context.kind, self._context.main)


def _has_a_role(attributes: Attributes) -> bool:
    return "id" in attributes or "role" in attributes or _may_matter(attributes.get("class"))


@lru_cache(maxsize=4096)
def _may_matter(classes: str | None) -> bool:
    """Most classes say nothing, and one look-up shows that."""
    if not classes:
        return False
    is_line_number = inline.role_by_class(classes) == "line number"
    return is_line_number or bool(hint_in(classes)) or boxes.names_a_note(classes) or classes.endswith("title")
