"""Stretches of a page's main text: a section, a passage, or a part of a given size."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import accumulate

from searchsite.text.documents import HEADINGS, NAMING, Document, layout
from searchsite.text.documents.markdown import MarkdownWriter
from searchsite.text.documents.passages import PASSAGE_LENGTH

BYTES_A_TOKEN = 4
MARKUP_BYTES_A_BLOCK = 6


def tokens_in(text: str) -> int:
    """An estimate, since each model cuts text in its own way. Bytes hold better across scripts than characters."""
    return -(-len(text.encode(errors="replace")) // BYTES_A_TOKEN)


class MainText:
    """What may be quoted of a page. A stretch is a range of offsets in `text`, which has a line end between blocks."""

    def __init__(self, document: Document) -> None:
        document = document.for_snippets()
        if any(block.main for block in document.blocks):
            document = document.keeping(lambda block: block.main)
        self.blocks, self._root = document.blocks, layout.parse(document.layout, len(document.blocks))
        self.text = "\n".join(block.text for block in self.blocks)
        self._starts = [0, *accumulate(len(block.text) + 1 for block in self.blocks)]
        self._title = document.title
        self.whole = range(self._starts[-1])

    def markdown(self, stretch: range) -> str:
        starts = self._starts
        shown = {n: slice(max(0, stretch.start - starts[n]), stretch.stop - starts[n]) for n in self._indexes(stretch)}
        return MarkdownWriter(self.blocks, shown).write(self._root)

    def find(self, passage: str) -> range | None:
        """A passage too short to answer from, such as a heading and one line, takes in the blocks that follow."""
        if not passage or (start := self.text.find(passage)) < 0:
            return None
        end = start + len(passage)
        if len(passage) < PASSAGE_LENGTH // 2:
            following = self._indexes(range(end, min(start + PASSAGE_LENGTH, self.whole.stop)))
            fitting = [n for n in following if self._starts[n + 1] <= start + PASSAGE_LENGTH]
            end = max((self._starts[n + 1] for n in fitting if self.blocks[n].kind not in NAMING), default=end)
        return range(start, end)

    def headings(self, stretch: range) -> Iterator[tuple[int, str, str]]:
        """The offset, text and anchor of each."""
        for index in self._indexes(stretch):
            if (block := self.blocks[index]).kind in HEADINGS:
                yield self._starts[index], block.text, block.anchor

    def section(self, name: str) -> range | None:
        """By its anchor, or else by its heading or term. It includes its subsections."""
        title = " ".join(name.split()).casefold()
        by_anchor = (n for n, block in enumerate(self.blocks) if block.anchor == name)
        by_title = (n for n, block in enumerate(self.blocks) if block.kind in NAMING and block.text.casefold() == title)
        if (first := next(by_anchor, next(by_title, None))) is None:
            return None
        return range(self._starts[first], self._starts[self._end_of_section(first)])

    def _end_of_section(self, first: int) -> int:
        blocks, opening = self.blocks, self.blocks[first]
        later = range(first + 1, len(blocks))
        if opening.anchor.startswith("page="):  # of a PDF
            return next((n for n in later if blocks[n].anchor.startswith("page=")), len(blocks))
        if opening.kind in HEADINGS and not first and opening.text in self._title:
            return len(blocks)  # the page's own heading, even if its sections are of the same level
        if opening.kind == "term":
            definitions = {indexes[0]: indexes[-1] + 1 for indexes in reversed(self._contents_of("dd"))}
            body = next((n for n in later if n in definitions or blocks[n].kind != "term"), len(blocks))
            ends = (n for n in range(body, len(blocks)) if blocks[n].kind in NAMING)
            return definitions.get(body) or next(ends, len(blocks))
        level = opening.kind if opening.kind in HEADINGS else "h6"
        return next((n for n in later if blocks[n].kind in HEADINGS and blocks[n].kind <= level), len(blocks))

    def parts(self, stretch: range, tokens: int) -> list[range]:
        """Of about that many tokens at most. Each ends at the best break in its second half."""
        in_a_row = {index for indexes in self._contents_of("tr") for index in indexes[1:]}

        def quality(index: int) -> tuple[bool, bool, bool, int]:
            """Of a break before this block."""
            follows_its_name = self.blocks[index - 1].kind in NAMING
            return index not in in_a_row, not follows_its_name, self.blocks[index].kind in HEADINGS, index

        parts, start = [], stretch.start
        while (end := self._reach(start, stretch.stop, tokens * BYTES_A_TOKEN)) < stretch.stop - 1:
            middle = (start + end) // 2 + 1
            if breaks := range(bisect_left(self._starts, middle), bisect_right(self._starts, end)):
                end = self._starts[max(breaks, key=quality)]
            else:
                end = self.text.rfind("\n", middle, end) + 1 or self.text.rfind(" ", middle, end) + 1 or end
            parts.append(range(start, start := end))
        return [*parts, range(start, stretch.stop)]

    def _reach(self, start: int, stop: int, size: int) -> int:
        """The furthest offset up to which the text, with its markup, takes no more than `size` bytes."""

        def size_up_to(end: int) -> int:
            markup = MARKUP_BYTES_A_BLOCK * len(self._indexes(range(start, end)))
            return len(self.text[start:end].encode(errors="replace")) + markup

        return start + bisect_right(range(start + 1, min(stop, start + size) + 1), size, key=size_up_to)

    def _indexes(self, stretch: range) -> range:
        return range(bisect_right(self._starts, stretch.start) - 1, bisect_left(self._starts, stretch.stop))

    def _contents_of(self, name: str) -> list[list[int]]:
        return [indexes for box in self._root.descendants() if box.name == name and (indexes := list(box.indexes()))]
