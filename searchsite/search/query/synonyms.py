"""The operator's synonyms, and 750 ml for 750ml. They widen a query as it is read, so a change needs no reindex.

A page that has a synonym counts as having the words that were typed. A synonym of several words must stand in a row.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import groupby, pairwise
from typing import NamedTuple

from django.db.models import Func

from searchsite.corpus.db.compiled_queries import compiled
from searchsite.search.backends.interface import Completion, Counting, Reader, Search
from searchsite.search.backends.queries import Query, any_of, phrase
from searchsite.search.fields import STEMMED
from searchsite.search.models import SynonymGroup
from searchsite.search.query.parser import Occur, Text, Tree
from searchsite.search.query.units import Synonyms, Unit, units_of
from searchsite.text.analysis.languages import DEFAULT, stems_in
from searchsite.text.analysis.tokens import is_unspaced, terms_of

MOST_IN_A_QUERY, MOST_QUANTITIES = 60, 4
FORMS_COMPARED = 20
QUANTITY = re.compile(r"(\d{1,9}) ?([^\W\d_]{1,4})")  # 750ml, 16 GB

Key = tuple[str, ...]


class Listed(NamedTuple):
    """A word or a phrase of the query that has synonyms."""

    terms: tuple[str, ...]
    others: tuple[str, ...]

    def covers(self, terms: Sequence[str]) -> bool:
        return bool(terms) and set(terms) <= set(self.terms)


class _Table(NamedTuple):
    others: dict[Key, list[str]]  # the other members of each text's groups
    longest: int


_version = compiled(
    lambda: SynonymGroup.objects.values_list(
        Func("id", function="COUNT"), Func("changed_at", function="MAX")
    ).order_by()
)


def listed_in(tree: Tree) -> list[Listed]:
    if not (table := _table(*_version()[0])).others:
        return []
    found, room = [], MOST_IN_A_QUERY
    for terms, others in dict.fromkeys(each for run in _runs_in(tree) for each in _listed_among(run, table)):
        if others := others[:room]:
            found.append(Listed(terms, others))
            room -= len(others)
    return found


def equivalents_in(tree: Tree, reader: Reader | None = None) -> list[Listed]:
    """What the operator has listed, and each quantity written the other way, if the reader has a page with that."""
    quantities = list(dict.fromkeys(each for run in _runs_in(tree) for each in _quantities_among(run)))
    del quantities[MOST_QUANTITIES:]
    found = (each for each in quantities if not reader or reader.has(phrase("exact", each.others[0].split())))
    return [*found, *listed_in(tree)]


def with_synonyms(units: list[Unit], tree: Tree, all_listed: list[Listed], reader: Reader) -> list[Unit]:
    """The query's units, each with what may stand for it. A prefix that is a whole listed word becomes a unit too."""
    for listed in all_listed:
        prefixes = (text for text in tree.wanted if text.is_prefix and listed.covers(terms_of(text.text)))
        units = list(dict.fromkeys([*units, *(unit for text in prefixes for unit in units_of(text.text, reader))]))
        found = _looked_up(listed.others, reader)
        units = [replace(unit, synonyms=found) if listed.covers(unit.terms) else unit for unit in units]
    return units


def standing_for(text: Text, tree: Tree, reader: Reader) -> list[Query]:
    """The pages that have a synonym of a required word."""
    listed = equivalents_in(tree, reader) if _is_widened(text) else []
    return [_looked_up(each.others, reader).pages for each in listed if each.covers(terms_of(text.text))]


def rewordings_of(tree: Tree, listed: list[Listed]) -> tuple[str, ...]:
    """The synonyms of the query as a whole."""
    return next((each.others for each in listed if each.terms == tuple(terms_of(tree.words))), ())


def _runs_in(tree: Tree) -> list[Sequence[str]]:
    runs = (run for is_widened, run in groupby(tree.texts, _is_widened) if is_widened)
    return [terms_of(" ".join(text.text for text in run)) for run in runs]


def _quantities_among(terms: Sequence[str]) -> Iterator[Listed]:
    """750ml is also 750 ml, and the reverse."""
    for typed in (*zip(terms), *pairwise(terms)):
        if (parts := QUANTITY.fullmatch(" ".join(typed))) and not is_unspaced(parts[2]):
            yield Listed(typed, (("" if len(typed) > 1 else " ").join(parts.groups()),))


def _is_widened(text: Text) -> bool:
    """Quotes, `title:` and exclusions ask for the very words."""
    return text.occur is not Occur.NOT and not (text.is_phrase or text.in_title or text.is_flag)


def _listed_among(terms: Sequence[str], table: _Table) -> Iterator[Listed]:
    """From left to right, the longest phrase first."""
    key, start = _key_of(terms), 0
    while start < len(terms):
        ends = range(min(len(terms), start + table.longest), start, -1)
        if end := next((end for end in ends if key[start:end] in table.others), 0):
            yield Listed(tuple(terms[start:end]), tuple(dict.fromkeys(table.others[key[start:end]])))
        start = end or start + 1


def _key_of(terms: Sequence[str]) -> Key:
    """Endings do not matter: "purchase orders" has the synonyms of "purchase order"."""
    return tuple(stems_in(DEFAULT)[term] for term in terms)


@lru_cache(maxsize=1)
def _table(*version: object) -> _Table:
    """`version` changes with every edit, whichever process makes it."""
    others: dict[Key, list[str]] = defaultdict(list)
    for group in SynonymGroup.objects.order_by("terms"):
        keys = {text: _key_of(terms_of(text)) for text in group.texts}
        for key in keys.values():
            others[key] += (text for text in keys if keys[text] != key)
    return _Table(dict(others), max(map(len, others), default=0))


def _looked_up(texts: Sequence[str], reader: Reader) -> Synonyms:
    units = {text: units_of(text, reader) for text in texts}
    words = [own[0] for own in units.values() if len(own) == 1]
    phrases = {tuple(terms_of(text)): own for text, own in units.items() if len(own) > 1}
    in_a_row = [Counting("exact", terms, is_phrase=True) for terms in _with_other_endings(list(phrases), reader)]
    for own in phrases.values():
        by_language = zip(*(unit.stems for unit in own), strict=True)
        in_a_row += (Counting("title", stems, is_phrase=True) for stems in by_language)
    pages = any_of([*(word.anywhere() for word in words), *(phrase(each.field, each.terms) for each in in_a_row)])
    return Synonyms(
        pages,
        frequency=reader.search(Search(pages, total=True))[0].total,
        countings=(*(Counting(field, word.stems) for word in words for field in STEMMED), *in_a_row),
        stems=tuple(stem for own in units.values() for unit in own if not unit.is_stop_word for stem in unit.stems),
    )


def _with_other_endings(phrases: list[tuple[str, ...]], reader: Reader) -> list[tuple[str, ...]]:
    """Only unstemmed terms have positions in the index, so the plural of a phrase is a phrase of its own."""
    stems = stems_in(DEFAULT)
    starts = (last[: max(len(stems[last]) - 1, 3)] for *_, last in phrases)  # policy, policies: polic
    found = reader.completions(*(Completion("exact", start, FORMS_COMPARED) for start in starts)) if phrases else []
    return [
        (*first, form)
        for (*first, last), forms in zip(phrases, found, strict=True)
        for form in dict.fromkeys([last, *forms])
        if stems[form] == stems[last]
    ]
