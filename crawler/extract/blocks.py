"""One walk over a page's body, for its blocks of text, its links and its images."""

import re
from itertools import takewhile
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawler.extract.boilerplate import is_frame
from searchsite.text.documents import HEADINGS, MAX_LINK_TEXT_LENGTH, NAMING, Block
from searchsite.text.tokens import clean

KINDS = {**{tag: tag for tag in HEADINGS}, "li": "item", "dt": "term", "pre": "code", "td": "cell", "th": "cell"}
KINDS |= {"dd": "text", "blockquote": "text", "summary": "text"}
BLOCKS = frozenset(KINDS) | frozenset(
    "address article aside body button caption center details dialog div dl fieldset figcaption figure footer form"
    " frameset header hgroup hr legend main menu nav noscript ol option p section select table tbody"
    " textarea tfoot thead tr ul".split()
)
UNSEEN = frozenset(
    "-comment script style template svg head title object audio video canvas rt rp datalist noembed noframes".split()
)
EMPTY = frozenset(("area", "br", "img", "iframe", "frame"))
LANDMARKS = frozenset("article aside dialog footer header main nav noscript".split())
SPECIAL = BLOCKS | UNSEEN | EMPTY | {"a"}
NOT_DISPLAYED = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
UNFOLLOWED = frozenset(("nofollow", "ugc", "sponsored"))
LONGEST_SCRIPT_NOTICE = 300
LINKED_SHARE_OF_AN_ENTRY = 0.4


class RawLink(NamedTuple):
    href: str
    text: str
    block: int
    nofollow: bool


class Context(NamedTuple):
    kind: str = "text"
    main: bool = True
    in_content: bool = False
    shown: bool = True


