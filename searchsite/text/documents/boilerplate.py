"""A site's boilerplate, known by what most of its pages repeat above and below their own text."""

import re
from collections import Counter
from collections.abc import Collection, Sequence, Set
from dataclasses import replace

from searchsite.text.analysis.similarity import CALENDAR_WORDS
from searchsite.text.analysis.tokens import words_of
from searchsite.text.documents import HEADINGS, Block, Document
from searchsite.text.ids import stable_id

FEWEST_PAGES = 4
EDGE = 20  # blocks at each end of a page that may be boilerplate
MOST_SKIPPED = 3  # short blocks of the page's own in a row, such as a breadcrumb trail
OWN_TEXT_LENGTH = 60  # a block this long is not skipped
LONGEST_BLOCK, LONGEST_STAMP = 600, 160
FEWEST_WORDS = 5  # a shorter block next to the page's own text may be a label in it
DATE = re.compile(r"\d\d?\b.{1,16}\b(?:19|20)\d\d\b|\b(?:19|20)\d\d\D{1,3}\d|\b\d\d?:\d\d\b|\d \w+ ago\b")


def boilerplate_keys(documents: Collection[Document], host: int) -> set[int]:
    """The keys of what more than half of these pages of one host have as their boilerplate."""
    pages = [as_extracted(document).blocks for document in documents]
    counts: Counter[int] = Counter()
    for blocks in pages:
        counts.update({key for edge in _edges(blocks) for index in edge for key in _keys(blocks[index], host)})
    frequent = {key for key, count in counts.items() if count >= FEWEST_PAGES and 2 * count > len(pages)}
    # Every page of the site is read again when the keys change, so those that have no effect are left out.
    used = (blocks[index] for blocks in pages for index in _boilerplate(blocks, frequent, host))
    return frequent & {key for block in used for key in _keys(block, host)}


def with_boilerplate(document: Document, keys: Set[int], host: int) -> Document:
    """The result does not depend on the keys that the document was given before."""
    document = as_extracted(document)
    return _with_main(document, _boilerplate(document.blocks, keys, host), False)


def as_extracted(document: Document) -> Document:
    return _with_main(document, document.repeated, True)


def _with_main(document: Document, indexes: list[int], main: bool) -> Document:
    if not indexes:
        return document
    blocks = list(document.blocks)
    for index in indexes:
        blocks[index] = blocks[index]._replace(main=main)
    return replace(document, blocks=blocks, repeated=[] if main else indexes)


def _edges(blocks: list[Block]) -> tuple[list[int], list[int]]:
    """The first and the last main blocks, each from the outside in."""
    main = [index for index, block in enumerate(blocks) if block.main]
    return main[:EDGE], main[: -EDGE - 1 : -1]


def _boilerplate(blocks: list[Block], keys: Set[int], host: int) -> list[int]:
    if not keys:
        return []
    top, bottom = _edges(blocks)
    repeated = {index for index in {*top, *bottom} if not keys.isdisjoint(_keys(blocks[index], host))}
    own = (block for index, block in enumerate(blocks) if block.main and index not in repeated)
    if not repeated or all(block.kind in HEADINGS for block in own):
        return []  # what it repeats is all that the page says
    above, stop = _run(blocks, top, repeated)
    if stop is None or stop.kind not in HEADINGS:  # above the page's own heading, short blocks are boilerplate too
        above = _up_to_small_print(blocks, above)
    below = _up_to_small_print(blocks, _run(blocks, bottom, repeated)[0])
    if below and (title := below[-1] - 1) in repeated and blocks[title].kind in HEADINGS:
        below.append(title)
    return sorted({*above, *below})


def _run(blocks: list[Block], edge: Sequence[int], repeated: Set[int]) -> tuple[list[int], Block | None]:
    """The repeated blocks from an edge up to the page's own text, and the block at which that starts."""
    run, skipped = [], 0
    for index in edge:
        block = blocks[index]
        if index in repeated:
            run.append(index)
            skipped = 0
        elif block.kind in ("text", "item", "alt") and len(block.text) < OWN_TEXT_LENGTH and skipped < MOST_SKIPPED:
            skipped += 1
        else:
            return run, block
    return run, None


def _up_to_small_print(blocks: list[Block], run: list[int]) -> list[int]:
    """Without the headings, labels and list items at its inner end, which may be part of the page's own text."""
    while run and not _is_small_print(blocks[run[-1]]):
        run = run[:-1]
    return run


def _is_small_print(block: Block) -> bool:
    return block.kind in ("text", "cell") and (_is_a_stamp(block) or len(words_of(block.text)) >= FEWEST_WORDS)


def _is_a_stamp(block: Block) -> bool:
    """Such as "start.txt · Last modified: 2025/03/04 10:00 by ada", which differs from page to page."""
    return block.kind in ("text", "item") and len(block.text) <= LONGEST_STAMP and bool(DATE.search(block.text))


def _keys(block: Block, host: int) -> list[int]:
    """A block is known by its text. A stamp is also known by its first two words, and by the two before a number."""
    if block.kind in ("code", "term") or len(block.text) > LONGEST_BLOCK:
        return []
    names = [f"is {block.text}"]
    if _is_a_stamp(block):
        words = ["", *(word for word in words_of(block.text) if word.encode() not in CALENDAR_WORDS)]
        pairs = [("starts", words[1:3])]
        pairs += (("before", words[n - 2 : n]) for n in range(2, len(words)) if words[n][0].isdigit())
        names += (f"{place} {' '.join(pair)}" for place, pair in pairs if "".join(pair).isalpha())
    return [stable_id(name) ^ host for name in names]
