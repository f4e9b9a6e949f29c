"""What the boxes of a layout mean, for whoever writes a page out: which tables hold data, and how lists count."""

import re
from collections.abc import Iterable, Iterator, Sequence

from searchsite.text.documents import HEADINGS, Block
from searchsite.text.documents.layout import Box

TABLE_PARTS = {"table": ("caption", "thead", "tr"), "thead": ("tr",), "tr": ("th", "td")}
WIDEST_SPAN = 40  # columns
NUMBER = re.compile(r"-?[0-9]{1,9}")


def indexes_in(box: Box) -> Iterator[int]:
    for child in box.children:
        if isinstance(child, int):
            yield child
        else:
            yield from indexes_in(child)


def boxes_in(box: Box) -> Iterator[Box]:
    for child in box.children:
        if isinstance(child, Box):
            yield child
            yield from boxes_in(child)


def is_empty(box: Box) -> bool:
    return next(indexes_in(box), None) is None


def number_of(box: Box, attribute: str, default: int) -> int:
    return int(value) if NUMBER.fullmatch(value := box.attributes.get(attribute, "")) else default


def struck_offsets(box: Box) -> list[int] | None:
    """Where struck text starts and ends in the one block of a `del`. None for any other box."""
    if box.name != "del" or len(box.children) != 1 or not isinstance(box.children[0], int):
        return None
    return [int(offset) for offset in re.findall("[0-9]{1,9}", box.attributes.get("at", ""))]


def numbered_items(box: Box) -> Iterator[tuple[int, Box]]:
    """A list's items. What stands before the first comes as a box with no name."""
    items: list[Box] = []
    for child in box.children:
        if isinstance(child, Box) and child.name == "li":
            items.append(Box("li", child.attributes, list(child.children)))
        elif items:  # a list is often nested directly in another
            items[-1].children.append(child)
        else:
            items.append(Box(children=[child]))
    step = -1 if "reversed" in box.attributes else 1
    number = number_of(box, "start", 1 if step > 0 else len(items))
    for item in items:
        yield (number := number_of(item, "value", number)), item
        number += step if item.name else 0


def grid_of(rows: Iterable[Box]) -> Iterator[list[tuple[Box, bool]]]:
    """Each row's cell for each column, and whether that only spans there from another."""
    above: dict[int, tuple[Box, int]] = {}  # by column: a cell, and the last row that it covers
    for number, row in enumerate(rows):
        above = {column: span for column, span in above.items() if span[1] >= number}
        cells = [child for child in row.children if isinstance(child, Box)]
        line: list[tuple[Box, bool]] = []
        for cell in cells:
            while len(line) in above:
                line.append((above[len(line)][0], True))
            columns = min(number_of(cell, "colspan", 1), WIDEST_SPAN - len(line)) if len(cells) > 1 else 1
            for column in range(max(1, columns)):
                if len(line) < WIDEST_SPAN:
                    above[len(line)] = cell, number + number_of(cell, "rowspan", 1) - 1
                line.append((cell, column > 0))
        rest = range(len(line), max(above, default=-1) + 1)
        yield line + [(above[column][0] if column in above else Box(), True) for column in rest]


def holds_data(table: Box, blocks: Sequence[Block]) -> bool:
    """Other tables only lay a page out."""
    cells = [cell for cell in boxes_in(table) if cell.name in ("td", "th")]
    filled = sum(not is_empty(cell) for cell in cells)
    if table.attributes.get("role") == "none" or filled < 2 or not _is_well_formed(table):
        return False
    has_headers = any(cell.name == "th" for cell in cells)
    has_sections = any(blocks[index].kind in HEADINGS for index in indexes_in(table))
    return has_headers or not (has_sections or any(box.name == "table" for box in boxes_in(table)))


def _is_well_formed(box: Box) -> bool:
    parts = TABLE_PARTS.get(box.name)
    return not parts or all(isinstance(c, Box) and c.name in parts and _is_well_formed(c) for c in box.children)
