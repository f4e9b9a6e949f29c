"""How a page's blocks stand in tables, lists and boxes.

A layout is one string, so a search that decodes a page pays almost nothing for it. `name(` opens a box, `)` closes
it, and a number stands for that many of the next blocks:

    1 ol,start=3( li( 1 ) ) table( tr( th( 1 ) td,colspan=2( ) ) )
"""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

CLOSE = ")"
MAX_DEPTH = 40
TOKEN = re.compile(r"(?<!\S)(?:([0-9]{1,9})|([a-z]+)((?:,[a-z]+=[\w-]+)*)\(|\))(?!\S)", re.ASCII)
NUMBER = re.compile(r"-?[0-9]{1,9}")
TABLE_PARTS = {"table": ("caption", "thead", "tr"), "thead": ("tr",), "tr": ("th", "td")}


@dataclass
class Box:
    """Named like HTML's table, caption, thead, tr, th, td, ul, ol, li, dd, blockquote and aside.

    `pre` holds the paragraphs of a text file. `del` holds one block, and its `at` has the offsets of struck text.
    """

    name: str = ""
    attributes: dict[str, str] = field(default_factory=dict)
    children: list["Box | int"] = field(default_factory=list)  # a number is a block's index

    def parts(self) -> list["Box"]:
        return [child for child in self.children if isinstance(child, Box)]

    def descendants(self) -> Iterator["Box"]:
        for part in self.parts():
            yield part
            yield from part.descendants()

    def indexes(self) -> Iterator[int]:
        for child in self.children:
            if isinstance(child, int):
                yield child
            else:
                yield from child.indexes()

    def is_empty(self) -> bool:
        return next(self.indexes(), None) is None

    def number(self, attribute: str, default: int) -> int:
        return int(value) if NUMBER.fullmatch(value := self.attributes.get(attribute, "")) else default

    def struck_offsets(self) -> list[int] | None:
        """Where struck text starts and ends in the one block of a `del`. None for any other box."""
        if self.name != "del" or len(self.children) != 1 or not isinstance(self.children[0], int):
            return None
        return [int(offset) for offset in re.findall("[0-9]{1,9}", self.attributes.get("at", ""))]

    def numbered_items(self) -> Iterator[tuple[int, "Box"]]:
        """A list's items. What stands before the first comes as a box with no name."""
        items: list[Box] = []
        for child in self.children:
            if isinstance(child, Box) and child.name == "li":
                items.append(Box("li", child.attributes, list(child.children)))
            elif items:  # a list is often nested directly in another
                items[-1].children.append(child)
            else:
                items.append(Box(children=[child]))
        step = -1 if "reversed" in self.attributes else 1
        number = self.number("start", 1 if step > 0 else len(items))
        for item in items:
            yield (number := item.number("value", number)), item
            number += step if item.name else 0

    def is_a_data_table(self, is_heading: Callable[[int], bool]) -> bool:
        """Other tables only lay a page out."""
        if self.name != "table" or self.attributes.get("role") == "none" or not self._is_well_formed():
            return False
        inside = list(self.descendants())
        if sum(box.name in ("td", "th") and not box.is_empty() for box in inside) < 2:
            return False
        names = {box.name for box in inside}
        return "th" in names or not ("table" in names or any(map(is_heading, self.indexes())))

    def _is_well_formed(self) -> bool:
        names = TABLE_PARTS.get(self.name)
        return not names or all(isinstance(c, Box) and c.name in names and c._is_well_formed() for c in self.children)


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
