"""A history as XML, JSON or CSV."""

import json
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC
from xml.sax.saxutils import quoteattr

from searchsite.accounts.models import Search
from searchsite.text.inputs.spreadsheets import csv_lines

VERSION = 1


def _time(search: Search) -> str:
    return search.at.astimezone(UTC).isoformat(timespec="seconds").replace("+00:00", "Z")


def as_xml(searches: Iterable[Search]) -> Iterator[str]:
    yield f'<?xml version="1.0" encoding="UTF-8"?>\n<history version="{VERSION}">\n'
    for search in searches:
        results = "".join(
            f"    <result url={quoteattr(result.url)} title={quoteattr(result.title)}"
            f' position="{result.position}" saved="{str(result.saved).lower()}"/>\n'
            for result in search.results.all()
        )
        yield f'  <search query={quoteattr(search.query)} at="{_time(search)}">\n{results}  </search>\n'
    yield "</history>\n"


def as_json(searches: Iterable[Search]) -> Iterator[str]:
    yield f'{{"version": {VERSION}, "searches": ['
    for number, search in enumerate(searches):
        results = [
            {"url": result.url, "title": result.title, "position": result.position, "saved": result.saved}
            for result in search.results.all()
        ]
        record = json.dumps({"query": search.query, "at": _time(search), "results": results}, ensure_ascii=False)
        yield f"{',' if number else ''}\n{record}"
    yield "\n]}\n"


def as_csv(searches: Iterable[Search]) -> Iterator[str]:
    yield "\ufeff"  # or Excel reads it as Windows-1252
    yield from csv_lines([("query", "at", "position", "url", "title", "saved")])
    for search in searches:
        results = [(str(each.position), each.url, each.title, str(each.saved).lower()) for each in search.results.all()]
        yield from csv_lines((search.query, _time(search), *result) for result in results or [("", "", "", "")])


FORMATS: dict[str, tuple[Callable[[Iterable[Search]], Iterator[str]], str]] = {
    "xml": (as_xml, "application/xml"),
    "json": (as_json, "application/json"),
    "csv": (as_csv, "text/csv"),
}
