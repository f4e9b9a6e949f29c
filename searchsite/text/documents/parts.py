"""A very large document, cut into parts that can each be quoted without the others."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate
from typing import NamedTuple

from searchsite.text.documents import HEADINGS, Block, Document, layout

PART_SIZE, SIZE_OF_A_BLOCK = 60_000, 30  # in characters
COUNT = re.compile("[0-9]{1,9}")


class Part(NamedTuple):
    start: int  # of its own blocks, among all
    repeated: int  # its first blocks are from earlier parts: the heading above it, and its table's header
    document: Document


def parts_of(document: Document) -> Iterator[Part]:
    blocks = document.blocks
    heading: list[Block] = []
    bare = replace(document, anchors=[], images={}, repeated=[])
    for own, header, tokens in _cuts(document):
        shown = [*heading, *blocks[header.start : header.stop], *blocks[own.start : own.stop]]
        quotable = {text: document.quotable[text] for _, text, _, _ in shown if text in document.quotable}
        part = replace(bare, blocks=shown, layout=" ".join(["1"] * len(heading) + tokens), quotable=quotable)
        yield Part(own.start, len(shown) - len(own), part)
        heading = [block for block in shown if block.main and block.kind in HEADINGS][-1:]


def _cuts(document: Document) -> Iterator[tuple[range, range, list[str]]]:
    """Each part's blocks, those of the header that it repeats, and the layout of both. No table's row is cut."""
    sizes = [0, *accumulate(len(block.text) + SIZE_OF_A_BLOCK for block in document.blocks)]
    tokens = document.layout.split()
    own: list[str] = []  # the part's tokens so far
    counts = {token: int(token) for token in set(tokens) if COUNT.fullmatch(token)}
    if sum(counts.get(token, 0) for token in tokens) != len(document.blocks):
        tokens, counts = ["all"], {"all": len(document.blocks)}
    boxes: list[str] = []  # those that are open
    start = done = 0
    limit, row_start = bisect_left(sizes, PART_SIZE), (0, 0)
    header = repeated = range(0)
    header_tokens: list[str] = []

    def cut() -> tuple[range, range, list[str]]:
        nonlocal start, limit, repeated, own
        part = range(start, done), repeated, own
        start, limit, repeated = done, bisect_left(sizes, sizes[done] + PART_SIZE), header
        own = [*boxes[: layout.MAX_DEPTH], *header_tokens]
        return part

    rows = 0  # how many are open
    for token in tokens:
        if count := counts.get(token, 0):
            while not rows and done + count > limit:
                own.append(str(taken := max(0, limit - done)))
                done, count = done + taken, count - taken
                yield cut()
            own.append(str(count))
            done += count
            continue
        if token == "tr(":
            if not rows and limit <= done < len(document.blocks):
                yield cut()
            rows, row_start = rows + 1, row_start if rows else (len(own), done)
        own.append(token)
        if token.endswith("("):
            boxes.append(token)
        elif token == layout.CLOSE and boxes and (closed := boxes.pop()).startswith("t"):
            rows -= closed == "tr("
            if not rows and closed.startswith("table"):
                header, header_tokens = range(0), []
            elif not rows and closed == "tr(" and not header and _is_a_header(row := own[row_start[0] :]):
                header, header_tokens = range(row_start[1], done), row
    yield range(start, done), repeated, own


def _is_a_header(row: list[str]) -> bool:
    return not any(token.startswith("td") for token in row)
