"""What a back end is asked for: a small tree of plain values, whose text is already cut into terms.

A term or a phrase scores by BM25, and a Bool by the sum of its clauses.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TypeVar, dataclass_transform

T = TypeVar("T")


@dataclass_transform(frozen_default=True)
def node(cls: type[T]) -> type[T]:
    """Frozen for mypy alone: a search makes a hundred, and a frozen dataclass takes three times as long to make."""
    return dataclass(slots=True, unsafe_hash=True)(cls)


@node
class Term:
    field: str
    value: str | int


@node
class Phrase:
    field: str
    terms: tuple[str, ...]  # two or more
    slop: int = 0


@node
class Prefix:
    """The terms in a row, of which the last may go on."""

    field: str
    terms: tuple[str, ...]


@node
class Range:
    """On a number that can be searched for, or on `length`. Both bounds are included."""

    field: str
    low: int
    high: int


@node
class Among:
    """The pages with these URL ids, in these groups, or for these readers."""

    ids: tuple[int | str, ...]
    field: str = "id"


@node
class WordCount:
    """The pages that have the word as it is written, each scored by exactly how often."""

    word: str


@node
class Everything:
    pass


@node
class Bool:
    """Beside a `must`, the `should` clauses only add to the score. With neither, nothing matches."""

    must: tuple["Query", ...] = ()
    should: tuple["Query", ...] = ()
    must_not: tuple["Query", ...] = ()


@node
class Boost:
    query: "Query"
    factor: float


@node
class Constant:
    query: "Query"
    score: float


Query = Term | Phrase | Prefix | Range | Among | WordCount | Everything | Bool | Boost | Constant
EVERYTHING, NOTHING = Everything(), Bool()
ORIGINALS, COPIES, GROUPED = Term("is_copy", "no"), Term("is_copy", "yes"), Term("is_grouped", "yes")
EDITIONS = Term("has_editions", "yes")


def phrase(field: str, terms: Iterable[str], slop: int = 0) -> Query:
    words = tuple(terms)
    if len(words) > 1:
        return Phrase(field, words, slop)
    return Term(field, words[0]) if words else NOTHING


def any_of(queries: Iterable[Query]) -> Query:
    return Bool(should=tuple(queries))


def all_of(queries: Iterable[Query]) -> Query:
    return Bool(must=tuple(queries))


def among(url_ids: Iterable[int]) -> Query:
    return Among(tuple(url_ids))


def in_groups(group_ids: Iterable[int]) -> Query:
    return Among(tuple(group_ids), "group")


def scored_terms(query: Query) -> Iterator[Term]:
    match query:
        case Term():
            yield query
        case Phrase(field, terms):
            yield from (Term(field, text) for text in terms)
        case Boost(inner):
            yield from scored_terms(inner)
        case Bool(must, should):
            yield from (term for each in (*must, *should) for term in scored_terms(each))


def within(allowed: Query, scored: Query) -> Query:
    """The pages that `allowed` matches, scored by `scored` alone."""
    return Bool(must=(Constant(allowed, 0),), should=(scored,))


def filtered(scored: Query, allowed: Query) -> Query:
    """The pages that both match, scored by `scored` alone."""
    return scored if allowed == EVERYTHING else Bool(must=(scored, Constant(allowed, 0)))
