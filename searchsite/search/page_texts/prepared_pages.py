"""Stored pages in the form that snippets need, whatever the query. The latest ones stay in memory."""

import sys
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from threading import Lock

from cachetools import LRUCache

from searchsite.corpus.writing import content
from searchsite.search.indexing.names import NUMBERING
from searchsite.search.page_texts.folded_texts import Flags, FoldedTexts, JoinedTexts
from searchsite.search.page_texts.table_rows import Row, rows_by_place
from searchsite.text.analysis.counting import SpacedWords, WordCounts
from searchsite.text.analysis.tokens import fold, lower
from searchsite.text.documents import HEADINGS, NAMING, Block, Document

LONGEST_NAME, LONGEST_LABEL = 200, 80
BLOCKS_ABOVE_THE_HEADING = 30  # an h1 further down is a section's
CACHED_BYTES = 96 * 2**20
BYTES_A_BLOCK, BYTES_A_CHARACTER, BYTES_A_PAGE = 190, 4, 4000  # about, in all the forms below


class PreparedPage:
    """Threads share one, so nothing that it says may change."""

    def __init__(self, document: Document) -> None:
        self.document, self.quotable = document, document.for_snippets()
        self.blocks = [block for block in self.quotable.blocks if block.main] or self.quotable.blocks
        self.folded = FoldedTexts([_folded(block.text) for block in self.blocks])
        self.is_name = bytes(block.kind in NAMING for block in self.blocks)
        self._anchors = JoinedTexts("\0".join([block.anchor for block in self.blocks]).lower().encode())
        self._first_h1 = next((place for place, block in enumerate(self.blocks) if block.kind == "h1"), sys.maxsize)
        self._landmarks = array("I", (n for n, block in enumerate(self.blocks) if block.anchor or self.is_name[n]))

    def flags_of_whole(self, text: str) -> Flags:
        """The blocks that have this folded text, or whose anchors do."""
        return self.folded.written.flags(text.encode()) | self._anchors.flags(text.encode()) if text else 0

    def has_earlier(self, text: str, place: int, offset: int) -> bool:
        """Whether a browser finds it further up, in a menu too."""
        wanted = _folded(text)
        above = self._frame.has_before(wanted.encode(), self.indexes[place] - place)
        above = above or self.folded.written.has_before(wanted.encode(), place)
        return above or wanted in _folded(self.blocks[place].text[:offset])

    @cached_property
    def _frame(self) -> JoinedTexts:
        """The blocks that are not among `blocks`."""
        own = set(self.indexes)
        others = (block.text for index, block in enumerate(self.document.blocks) if index not in own)
        return JoinedTexts("\0".join(map(_folded, others)).encode())

    def landmarks_above(self, place: int) -> Iterator[Block]:
        """The headings, terms and blocks with an anchor, from this place up to the page's own heading."""
        top = self._first_h1 if self._first_h1 <= place else -1
        between = self._landmarks[bisect_right(self._landmarks, top) : bisect_right(self._landmarks, place)]
        return map(self.blocks.__getitem__, reversed(between))

    def name_above(self, place: int) -> int | None:
        """The place of the nearest heading or term, which may be this one."""
        found = self.is_name.rfind(1, 0, place + 1)
        return found if found >= 0 else None

    def names_above(self, place: int) -> list[str]:
        """The term and the two innermost headings that a block stands under, the outermost first."""
        names: list[Block] = []
        for block in self.landmarks_above(place):
            is_around = block.kind in HEADINGS and (not names or block.kind < names[-1].kind)  # "term" sorts last
            if is_around or (block.kind == "term" and not names):
                names.append(block)
                if len(names) == 3 or block.kind <= "h2":
                    break
        return [block.text[:LONGEST_NAME] for block in reversed(names)]

    def row_at(self, place: int) -> Row | None:
        return self._rows.get(place)

    def is_navigation(self, place: int) -> bool:
        """A line that only repeats a later heading, as in a table of contents, or a label above the page's heading."""
        block = self.blocks[place]
        if block.kind in HEADINGS or len(block.text) >= LONGEST_NAME:
            return False
        is_above_the_heading = place < self._first_h1 <= BLOCKS_ABOVE_THE_HEADING and self.is_label(place)
        return is_above_the_heading or self._last_headings.get(NUMBERING.sub("", block.text), 0) > place

    def is_label(self, place: int) -> bool:
        """A few words that are no sentence."""
        kind, text, _, _ = self.blocks[place]
        return kind != "code" and len(text) < LONGEST_LABEL and text[-1:].isalnum() and not self.row_at(place)

    def places_of(self, indexes: range) -> range:
        """Of the blocks that have these indexes in the document."""
        return range(bisect_left(self.indexes, indexes.start), bisect_left(self.indexes, indexes.stop))

    @cached_property
    def indexes(self) -> Sequence[int]:
        """Of each block, among all of the document's."""
        blocks, left = self.document.blocks, self.document.quotable
        kept = [index for index, block in enumerate(blocks) if not left or left.get(block.text, block.text)]
        return array("I", [index for index in kept if blocks[index].main] or kept)

    @cached_property
    def _rows(self) -> dict[int, Row]:
        if "table" not in self.quotable.layout:
            return {}
        is_whole = len(self.blocks) == len(self.quotable.blocks)
        main = self.quotable if is_whole else self.quotable.keeping(lambda block: block.main)
        return rows_by_place(self.blocks, main.layout)

    @cached_property
    def _last_headings(self) -> dict[str, int]:
        return {NUMBERING.sub("", block.text): n for n, block in enumerate(self.blocks) if block.kind in HEADINGS}

    def matches(self, keys: Collection[str]) -> int:
        """Of these words and phrases together."""
        return sum(self._spaced_words.matches([key]) if " " in key else self._word_counts.of(key) for key in keys)

    @cached_property
    def _word_counts(self) -> WordCounts:
        return WordCounts(self.document.visible_texts())

    @cached_property
    def _spaced_words(self) -> SpacedWords:
        return SpacedWords(self.document.visible_texts())


def _folded(text: str) -> str:
    return text.lower() if text.isascii() else fold(lower(text))


def _size_of(page: PreparedPage) -> int:
    blocks = page.document.blocks
    return BYTES_A_PAGE + BYTES_A_BLOCK * len(blocks) + BYTES_A_CHARACTER * sum(len(block.text) for block in blocks)


_cached: LRUCache[tuple[str, bytes], PreparedPage] = LRUCache(CACHED_BYTES, _size_of)
_lock = Lock()


def prepared(title: str, stored: bytes | memoryview) -> PreparedPage:
    """The key is the stored text itself, so a page that has changed is never answered from its old text."""
    key = title, bytes(stored)
    with _lock:
        page = _cached.get(key)
    if page is None:
        document = content.decode(title, stored)
        document.anchors, document.images = [], {}
        page = PreparedPage(document)
        if _size_of(page) <= CACHED_BYTES // 4:
            with _lock:
                _cached[key] = page
    return page
