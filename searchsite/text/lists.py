"""Word lists and seed lists."""

import csv
import re
from collections.abc import Iterator

from searchsite.errors import InputError
from searchsite.text.tokens import MAX_WORD_LENGTH, clean, lower, words_of

MAX_ENTRY_LENGTH = 200
MAX_LINE_LENGTH = 100_000  # the csv module refuses longer cells
MOST_ROWS_ABOVE_TITLES = 6
COMMENT = re.compile(r"(?:^|(?<=[\s,;\"]))#.*")  # not the # of C# or of a URL's fragment
NO_CONTENT = re.compile(r"\"?sep=.\"?|```\w*", re.IGNORECASE)  # a hint for Excel, or the fence around pasted text
SEED_COLUMN = re.compile(r"(?:url|seed|site|link)s?|address", re.IGNORECASE)
QUOTES = "\"'“”‘’<> "
# A comma or a semicolon inside a URL stays, unless what follows starts like another seed.
NEXT_SEED = re.compile(
    r"""\s+|[,;]+(?=["'\s]|$|https?://|localhost\b|\[|[\w-]+:\d+(?:[/,;]|$)"""
    r"""|(?:[\w-]+\.)+(?!html?\b|php\b|aspx?\b|pdf\b)[a-z]{2,}(?:[/:,;]|$)|\d+\.\d+\.\d+\.\d+)""",
    re.IGNORECASE,
)


def _lines(text: str) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(text.splitlines(), 1):
        if not NO_CONTENT.fullmatch(line.strip()):
            yield number, COMMENT.sub("", line)


def key_of(entry: str) -> str:
    """What makes two dictionary entries the same: their words."""
    return " ".join(words_of(clean(entry)))


def check_entry(entry: str) -> str:
    """The entry as the dictionary spells it."""
    entry = lower(clean(entry)).strip(QUOTES)
    words = words_of(entry)
    if not words:
        raise InputError(f"{entry!r} has no letter or digit")
    if len(entry) > MAX_ENTRY_LENGTH or max(map(len, words)) > MAX_WORD_LENGTH:
        raise InputError(
            f"{entry[:30]!r}… is too long: a word may have {MAX_WORD_LENGTH} characters, a phrase {MAX_ENTRY_LENGTH}"
        )
    return entry


def parse_words(text: str, name: str) -> list[str]:
    entries: dict[str, str] = {}
    for number, line in _lines(text):
        for cell in re.split(r"[,;\t，；、]", line):
            if key := key_of(cell):
                try:
                    entries.setdefault(key, check_entry(cell))
                except InputError as error:
                    raise InputError(f"{name}, line {number}: {error}") from None
    if not entries:
        raise InputError(f"{name} holds no words")
    return list(entries.values())


def parse_seeds(text: str) -> list[tuple[int, str]]:
    """Each seed as it was typed, with its line's number."""
    lines = [(number, line) for number, line in _lines(text) if line.strip()]
    cells = _seed_column(lines) or ((number, cell) for number, line in lines for cell in NEXT_SEED.split(line))
    seeds = ((number, cell.strip(QUOTES + ",;\u200b")) for number, cell in cells)
    return [(number, seed) for number, seed in seeds if seed]


def _seed_column(lines: list[tuple[int, str]]) -> list[tuple[int, str]]:
    """Of a table whose row of titles names one as such. Its other columns, and the rows above, are notes."""
    for first, (_, line) in enumerate(lines[:MOST_ROWS_ABOVE_TITLES]):
        if seeds := _column_below(lines[first:]):
            return seeds
        if re.search(r"://|\w\.[a-z]{2}|\d\.\d+\.\d+\.\d|localhost", line):  # a seed is never taken for a note
            break
    return []


def _column_below(lines: list[tuple[int, str]]) -> list[tuple[int, str]]:
    if len(lines) < 2:
        return []
    delimiter = max(",;\t", key=lines[0][1].count)
    rows = (next(csv.reader([line[:MAX_LINE_LENGTH]], delimiter=delimiter)) for _, line in lines)
    titles = next(rows)
    column = next((n for n, title in enumerate(titles) if SEED_COLUMN.fullmatch(title.strip())), None)
    if column is None:
        return []
    if len(titles) == 1:  # then a comma is part of a URL
        return lines[1:]
    return [(number, "".join(row[column : column + 1])) for (number, _), row in zip(lines[1:], rows, strict=True)]
