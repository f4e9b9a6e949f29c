"""What of a page is embedded. Every token costs time, so it is the page's opening and those of its main sections."""

from typing import NamedTuple

from searchsite.search.indexing.names import NUMBERING, SEPARATOR
from searchsite.text.documents import HEADINGS, Document
from searchsite.text.documents.passages import Passage, passages_of

SECTIONS = 12
SECTION_LENGTH, OPENING_LENGTH = 400, 800  # characters
SHORTEST_PROSE = 60
LONGEST_TITLE = 120


class PageText(NamedTuple):
    start: int  # the blocks of its passage
    end: int
    text: str


def texts_of(document: Document) -> list[PageText]:
    """The first stands for the whole page."""
    title, passages = _own_title(document), list(passages_of(document.blocks))
    prose = (b.text for b in document.blocks if b.main and b.kind == "text" and len(b.text) > SHORTEST_PROSE)
    opening = " ".join(text[:OPENING_LENGTH] for text, _ in zip(prose, range(15), strict=False))
    if len(passages) <= 1:
        whole = (_text_of(passage, title)[:OPENING_LENGTH] for passage in passages)
        return [PageText(0, len(document.blocks), next(whole, title or "untitled"))]
    chosen = [passages[0], *sorted(passages[1:], key=_importance)][:SECTIONS]
    sections = [PageText(each.start, each.end, _text_of(each, title)[:SECTION_LENGTH]) for each in chosen]
    return [sections[0]._replace(text=f"{title}. {opening}"[:OPENING_LENGTH]), *sections] if opening else sections


def _importance(passage: Passage) -> int:
    """Those under a heading, then those of a defined term, then those that continue a section."""
    return 0 if passage.opened_by in HEADINGS else 1 if passage.opened_by else 2


def _own_title(document: Document) -> str:
    """Without the site's name, which would make all of its pages alike."""
    headings = [block.text for block in document.blocks if block.main and block.kind in HEADINGS][:3]
    is_heading = (text for text in headings if document.title.startswith(text))
    is_part = (part for part in SEPARATOR.split(document.title) if part in headings)
    title = max(is_heading, key=len, default="") or next(is_part, "") or document.title or document.first_heading()
    return NUMBERING.sub("", title)[:LONGEST_TITLE]


def _text_of(passage: Passage, title: str) -> str:
    section, text = NUMBERING.sub("", passage.section)[:LONGEST_TITLE], NUMBERING.sub("", passage.text)
    leads = dict.fromkeys(lead for lead in (title, section) if lead and not text.startswith(lead))
    return ". ".join([*leads, text])
