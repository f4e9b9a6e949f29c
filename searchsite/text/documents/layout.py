"""How a page's blocks stand in tables, lists and boxes.

A layout is one string, so a search that decodes a page pays almost nothing for it. `name(` opens a box, `)` closes
it, and a number stands for that many of the next blocks:

    1 ol,start=3( li( 1 ) ) table( tr( th( 1 ) td,colspan=2( ) ) )
"""

import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

CLOSE = ")"
MAX_DEPTH = 40
TOKEN = re.compile(r"(?<!\S)(?:([0-9]{1,9})|([a-z]+)((?:,[a-z]+=[\w-]+)*)\(|\))(?!\S)", re.ASCII)


@dataclass
class Box:
    """Named like HTML's table, caption, thead, tr, th, td, ul, ol, li, dd, blockquote and aside.

    `pre` holds the paragraphs of a text file. `del` holds one block, and its `at` has the offsets of struck text.
    """

    name: str = ""
    attributes: dict[str, str] = field(default_factory=dict)
    children: list["Box | int"] = field(default_factory=list)  # a number is a block's index


def opening(name: str, **attributes: object) -> str:
    return name + "".join(f",{key}={value}" for key, value in attributes.items()) + "("


def serialize(tokens: Iterable[tuple[int, str]], blocks: int) -> str:
    """Each token comes with the number of blocks before it. A page with no box has an empty layout."""
    parts, done = [], 0
    for before, token in tokens:
        parts.append(f"{before - done} {token}" if before > done else token)
        done = before
    if parts and blocks > done:
        parts.append(str(blocks - done))
    return " ".join(parts)


def parse(layout: str, blocks: int) -> Box:
    """Any text gives a tree that has each block once, in order. A layout made for other blocks is ignored."""
    tokens = TOKEN.findall(layout)
    if sum(int(count) for count, _, _ in tokens if count) != blocks:
        return Box(children=list(range(blocks)))
    stack, done = [Box()], 0
    for count, name, attributes in tokens:
        if count:
            stack[-1].children += range(done, done := done + int(count))
        elif name and len(stack) > MAX_DEPTH:
            stack.append(stack[-1])  # whoever reads the tree may recurse
        elif name:
            box = Box(name, dict(pair.split("=") for pair in attributes.split(",")[1:]))
            stack[-1].children.append(box)
            stack.append(box)
        elif len(stack) > 1:
            stack.pop()
    return stack[0]


def narrowed(layout: str, kept: Sequence[int]) -> str:
    """The layout of the blocks at these indexes, which must be sorted."""
    tokens, seen, left = [], 0, 0
    for match in TOKEN.finditer(layout):
        if match[1]:
            seen += int(match[1])
            left = bisect_left(kept, seen)
        else:
            tokens.append((left, match[0]))
    return serialize(tokens, left)
