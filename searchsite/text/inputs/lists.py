"""Word lists and seed lists."""

import re
from collections.abc import Iterator
from itertools import chain

from searchsite.errors import InputError
from searchsite.text.analysis.tokens import MAX_WORD_LENGTH, clean, lower, words_of
from searchsite.text.inputs.tables import DELIMITERS, Column, LineError, Row, rows_of, titled_column
from searchsite.text.wording import counted

MAX_ENTRY_LENGTH = 200
ENTRIES_SHOWN = 3
COMMENT = re.compile(r"(?:^|(?<=[\s,;\"]))#.*")  # not the # of C# or of a URL's fragment
WORD_SEPARATORS = str.maketrans(dict.fromkeys(";\t，；、", ","))
WORD_COLUMN = re.compile(
    r"(?:(?:key|search )?word|(?:search )?term|phrase|mot|terme|palabra)s?|word ?list|entry|entries|wort|begriffe?",
    re.IGNORECASE,
)
SEED_COLUMN = re.compile(r"(?:(?:seed|site|start)[ _]?)?urls?|(?:seed|(?:web ?)?site|link)s?|address", re.IGNORECASE)
HAS_A_SEED = re.compile(r"://|\w\.[a-z]{2}|\d\.\d+\.\d+\.\d|localhost")
QUOTES = "\"'“”‘’<> "
# A comma or a semicolon inside a URL stays, unless what follows starts like another seed.
NEXT_SEED = re.compile(
    r"""\s+|[,;]+(?=["'\s]|$|https?://|localhost\b|\[|[\w-]+:\d+(?:[/,;]|$)"""
    r"""|(?:[\w-]+\.)+(?!html?\b|php\b|aspx?\b|pdf\b)[a-z]{2,}(?:[/:,;]|$)|\d+\.\d+\.\d+\.\d+)""",
    re.IGNORECASE,
)


class WordList(list[str]):
    summary = ""  # what was taken from the file, since a title can look like any word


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


def parse_words(text: str, name: str) -> WordList:
    column = _word_column(text, name)
    cells: Iterator[tuple[int, str]]
    if column and len(column.titles.cells) > 1:
        rows = column.rows[:-1] if _is_a_total(column.rows[-1]) else column.rows
        cells = ((row.line, COMMENT.sub("", row.cell(column.number))) for row in rows)
    else:
        cells = _every_cell(text, name, after=column.titles.line if column else 0)
    entries: dict[str, str] = {}
    for line, cell in cells:
        if key := key_of(cell):
            try:
                entries.setdefault(key, check_entry(cell))
            except InputError as error:
                raise LineError(name, line, str(error)) from None
    if not entries:
        raise InputError(f"{name} holds no words")
    words = WordList(entries.values())
    words.summary = _summary(name, words, column)
    return words


def _word_column(text: str, name: str) -> Column | None:
    """In a list with one word on each line, a "word" below the first line is a word."""
    column = titled_column(text, name, WORD_COLUMN, _is_a_heading)
    if column and len(column.titles.filled) == 1 and next(rows_of(text, name, ",")).line < column.titles.line:
        return None
    return column


def _is_a_heading(row: Row) -> bool:
    """A heading has one cell, or merged ones, which CSV saves with empty cells between."""
    return len(row.filled) == 1 or not all(map(str.strip, row.cells[:-1]))


def _is_a_total(row: Row) -> bool:
    label, *sums = row.filled
    return label.lower() in ("total", "sum") and bool(sums) and not any(map(str.isalpha, "".join(sums)))


def _every_cell(text: str, name: str, after: int) -> Iterator[tuple[int, str]]:
    for row in rows_of(text.translate(WORD_SEPARATORS), name, ","):
        for cell in row.cells if row.line > after else ():
            entry, is_commented = COMMENT.subn("", cell)
            yield row.line, entry
            if is_commented:
                break


def _summary(name: str, words: list[str], column: Column | None) -> str:
    shown = ", ".join(words[:ENTRIES_SHOWN]) + (", …" if len(words) > ENTRIES_SHOWN else "")
    taken = f"Took {counted(len(words), 'word')} from {name}: {shown}"
    if not column:
        return f'{taken} (every cell, since no column has the title "word")'
    return f'{taken} (below "{column.titles.cell(column.number)}" on line {column.titles.line}, taken for a title)'


def parse_seeds(text: str, name: str = "the seeds") -> list[tuple[int, str]]:
    """Each seed as it was typed, with its line's number. In a table, only the seeds' column is read."""
    column = seed_column(text, name)
    if column and len(column.titles.cells) > 1:
        cells = [(row.line, COMMENT.sub("", row.cell(column.number))) for row in column.rows]
    else:
        rows = column.rows if column else rows_of(text, name, max(DELIMITERS, key=text.count))
        cells = [(row.line, seed) for row in rows for seed in _seeds_in(row)]
    seeds = ((line, cell.strip(QUOTES + ",;\t\u200b")) for line, cell in cells)
    return [(line, seed) for line, seed in seeds if seed]


def seed_column(text: str, name: str) -> Column | None:
    return titled_column(text, name, SEED_COLUMN, lambda row: not HAS_A_SEED.search(row.text))


def _seeds_in(row: Row) -> Iterator[str]:
    """A URL may have commas, so a typed line is not split into cells. A cell of several lines is a note."""
    texts = [cell for cell in row.cells if "\n" not in cell] if "\n" in row.text else [row.text]
    return chain.from_iterable(NEXT_SEED.split(COMMENT.sub("", text)) for text in texts)
