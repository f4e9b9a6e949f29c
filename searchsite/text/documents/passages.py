"""A page's main text, cut at its sections into passages of a few sentences."""

from collections.abc import Iterator, Sequence
from typing import Final, NamedTuple

from searchsite.text.documents import HEADINGS, NAMING, Block

PASSAGE_LENGTH: Final = 750  # characters, about 120 words: scripts without spaces have no words to count


class Passage(NamedTuple):
    start: int  # its first block, among all of the page's
    end: int
    opened_by: str  # the kind of heading or term that it starts with; empty if it continues a section
    section: str  # the heading or term that it stands under, if that is not part of its text
    texts: list[str]  # of its blocks; a long block is cut into parts

    @property
    def text(self) -> str:
        return "\n".join(self.texts)


def passages_of(blocks: Sequence[Block]) -> Iterator[Passage]:
    texts: list[str] = []
    start = end = length = 0
    opened_by = section = ""
    has_body = False
    for place, (kind, text, _, main) in enumerate(blocks):
        if not main or kind == "alt":
            continue
        is_name = kind in NAMING
        for part in _parts_of(text) if len(text) > 2 * PASSAGE_LENGTH else (text,):
            if (is_name and has_body) or length >= PASSAGE_LENGTH:
                yield Passage(start, end, opened_by, "" if opened_by else section, texts)
                texts, length, opened_by, has_body = [], 0, "", False
            if not texts:
                start = place
            if is_name and opened_by not in HEADINGS:
                opened_by = kind
            if is_name:
                section = text[:PASSAGE_LENGTH]
            texts.append(part)
            end, length, has_body = place + 1, length + len(part), not is_name
    if texts:
        yield Passage(start, end, opened_by, "" if opened_by else section, texts)


def _parts_of(text: str) -> Iterator[str]:
    """A plain-text page may be one block of megabytes."""
    start = 0
    while start < len(text):
        space = text.find(" ", start + PASSAGE_LENGTH, start + PASSAGE_LENGTH + 100)
        end = space + 1 if space > 0 else start + PASSAGE_LENGTH + 100
        yield text[start:end]
        start = end
