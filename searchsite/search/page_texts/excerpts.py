"""What is quoted from a place in a page: a table's row, or a sentence and what follows it."""

import re
from collections.abc import Iterator
from itertools import accumulate, chain
from typing import NamedTuple

from searchsite.search.page_texts.prepared_pages import PreparedPage
from searchsite.search.page_texts.sentences import sentences_of, shortened
from searchsite.search.page_texts.table_rows import BETWEEN_CELLS, Row, cell_text, named
from searchsite.text.documents import HEADINGS, NAMING

LONGEST_EXCERPT = 400  # characters
LONGEST_LABEL = 110
BLOCKS_OF_A_DEFINITION = 8  # further down, a paragraph may no longer be about the term
MOST_BLOCKS = 40
WORTH_STARTING = 120  # with this much room left, half a sentence is better than none
SPACES = re.compile(r"\s+")


class Position(NamedTuple):
    place: int  # among a prepared page's blocks
    offset: int = 0  # in that block's text


def excerpt_at(page: PreparedPage, position: Position, length: int = LONGEST_EXCERPT) -> str:
    """Each block starts a line, and code keeps its own lines."""
    place, offset = position
    block, row = page.blocks[place], page.row_at(place)
    if row and row.cells and len(text := row.text(page.blocks)) <= length:
        return _filled(text, _following(page, row.places.stop), length) if row.is_property else text
    lead = _lead_in_row(page, row, place) if row and row.cells else _term_above(page, place)
    lead = lead if 2 * len(lead) < length else ""
    room = length - len(lead)
    first, *rest = _pieces(block.kind, block.text[offset : offset + 2 * LONGEST_EXCERPT].lstrip("\n"))
    earlier = _before(page, position, length)
    # The sentence before often says what "it" is, so it comes ahead of the next blocks, unless those are announced.
    if earlier and not block.text.endswith(":") and len("".join([earlier[-1], first, *rest])) <= room:
        first = earlier.pop() + first
    following = _rest_of_row(page, row, place) if row and row.cells else _following(page, place + 1)
    text = _filled(shortened(first.rstrip(), room), chain(rest, following), room)
    while earlier and len(earlier[-1]) + len(text) <= room:
        text = earlier.pop() + text
    return lead + text


def sentence_starts(page: PreparedPage, place: int) -> Iterator[tuple[int, str]]:
    """The offset and text of each sentence of a block, or of each line of code."""
    block = page.blocks[place]
    parts = block.text.splitlines(keepends=True) if block.kind == "code" else sentences_of(block.text)
    return zip(accumulate(map(len, parts), initial=0), parts, strict=False)


def _before(page: PreparedPage, position: Position, length: int) -> list[str]:
    """The block's earlier sentences or lines, within that length. For code, also the sentence that announces it."""
    place, offset = position
    block, above = page.blocks[place], page.blocks[max(place - 1, 0)]
    text = block.text[max(0, offset - length) : offset]
    own = text.splitlines(keepends=True) if block.kind == "code" else sentences_of(SPACES.sub(" ", text))
    if offset > length:
        return own[1:]
    if block.kind == "code" and above.kind in ("text", "item") and above.text.endswith(":"):
        return [sentences_of(SPACES.sub(" ", above.text[-2 * length :]))[-1] + "\n", *own]
    return own if offset else []


def _pieces(kind: str, text: str) -> list[str]:
    """Each but the first starts with what parts it from the one before."""
    if kind == "code":
        first, *rest = text.split("\n")
        return [first, *(f"\n{line}" for line in rest)]
    sentences = sentences_of(" ".join(text.split()))
    spaces = ["", *(" " * sentence.endswith(" ") for sentence in sentences)]
    return [space + sentence.rstrip() for space, sentence in zip(spaces, sentences, strict=False)]


def _filled(text: str, pieces: Iterator[str], length: int) -> str:
    """What is added never ends with a sentence that announces something, since that would be missing."""
    whole = text
    for piece in pieces:
        if (room := length - len(text)) < len(piece):
            return text + shortened(piece, room) if room >= WORTH_STARTING else whole.rstrip()
        text += piece
        whole = whole if piece.endswith(":") else text
    return whole.rstrip()


def _following(page: PreparedPage, start: int) -> Iterator[str]:
    """Up to the end of the section or the definition."""
    for place, block in enumerate(page.blocks[start : start + MOST_BLOCKS], start):
        before = page.blocks[place - 1]
        if block.kind in HEADINGS or (block.kind == "term" and before.kind not in NAMING and before.text[-1:] != ":"):
            return
        if row := page.row_at(place):
            if row.cells and place == row.places.start:
                yield f"\n{row.text(page.blocks)}"
        elif block.kind != "alt":
            first, *rest = _pieces(block.kind, block.text[: 2 * LONGEST_EXCERPT])
            yield from (f"\n{'• ' * (block.kind == 'item')}{first}", *rest)


def _term_above(page: PreparedPage, place: int) -> str:
    """The term that the block defines, with its other spellings: -q, --quiet."""
    name = page.name_above(place)
    if name is None or page.blocks[name].kind != "term" or not 0 < place - name <= BLOCKS_OF_A_DEFINITION:
        return ""
    has_two = name > 0 and page.blocks[name - 1].kind == "term"
    terms = ", ".join(block.text for block in page.blocks[name - has_two : name + 1])
    return shortened(terms if len(terms) <= LONGEST_LABEL else page.blocks[name].text, LONGEST_LABEL) + "\n"


def _lead_in_row(page: PreparedPage, row: Row, place: int) -> str:
    """Of a row that is too long to quote whole: its first cell, and the name of the block's column."""
    first, own = row.cells[0], next((cell for cell in row.cells if place in cell.places), row.cells[0])
    if place == first.places.start:
        return named(own.column, "")
    label = cell_text(first._replace(places=first.places[:1]), page.blocks)
    return shortened(label, LONGEST_LABEL) + BETWEEN_CELLS + named(own.column if own != first else "", "")


def _rest_of_row(page: PreparedPage, row: Row, place: int) -> Iterator[str]:
    for cell in row.cells:
        for later in (each for each in cell.places[:MOST_BLOCKS] if each > place):
            first, *rest = _pieces("cell", page.blocks[later].text[: 2 * LONGEST_EXCERPT])
            yield from (BETWEEN_CELLS + named(cell.column, first) if later == cell.places.start else f" {first}", *rest)
