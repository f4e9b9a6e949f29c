"""What a reader sees of an RTF file."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from selectolax.lexbor import LexborHTMLParser

from searchsite.extract.files import checkbox
from searchsite.extract.files.office.anydoc_html import Visible, html_of

TOKEN = re.compile(rb"\\([a-zA-Z]+)(-?\d{1,10})? ?|\\'..|\\.?|[{}]|[^\\{}]+", re.DOTALL)
OPENING = re.compile(rb"\s*\{(?:\\[a-z]+-?\d* ?|\s)*")
HIDDEN_SHAPE = re.compile(rb"\s*fHidden\s*\}\s*\{\\sv 1")
WORD_ART = re.compile(rb"\s*gtextUNICODE\s*\}\s*\{\\sv ((?:\\.|[^\\{}])*)")
CHARACTERS = frozenset(b"u emdash endash lquote rquote ldblquote rdblquote bullet tab line".split())
HIDDEN_WITH_THEIR_PLACE = (b"footnote", b"shp", b"shpgrp", b"pict", b"object")
# Each with the word that must be in the file for it to show.
MARGINS = {b"annotation": b""} | {
    edge + pages: switch
    for edge in (b"header", b"footer")
    for pages, switch in ((b"", b""), (b"r", b""), (b"l", rb"\facingp"), (b"f", rb"\titlepg"))
}
DEFAULT_CHOICE = 25


@dataclass
class Group:
    out: list[bytes]  # where its tokens go
    destination: bytes = b""
    style: tuple[bytes, int] = (b"", 0)
    is_vanished: bool = False
    is_deleted: bool = False
    is_all_hidden: bool = False  # whatever its own formatting says
    word_art: bytes = b""  # a shape's text, which stands among its settings

    @property
    def is_hidden(self) -> bool:
        return self.is_vanished or self.is_deleted or self.is_all_hidden


def visible(body: bytes) -> Visible:
    """Headers, footers and comments are moved to a second file, with the same fonts, for anydoc to read as text."""
    text, margins = Splitter(body).split()
    return Visible(text, [LexborHTMLParser(html_of(Visible(margins))).text(separator="\n")])


class Splitter:
    def __init__(self, body: bytes) -> None:
        self._body = body
        self._text: list[bytes] = []
        self._margins = [opening[0] if (opening := OPENING.match(body)) else rb"{\rtf1 "]
        self._switches = {switch for switch in set(MARGINS.values()) if switch in body}
        self._groups = [Group(self._text)]
        self._hiding_styles: set[tuple[bytes, int]] = set()
        self._follows_hidden_text = False
        self._form: dict[bytes, int] = {}  # the settings of the latest form field
        self._choices: list[list[bytes]] = []

    def split(self) -> tuple[bytes, bytes]:
        for token, word, number, end in _tokens(self._body):
            group = self._groups[-1]
            if token == b"{":
                group.out.append(token)
                self._groups.append(replace(group, word_art=b""))
            elif token == b"}":
                self._close()
            elif word and word not in CHARACTERS:
                group.out.append(token)
                self._obey(group, word, number, end)
            elif token == rb"\*" or token.isspace() or not group.is_hidden:
                group.out.append(token)
            if not word and not group.destination and token.strip() not in (b"", b"{", b"}", rb"\*"):
                self._follows_hidden_text = group.is_hidden
        return b"".join(self._text), b"".join([*self._margins, b"}"])

    def _close(self) -> None:
        group = self._groups.pop() if len(self._groups) > 1 else self._groups[0]
        outer = self._groups[-1]
        if group.destination == b"stylesheet" and group.is_vanished:
            self._hiding_styles.add(group.style)
        if group.word_art and not group.is_hidden:
            group.out.append(rb"{\shptxt %b\par}" % group.word_art)
        if group.out is not outer.out:
            if group.destination == b"fonttbl":
                outer.out += group.out
                self._margins += (rb"{\fonttbl ", *group.out, b"}")
            elif group.destination in MARGINS:
                self._margins += (rb"{\pard\plain ", *group.out, rb"\par}")
        outer.out.append(b"}")

    def _obey(self, group: Group, word: bytes, number: int, end: int) -> None:
        match word:
            case b"v":
                group.is_vanished = number != 0
            case b"deleted" | b"mvf":
                group.is_deleted = number != 0
            case b"plain":
                group.is_vanished = group.is_deleted = False
            case b"s" | b"cs":
                group.style = word, number
                group.is_vanished |= group.style in self._hiding_styles
            case b"sbasedon":
                group.is_vanished |= any(number == hiding for _, hiding in self._hiding_styles)
            case b"stylesheet" | b"atnid" | b"atnauthor" | b"atrfend":
                group.destination = word
            case b"fonttbl":
                group.destination, group.out = word, []
            case b"sn" if HIDDEN_SHAPE.match(self._body, end):
                for around in self._groups[-4:]:  # \shp, \shpinst, \sp and this
                    around.is_all_hidden = True
            case b"sn" if found := WORD_ART.match(self._body, end):
                self._groups[-3:][0].word_art = found[1]
            case b"formfield":
                self._form, self._choices = {}, []
            case b"fftype" | b"ffres" | b"ffdefres":
                self._form[word] = number
            case b"ffl":
                group.destination, group.out = word, []
                self._choices.append(group.out)
            case b"fldrslt":
                group.out.append(b"" if group.is_hidden else b"{%b}" % self._choice())
                self._form = {}
            case _ if word in HIDDEN_WITH_THEIR_PLACE:
                group.is_all_hidden = group.is_hidden
            case _ if word in MARGINS:  # a comment's own mark says nothing: older versions of Word hide every one
                is_on_hidden_text = word == b"annotation" and self._follows_hidden_text
                group.destination, group.out, group.is_vanished = word, [], False
                group.is_all_hidden = is_on_hidden_text or MARGINS[word] not in self._switches

    def _choice(self) -> bytes:
        """The value of a form's check box or list. That of a text field is text already."""
        kind, chosen = self._form.get(b"fftype"), self._form.get(b"ffres", DEFAULT_CHOICE)
        chosen = self._form.get(b"ffdefres", 0) if chosen == DEFAULT_CHOICE else chosen
        if kind == 1:
            return rb"\uc1\u%d? " % ord(checkbox(bool(chosen))[0])
        return b"".join(self._choices[chosen]) if kind == 2 and 0 <= chosen < len(self._choices) else b""


def _tokens(body: bytes) -> Iterator[tuple[bytes, bytes | None, int, int]]:
    """Each with its control word, that word's number, and its end. Binary data is left out."""
    end = 0
    while match := TOKEN.match(body, end):
        number, end = int(match[2] or 1), match.end()
        if match[1] == b"bin":
            end += max(0, number)
        else:
            yield match[0], match[1], number, end
