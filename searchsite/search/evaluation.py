"""How good the ranking is, on queries whose right answers someone knows."""

import csv
import io
import re
from dataclasses import dataclass
from math import log2
from statistics import mean

from searchsite.config import SearchWeights
from searchsite.errors import InputError
from searchsite.search.engine import search
from searchsite.text.files import read_text
from searchsite.text.urls import canonical, readable

DEPTH = 10
LOOKS_LIKE_A_PAGE = re.compile(r"/|\.\w")


@dataclass
class Case:
    query: str
    expected: list[str]  # whole URLs, or their ends
    position: int = 0  # of the first right result; 0 if none is in the top ten
    gain: float = 0


def read_cases(path: str) -> list[Case]:
    """Each line has a query, a tab (or a comma or a semicolon), and its URLs with spaces between."""
    lines = read_text(path).splitlines()
    cases = []
    for number, line in enumerate(lines, 1):
        if not line.strip(" \t,;") or re.fullmatch(r"#[^\t]*|sep=.", line):
            continue
        query, *answers = _cells(line)
        expected = " ".join(answers).split()
        if query.strip() and expected and all(map(LOOKS_LIKE_A_PAGE.search, expected)):
            cases.append(Case(query.strip(), expected))
        elif cases or query.strip().lower() not in ("query", "queries", "q"):
            raise InputError(f"{path}, line {number}: expected a query, a tab, and the URLs that answer it")
    if not cases:
        raise InputError(f"{path} holds no queries")
    return cases


def _cells(line: str) -> list[str]:
    if "\t" in line:
        query, *answers = line.split("\t")
        if re.fullmatch(r'".*"', query) and ('""' in query[1:-1] or answers[0].startswith('"')):  # a spreadsheet's
            query = query[1:-1].replace('""', '"')
        return [query, *(answer.strip('" ') for answer in answers)]
    return next(csv.reader(io.StringIO(line), delimiter=";" if ";" in line else ","))


def _answers(url: str, expected: str) -> bool:
    if "://" in expected:
        return url == canonical(expected)
    ending = "/" + expected.partition("#")[0].lstrip("/")
    return url.endswith(ending) or readable(url).endswith(ending)


def evaluate(cases: list[Case], weights: SearchWeights, sort: str = "best") -> dict[str, float]:
    for case in cases:
        results = search(case.query, sort=sort, limit=DEPTH, weights=weights).results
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
