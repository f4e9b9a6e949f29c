"""Collects text, and cuts it into blocks with their anchors, links and layout."""

import re
from itertools import takewhile
from typing import Final

from selectolax.lexbor import LexborNode

from searchsite.extract.html import inline
from searchsite.extract.html.links import RawLink, link_of
from searchsite.text.analysis.tokens import clean
from searchsite.text.documents import NAMING, Block, as_block, layout

LINKED_SHARE_OF_AN_ENTRY: Final = 0.4
SKIP_LINK: Final = re.compile(r"(?i)(?:skip|jump) (?:to )?(?:the )?(?:main )?(?:content|navigation|search)|back to top")


class BlockBuilder:
    def __init__(self) -> None:
        self.blocks: list[Block] = []
        self.links: list[RawLink] = []
        self.quotable: dict[str, str] = {}
        self.layout_tokens: list[tuple[int, str]] = []
        # The block being read:
        self.pieces: list[str] = []
        self.alts: list[str] = []
        self.anchor = ""
        self.anchor_is_firm = False  # it is the id of the block itself or of a section around it
        self.section_anchor = ""  # the only kind that a block which is no heading keeps
        self._has_marks = False  # some piece holds one of extract/inline's marks
        self._first_style = self._style = 0
        self._link_head: list[str] | None = None  # the open link's text in blocks that have ended
        self._link_start = 0

    def add_marked(self, text: str) -> None:
        """Text that may hold marks. A gap where there is space anyway is left out, since marks cost time."""
        if text and (text != inline.GAP or (self.pieces and not self.pieces[-1][-1:].isspace())):
            self.pieces.append(text)
            self._has_marks = True

    def set_style(self, flags: int) -> None:
        self._style = flags
        if self.pieces:
            self.add_marked(inline.STYLES[flags])
        else:
            self._first_style = flags

    def add_token(self, token: str) -> None:
        self.layout_tokens.append((len(self.blocks), token))

    def tail(self) -> str:
        """The last few characters so far."""
        return "".join(self.pieces[-4:]).rstrip(inline.STYLES)[-3:]

    def start_link(self, attributes: dict[str, str | None]) -> None:
        if "id" in attributes or "name" in attributes:
            if not self.anchor_is_firm and (name := attributes.get("id") or attributes.get("name")):
                self.anchor = name
            if not self.pieces and (name := attributes.get("name")):
                self.section_anchor = name
        if "href" in attributes:
            self._link_head, self._link_start = [], len(self.pieces)

    def end_link(self, node: LexborNode, attributes: dict[str, str | None], kind: str) -> None:
        if self._link_head is None:
            return
        pieces, start = self.pieces, self._link_start
        raw = "".join(pieces[start:])
        if self._link_head:
            text = inline.unmarked(" ".join([*self._link_head, raw]))
        else:
            text = inline.unmarked(raw) if self._has_marks else clean(raw)
        is_mark = len(text) < 6 and (attributes.get("href") or "").startswith("#")
        if is_mark and len(text) == 1 and not text.isalnum() and kind in NAMING:
            del pieces[start:]  # the ¶ after a heading
        elif is_mark and text.isdecimal():  # the number of a line or of a footnote
            starts_a_line = kind == "code" and "".join(pieces[max(start - 1, 0) : start])[-1:] in ("", "\n")
            pieces[start:] = () if starts_a_line else (inline.GAP, *pieces[start:], inline.GAP)
            self._has_marks = True
        elif text[:4] in ("Skip", "skip", "Jump", "Back") and SKIP_LINK.fullmatch(text):
            del pieces[start:]
        elif (following := node.next) is not None and following.tag == "a":
            pieces.append(" ")
        self.links.append(link_of(node, attributes, text, len(self.blocks)))
        self._link_head = None

    def end_block(self, kind: str, main: bool) -> None:
        if self._link_head is not None:
            self._link_head.append("".join(self.pieces[self._link_start :]))
            self._link_start = 0
        raw = "".join(self.pieces)
        self.pieces.clear()
        if self._has_marks or self._first_style:
            self._add_styled(kind, inline.STYLES[self._first_style] + raw if self._first_style else raw, main)
            self._has_marks, self._first_style = False, self._style
        elif text := clean(raw, keep_lines=True) if kind == "code" else clean(raw):
            self._add(kind, text, main)
        if self.alts:
            self.blocks += [Block("alt", alt, "", main) for alt in self.alts]
            self.quotable |= dict.fromkeys(self.alts if self._style & inline.UNQUOTABLE else (), "")
            self.alts.clear()

    def _add_styled(self, kind: str, raw: str, main: bool) -> None:
        if not raw.strip(inline.BLANK):
            return
        text, struck, quotable = inline.styled(raw, kind, one_line=kind in NAMING)
        if quotable != text:
            self.quotable[text] = quotable
        if text and struck:
            self.add_token(layout.opening("del", at="-".join(map(str, struck))))
            self._add(kind, text, main)
            self.add_token(layout.CLOSE)
        elif text:
            self._add(kind, text, main)

    def _add(self, kind: str, text: str, main: bool) -> None:
        if text.isspace():  # it was space around invisible characters
            return
        if kind == "term" and self._points_elsewhere(text):
            kind = "item"
        anchor = self.anchor if kind in NAMING else "" if kind == "caption" else self.section_anchor
        self.blocks.append(as_block((kind, text, anchor, main)))
        self.anchor, self.anchor_is_firm, self.section_anchor = "", False, ""

    def _points_elsewhere(self, term: str) -> bool:
        """An entry in an index or a table of contents defines nothing: the page that it links to does."""
        own = takewhile(lambda link: link.block == len(self.blocks), reversed(self.links))
        linked = sum(len(link.text) for link in own if not link.href.startswith("#"))
        return linked >= LINKED_SHARE_OF_AN_ENTRY * len(term)
