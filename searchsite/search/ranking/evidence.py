"""What is known about a query's best candidates. `ranking` weighs it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import log1p

from tantivy import DocAddress, Query

from searchsite.corpus.models import Host, WordUrl
from searchsite.search.backends.embedded.reader import Reader, term
from searchsite.search.backends.embedded.schema import MEASURED, STEMMED
from searchsite.search.query.matching import Match, counted_words
from searchsite.search.query.units import Unit, all_of, among, any_of, phrase, rarity
from searchsite.text.ids import stable_id

NEAR = 6  # words apart
MAX_PAIRS = 12
FEW_PAGES = 300  # scoring this many costs less than picking the candidates out first
TANTIVY_K1, TANTIVY_B = 1.2, 0.75

ByPage = dict[int, float]  # by URL id


@dataclass
class WordEvidence:
    unit: Unit
    rarity: float
    counts: dict[str, ByPage]  # by field


@dataclass
class Clue:
    """Anything else that a page may have: a phrase, a name, a word as it was typed."""

    part: str  # the name of its weight
    rarity: float
    counts: ByPage


@dataclass
class Evidence:
    url_ids: list[int]
    words: list[WordEvidence]
    clues: list[Clue]
    relative_lengths: dict[str, ByPage]  # by field
    signals: dict[str, ByPage]


def gather(match: Match, reader: Reader, addresses: list[DocAddress]) -> Evidence:
    counter = _Counter(reader, addresses)
    words = [_word(unit, counter) for unit in match.units]
    return Evidence(counter.ids, words, list(_clues(match, counter)), counter.lengths, _signals(match, counter))


class _Counter:
    """Counts terms and phrases on the candidates.

    tantivy's BM25 has fixed constants and takes one field at a time, so counts are worked back from its scores.
    They are close, not exact: it rounds a field's length.
    """

    def __init__(self, reader: Reader, addresses: list[DocAddress]) -> None:
        self.reader, self._addresses = reader, addresses
        self.ids = reader.numbers("id", addresses)
        self._candidates = Query.const_score_query(among(self.ids), 0)
        self.lengths = {
            name: {pk: length / reader.mean_lengths[name] for pk, length in self.numbers(f"{name}_length").items()}
            for name in MEASURED
        }

    def numbers(self, name: str) -> dict[int, int]:
        return dict(zip(self.ids, self.reader.numbers(name, self._addresses), strict=True))

    def rarity(self, field: str, text: str) -> float:
        """0 for a term that no page has."""
        return rarity(pages, self.reader) if (pages := self.reader.frequency(field, text)) else 0

    def terms(self, field: str, texts: Sequence[str]) -> ByPage:
        """Of which no page has more than one: a word's stems in several languages."""
        pages = {text: found for text in texts if (found := self.reader.frequency(field, text))}
        query = any_of(Query.boost_query(term(field, text), 1 / rarity(n, self.reader)) for text, n in pages.items())
        return self._counts(field, query, sum(pages.values()))

    def phrase(self, field: str, texts: Sequence[str], slop: int = 0) -> ByPage:
        pages = [self.reader.frequency(field, text) for text in texts]
        boost = 1 / sum(rarity(n, self.reader) for n in pages)
        return self._counts(field, Query.boost_query(phrase(field, texts, slop), boost), min(pages))

    def _counts(self, field: str, query: Query, most_pages: int) -> ByPage:
        if not most_pages:
            return {}
        if most_pages <= FEW_PAGES:
            scores = self.reader.scores(query, most_pages)
        else:
            scores = self.reader.scores(all_of([self._candidates, query]), len(self.ids))
        counts = {}
        for pk, length in self.lengths[field].items():
            if saturation := scores.get(pk, 0) / (TANTIVY_K1 + 1):
                k = TANTIVY_K1 * (1 - TANTIVY_B + TANTIVY_B * length)
                counts[pk] = k * saturation / max(1 - saturation, 1e-4)
        return counts


def _word(unit: Unit, counter: _Counter) -> WordEvidence:
    if unit.stems:
        counts = {name: counter.terms(name, unit.stems) for name in STEMMED}
    else:
        counts = {"text": {}, "title": counter.phrase("title", unit.terms)}
    return WordEvidence(unit, rarity(unit.pages(counter.reader), counter.reader), counts)


def _clues(match: Match, counter: _Counter) -> Iterator[Clue]:
    def of_terms(part: str, field: str, texts: Sequence[str]) -> Clue:
        return Clue(part, max((counter.rarity(field, text) for text in texts), default=0), counter.terms(field, texts))

    def of_phrase(part: str, field: str, texts: Sequence[str], slop: int = 0) -> Clue:
        return Clue(part, sum(counter.rarity(field, text) for text in texts), counter.phrase(field, texts, slop))

    telling = match.telling_units
    for unit in telling:
        yield of_phrase("exact" if unit.stems else "text", "exact", unit.terms)
        yield of_phrase("aside", "aside", unit.terms)
    yield from (of_terms("text", "exact", [completion]) for completion in match.completions)
    yield from (of_terms("identifier", "identifier", [identifier]) for identifier in match.identifiers)
    yield from (of_terms(field, field, match.names) for field in ("definition", "link_name"))
    # As rare as all its words together, so that a page with this very title wins whatever the query's length.
    whole_query = sum(rarity(unit.pages(counter.reader), counter.reader) for unit in telling)
    yield Clue("whole_title", whole_query, counter.terms("whole_title", match.titles))
    yield from (of_terms("partial_definition", "definition", names) for names in match.partial_names)
    for one, other in list(pairwise(match.units))[:MAX_PAIRS]:
        yield of_phrase("phrase", "exact", (*one.terms, other.terms[-1]))
    for one, other in list(pairwise(unit for unit in telling if unit.stems))[:MAX_PAIRS]:
        yield of_phrase("nearness", "exact", (*one.terms, *other.terms), NEAR)


def _signals(match: Match, counter: _Counter) -> dict[str, ByPage]:
    hosts = counter.numbers("host")
    linked = Host.objects.filter(id__among=set(hosts.values())).values_list("id", "hosts_in", "hosts_out")
    links = {host_id: (hosts_in, hosts_out) for host_id, hosts_in, hosts_out in linked}
    word_ids = {stable_id(word) for word in counted_words(match.tree)}
    ranks: ByPage = {}
    for url_id, rank in WordUrl.objects.filter(word__among=word_ids).values_list("url_id", "rank"):
        ranks[url_id] = ranks.get(url_id, 0) + rank / len(word_ids)
    return {
        "stored_rank": ranks,
        "inbound_links": {pk: log1p(count) for pk, count in counter.numbers("inbound").items()},
        "host_links_in": {pk: log1p(links[host][0]) for pk, host in hosts.items() if host in links},
        "host_links_out": {pk: log1p(links[host][1]) for pk, host in hosts.items() if host in links},
        "shallowness": {pk: 1 / (1 + depth) for pk, depth in counter.numbers("depth").items()},
    }