class Walk:
    def __init__(self, body: LexborNode) -> None:
        self.blocks: list[Block] = []
        self.links: list[RawLink] = []
        self.images: list[tuple[str, str]] = []
        self.frames: list[str] = []
        self._context = Context()
        self._pieces: list[str] = []  # the text of the block being read
        self._alts: list[str] = []
        self._anchor = ""
        self._anchor_is_firm = False  # it is the id of the block itself or of a section around it
        self._section_anchor = ""  # the only kind that a block which is no heading keeps
        self._link_head: list[str] | None = None  # the open link's text in blocks that have ended
        self._link_start = 0
        self._hidden = {node.mem_id for node in body.css("[hidden], [style]") if _is_hidden(node)}
        self._walk(body)
        self._end_block()

    def _walk(self, body: LexborNode) -> None:
        """With a stack of its own, since pages nest deeper than Python recurses. Most nodes are text and plain
        inline elements, so those take the shortest way."""
        pieces, hidden = self._pieces, self._hidden
        stack: list[tuple[LexborNode, Context | None, str]] = []
        node = body.first_child
        while True:
            while node is None:
                if not stack:
                    return
                parent, outer, tag = stack.pop()
                if outer is not None:
                    self._leave(parent, tag, outer)
                node = parent.next
            tag = node.tag or ""
            if tag == "-text":
                text = node.text_content or ""
                if pieces or not text.isspace() or self._context.kind == "code":
                    pieces.append(text)
                node = node.next
                continue
            outer = None
            if tag in SPECIAL or (hidden and node.mem_id in hidden):
                outer = self._context
                if not self._enter(node, tag):
                    node = node.next
                    continue
            elif not self._anchor and (name := node.id):
                self._anchor = name
            stack.append((node, outer, tag))
            node = node.first_child

    def _enter(self, node: LexborNode, tag: str) -> bool:
        """False if the element has nothing inside to read."""
        if tag in BLOCKS:
            self._enter_block(node, tag)
            return True
        if tag in UNSEEN:
            if tag == "noframes":
                self._walk_unparsed(node.text())
            return False
        if tag in EMPTY:
            self._take_empty(tag, node.attributes)
            return False
        if self._hidden and node.mem_id in self._hidden:
            self._end_block()
            self._context = self._context._replace(shown=False)
        if tag == "a":
            attributes = node.attributes
            if not self._anchor_is_firm and (name := attributes.get("id") or attributes.get("name")):
                self._anchor = name
            if not self._pieces and (name := attributes.get("name")):
                self._section_anchor = name
            if "href" in attributes:
                self._link_head, self._link_start = [], len(self._pieces)
        return True

    def _walk_unparsed(self, markup: str) -> None:
        """The parser leaves what <noframes> holds as text, tags and all."""
        root = LexborHTMLParser(re.sub("(?i)<noframes", "<div", markup)).root
        assert root is not None
        self._walk(root)

    def _enter_block(self, node: LexborNode, tag: str) -> None:
        if self._pieces:
            self._end_block()
        kind, main, in_content, shown = context = self._context
        kind = KINDS.get(tag, kind)
        if (attributes := node.attributes) or tag in LANDMARKS:
            main = main and not is_frame(node, tag, attributes, in_content)
            in_content = in_content or tag in ("main", "article") or attributes.get("role") == "main"
            is_script_notice = tag == "noscript" and len(node.text(strip=True)) < LONGEST_SCRIPT_NOTICE
            shown = shown and not is_script_notice and not (self._hidden and node.mem_id in self._hidden)
            if name := attributes.get("id"):
                self._anchor, self._anchor_is_firm = name, True
                self._section_anchor = name if tag in ("section", "article") else self._section_anchor
        if (kind, main, in_content, shown) != context:
            self._context = Context(kind, main, in_content, shown)

    def _take_empty(self, tag: str, attributes: dict[str, str | None]) -> None:
        if tag == "br":
            self._pieces.append("\n")
        elif tag == "img":
            self._image(attributes)
        elif tag != "area":
            self.frames.append(attributes.get("src") or "")
        elif href := attributes.get("href"):
            self.links.append(RawLink(href, clean(attributes.get("alt") or ""), len(self.blocks), False))

    def _leave(self, node: LexborNode, tag: str, outer: Context) -> None:
        if tag == "a" and self._link_head is not None:
            self._end_link(node)
        if tag in BLOCKS or outer.shown != self._context.shown:
            if self._pieces:
                self._end_block()
            if self._anchor_is_firm and self._anchor == node.id:  # it ended with no text of its own
                self._anchor_is_firm = False
        self._context = outer

    def _end_link(self, node: LexborNode) -> None:
        attributes = node.attributes
        href = attributes.get("href") or ""
        text = clean(" ".join([*(self._link_head or ()), "".join(self._pieces[self._link_start :])]))
        if len(text) == 1 and href.startswith("#") and not text.isalnum() and self._context.kind in NAMING:
            del self._pieces[self._link_start :]  # the ¶ after a heading
        elif (following := node.next) is not None and following.tag == "a":
            self._pieces.append(" ")
        if not text and (image := node.css_first("img[alt]")):
            text = clean(image.attributes["alt"] or "")
        relation = attributes.get("rel")
        nofollow = bool(relation and not UNFOLLOWED.isdisjoint(relation.lower().replace(",", " ").split()))
        self.links.append(RawLink(href, text[:MAX_LINK_TEXT_LENGTH], len(self.blocks), nofollow))
        self._link_head = None

    def _image(self, attributes: dict[str, str | None]) -> None:
        alt = clean(attributes.get("alt") or "")
        self.images.append((attributes.get("src") or attributes.get("data-src") or "", alt))
        self._pieces.append(" ")
        if alt:
            self._alts.append(alt)

    def _end_block(self) -> None:
        if not self._pieces:
            return
        if self._link_head is not None:
            self._link_head.append("".join(self._pieces[self._link_start :]))
            self._link_start = 0
        text = "".join(self._pieces)
        self._pieces.clear()
        kind, main, _, shown = self._context
        if shown and not text.isspace() and (text := clean(text, keep_lines=kind == "code")):
            if kind == "term" and self._points_elsewhere(text):
                kind = "item"
            self.blocks.append(Block(kind, text, self._anchor if kind in NAMING else self._section_anchor, main))
            self._anchor, self._anchor_is_firm, self._section_anchor = "", False, ""
        if self._alts:
            self.blocks += (Block("alt", alt, "", main) for alt in self._alts if shown)
            self._alts.clear()

    def _points_elsewhere(self, term: str) -> bool:
        """An entry in an index or a table of contents defines nothing: the page that it links to does."""
        own = takewhile(lambda link: link.block == len(self.blocks), reversed(self.links))
        linked = sum(len(link.text) for link in own if not link.href.startswith("#"))
        return linked >= LINKED_SHARE_OF_AN_ENTRY * len(term)


def _is_hidden(node: LexborNode) -> bool:
    """Tabs and folded sections are hidden only until they are opened, and a whole page only until its script ran."""
    attributes = node.attributes
    if attributes.get("hidden") == "until-found" or attributes.get("role") in ("tabpanel", "region"):
        return False
    hidden = "hidden" in attributes or bool(NOT_DISPLAYED.search(attributes.get("style") or ""))
    return hidden and node.tag not in ("html", "body") and not node.css_first("main, article, h1")
