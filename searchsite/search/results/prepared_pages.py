"""Stored pages in the form that snippets need, whatever the query. The latest ones stay in memory."""

import sys
from functools import cached_property
from threading import Lock

from cachetools import LRUCache

from searchsite.corpus import content
from searchsite.search.results.highlights import FoldedTexts
from searchsite.text.counting import SpacedWords
from searchsite.text.documents import Document
from searchsite.text.tokens import fold, lower

CACHED_BYTES = 96 * 2**20
BYTES_A_BLOCK, BYTES_A_CHARACTER, BYTES_A_PAGE = 250, 5, 2000  # about, in all the forms below


class PreparedPage:
    """Threads share one, so nothing in it may be changed."""

    def __init__(self, document: Document) -> None:
        self.document, self.quotable = document, document.for_snippets()
        self.blocks = [block for block in self.quotable.blocks if block.main] or self.quotable.blocks
        self.folded = FoldedTexts(
            [text.lower() if text.isascii() else fold(lower(text)) for _, text, _, _ in self.blocks]
        )
        self.first_h1 = next((place for place, block in enumerate(self.blocks) if block.kind == "h1"), sys.maxsize)

    @cached_property
    def words(self) -> SpacedWords:
        return SpacedWords(self.document.visible_texts())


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
