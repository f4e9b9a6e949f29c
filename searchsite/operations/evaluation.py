"""How good the ranking is, on queries whose right answers someone knows."""

import re
from collections import defaultdict
from dataclasses import dataclass
from itertools import chain
from math import log2
from statistics import mean

from searchsite.config import SearchWeights
from searchsite.corpus.models import Url
from searchsite.corpus.states import SHOWN
from searchsite.corpus.viewers import OPERATOR
from searchsite.errors import InputError
from searchsite.search.engine import search
from searchsite.search.query.parser import MAX_QUERY_LENGTH
from searchsite.text.inputs.files import read_text
from searchsite.text.inputs.tables import DELIMITERS, LineError, Row, rows_of, titled_column
from searchsite.text.urls import canonical, readable

DEPTH = 10
LOOKS_LIKE_A_PAGE = re.compile(r"[^,;]*?(?:/|\.\w)")
COMMENT = re.compile(r"#[^\t]*")  # with a tab, it is a query such as #include
QUOTED = re.compile(r'"(?:[^"]|"")*"')
QUERY_TITLE = re.compile(r"query|queries|q|questions?", re.IGNORECASE)
ANSWER_TITLE = re.compile(r"url|page|answer|expected|link")


@dataclass
class Case:
    query: str
    expected: list[str]  # whole URLs, or their ends
    position: int = 0  # of the first right result; 0 if none is in the top ten
    gain: float = 0


def read_cases(path: str) -> list[Case]:
    """Each line has a query, a tab (or a comma or a semicolon), and its URLs with spaces between."""
    text = read_text(path)
    column = titled_column(text, path, QUERY_TITLE, lambda row: len(row.filled) == 1 and "/" not in row.text)
    has_titles = column and len(column.titles.cells) > 1 and not any(map(LOOKS_LIKE_A_PAGE.match, column.titles.cells))
    faults = []
    # Queries and URLs have commas and semicolons too, so the delimiter is the one that reads the whole file.
    for delimiter in DELIMITERS:
        try:
            # In a typed line, a query's quotation mark need not be closed.
            rows = rows_of(text, path, delimiter, comment=COMMENT, quoted=bool(has_titles) or delimiter != "\t")
            first = column.titles.line if column and has_titles else 0
            table = [_with_phrases(row) if delimiter == "\t" else row for row in rows if row.line >= first]
            if cases := _cases_of(path, table):
                return cases
            raise InputError(f"{path} holds no queries")
        except LineError as fault:
            faults.append(fault)
    raise max(faults, key=lambda fault: fault.line)


def _with_phrases(row: Row) -> Row:
    """Between tabs, quotes make a phrase, unless a spreadsheet put them around every cell or around doubled ones."""
    cells = row.text.split("\t")
    if len(cells) != len(row.cells):
        return row
    is_all_quoted = all(QUOTED.fullmatch(cell) for cell in cells if cell)
    return row._replace(
        cells=[
            cell[1:-1].replace('""', '"') if QUOTED.fullmatch(cell) and (is_all_quoted or '""' in cell[1:-1]) else cell
            for cell in cells
        ]
    )


def _cases_of(path: str, table: list[Row]) -> list[Case]:
    """A first row that names the query's column says where the URLs are too. Its other columns are notes."""
    titles = [cell.strip().lower() for cell in table[0].cells] if table else []
    query_column = next((column for column, title in enumerate(titles) if QUERY_TITLE.fullmatch(title)), None)
    if query_column is None or len(titles) < 2 or any(map(LOOKS_LIKE_A_PAGE.match, titles)):
        query_column, notes = 0, set()
        table = [row._replace(cells=row.filled) for row in table]
    else:
        answers = {column for column, title in enumerate(titles) if ANSWER_TITLE.search(title)}
        notes = {column for column, title in enumerate(titles) if title and answers and column not in answers}
        table = table[1:]
    cases = []
    for row in table:
        query = row.cell(query_column)
        expected = " ".join(c for column, c in enumerate(row.cells) if column not in {query_column, *notes}).split()
        expected = [each.strip('",;') for each in expected]
        if not query or not expected or not all(map(LOOKS_LIKE_A_PAGE.match, expected)):
            expected_form = 'a query, a tab, and the URLs that answer it; or columns titled "query" and "url"'
            raise LineError(path, row.line, f"expected {expected_form}")
        if len(query) > MAX_QUERY_LENGTH:
            raise LineError(path, row.line, f"a query may have {MAX_QUERY_LENGTH:,} characters")
        cases.append(Case(query, list(dict.fromkeys(map(_page_named, expected)))))
    return cases


def _page_named(expected: str) -> str:
    """Two sections of a page are one answer."""
    if "://" in expected:
        return canonical(expected) or expected
    return "/" + re.sub(r"^(?:\.{0,2}/)+", "", expected.partition("#")[0])


def _answers(url: str, expected: str) -> bool:
    if "://" in expected:
        return url == expected
    return url.endswith(expected) or readable(url).endswith(expected)


def not_indexed(cases: list[Case]) -> list[str]:
    """The answers that no stored page has. No weight can make up for those, and most are typing errors."""
    by_last_part = defaultdict(set)
    for expected in (each for case in cases for each in case.expected):
        by_last_part[expected.rpartition("/")[2]].add(expected)
    for url in Url.objects.filter(state__in=SHOWN).values_list("address", flat=True):
        for last in {url.rpartition("/")[2], readable(url).rpartition("/")[2]} & by_last_part.keys():
            by_last_part[last] = {expected for expected in by_last_part[last] if not _answers(url, expected)}
    return sorted(chain.from_iterable(by_last_part.values()))


def evaluate(cases: list[Case], weights: SearchWeights, sort: str = "best", mode: str = "auto") -> dict[str, float]:
    for case in cases:
        results = search(case.query, sort=sort, limit=DEPTH, weights=weights, mode=mode, viewer=OPERATOR).results
        right = [
            position
            for position, result in enumerate(results, 1)
            if any(_answers(url, expected) for url in (result.url, *result.also) for expected in case.expected)
        ]
        ideal = sum(1 / log2(position + 2) for position in range(min(DEPTH, max(len(case.expected), len(right)))))
        case.position, case.gain = next(iter(right), 0), sum(1 / log2(position + 1) for position in right) / ideal
    return {
        "MRR@10": mean(1 / case.position if case.position else 0 for case in cases),
        "nDCG@10": mean(case.gain for case in cases),
        "first": mean(case.position == 1 for case in cases),
        "top 10": mean(case.position > 0 for case in cases),
    }
