"""Inverse document frequency."""

from collections.abc import Iterable
from math import log

from searchsite.search.backends.interface import Reader
from searchsite.search.backends.queries import Term
from searchsite.search.query.units import Unit


def idf(pages_with_it: int, reader: Reader) -> float:
    """As BM25 has it."""
    pages = max(reader.size_with_replaced, pages_with_it)
    return log(1 + (pages - pages_with_it + 0.5) / (pages_with_it + 0.5))


def idfs_of(units: Iterable[Unit], reader: Reader) -> dict[Unit, float]:
    units = list(units)
    frequencies = reader.frequencies({term for unit in units for term in unit.counted_terms})
    pages = {unit: max(unit.pages_by(frequencies), unit.synonyms.frequency if unit.synonyms else 0) for unit in units}
    return {unit: idf(count, reader) for unit, count in pages.items()}


class TermIdfs:
    def __init__(self, terms: Iterable[Term], reader: Reader) -> None:
        self._idfs = {(t.field, t.value): idf(n, reader) for t, n in reader.frequencies(terms).items() if n}

    def of(self, field: str, text: str) -> float:
        """0 for a term that no page has."""
        return self._idfs.get((field, text), 0)
