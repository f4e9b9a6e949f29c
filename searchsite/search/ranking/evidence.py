"""What is known about a query's best candidates. `scoring` weighs it."""

from collections.abc import Collection, Iterator
from heapq import nlargest
from itertools import pairwise
from math import log1p
from typing import NamedTuple

from searchsite.config import config
from searchsite.corpus.db.compiled_queries import Ids, compiled
from searchsite.corpus.models import Host, WordUrl
from searchsite.search.backends.interface import ByPage, Counting, Features, Reader
from searchsite.search.backends.queries import Term, among
from searchsite.search.fields import STEMMED
from searchsite.search.indexing.viewer_reader import ViewerReader
from searchsite.search.query.matching import Match, counted_words
from searchsite.search.query.units import Unit
from searchsite.search.ranking.word_counts import counts_of_each
from searchsite.text.analysis.counting import rank
from searchsite.text.ids import stable_id

NEAR = 6  # words apart
MAX_PAIRS = 12

_host_links = compiled(lambda: Host.objects.filter(id__in=Ids(0)).values_list("id", "hosts_in", "hosts_out"))
_stored_ranks = compiled(lambda: WordUrl.objects.filter(word__in=Ids(0)).values_list("word", "url", "rank"))


class Feature(NamedTuple):
    """Anything else that a page may have: a phrase, a name, a word as it was typed."""

    part: str  # the name of its weight
    idf: float
    counts: ByPage


class Evidence(NamedTuple):
    words: dict[Unit, dict[str, ByPage]]  # their counts, by field
    features: list[Feature]
    relative_lengths: dict[str, ByPage]  # by field
    signals: dict[str, ByPage]


def gather(match: Match, reader: Reader, url_ids: Collection[int]) -> Evidence:
    of_words, others = {unit: _countings_of(unit) for unit in match.units}, list(_other_countings(match))
    countings = [*(each for own in of_words.values() for each in own), *(each for _, each in others)]
    found = reader.features(url_ids, countings)
    frequencies = reader.frequencies({Term(each.field, text) for _, each in others for text in each.terms})

    def idf_of(part: str, counting: Counting) -> float:
        each = [reader.idf(pages) for text in counting.terms if (pages := frequencies[Term(counting.field, text)])]
        if part == "whole_title":  # as rare as all its words, so that this very title wins whatever the query's length
            words = sum(match.idfs[unit] for unit in match.content_units)
            is_command = any(text.is_flag for text in match.tree.wanted[1:])  # whose words are common in its manual
            return words + (max(each, default=0) if is_command else 0)
        return sum(each) if counting.is_phrase else max(each, default=0)

    return Evidence(
        words={unit: _by_field(own, found) for unit, own in of_words.items()},
        features=[Feature(part, idf_of(part, each), found.counts[each]) for part, each in others],
        relative_lengths={
            name: {pk: length / reader.mean_lengths[name] for pk, length in found.numbers[f"{name}_length"].items()}
            for name in STEMMED
        },
        signals=_signals(match, found, reader),
    )


def _countings_of(unit: Unit) -> list[Counting]:
    return [*(Counting(field, unit.stems) for field in STEMMED), *(unit.synonyms.countings if unit.synonyms else ())]


def _by_field(countings: list[Counting], found: Features) -> dict[str, ByPage]:
    """A synonym's occurrences add to the word's own. A phrase is counted in `exact`, which stands for the text."""
    counts: dict[str, ByPage] = {field: {} for field in STEMMED}
    for counting in countings:
        own = counts["text" if counting.field == "exact" else counting.field]
        for url_id, count in found.counts[counting].items():
            own[url_id] = own.get(url_id, 0) + count
    return counts


def _other_countings(match: Match) -> Iterator[tuple[str, Counting]]:
    """Each with the name of its weight."""
    for unit in match.content_units:
        yield "exact", Counting("exact", unit.terms, is_phrase=True)
        yield "aside", Counting("aside", unit.terms, is_phrase=True)
    yield from (("text", Counting("exact", (completion,))) for completion in match.completions)
    yield from (("identifier", Counting("identifier", (identifier,))) for identifier in match.identifiers)
    yield from ((field, Counting(field, tuple(match.names))) for field in ("definition", "link_name"))
    yield "whole_title", Counting("whole_title", tuple(match.titles))
    yield from (("partial_definition", Counting("definition", tuple(names))) for names in match.partial_names)
    for one, other in list(pairwise(match.units))[:MAX_PAIRS]:
        yield "phrase", Counting("exact", one.followed_by(other), is_phrase=True)
    for one, other in list(pairwise(unit for unit in match.content_units if len(unit.terms) == 1))[:MAX_PAIRS]:
        yield "nearness", Counting("exact", (*one.terms, *other.terms), is_phrase=True, slop=NEAR)


def _listed_ranks(words: list[str], url_ids: Collection[int], reader: Reader) -> Iterator[tuple[int, float]]:
    """Hidden pages push others off a word's stored list. Where there are any, it is made anew from the candidates."""
    stored = _stored_ranks(set(map(stable_id, words)))
    if not isinstance(reader, ViewerReader) or reader.filter.shows_all:
        yield from ((url_id, value) for _, url_id, value in stored)
        return
    listed, weights = {word_id for word_id, _, _ in stored}, config().rank_weights
    keys = [word for word in words if stable_id(word) in listed]
    for pages in counts_of_each(keys, reader.whole, among(url_ids), own_ids=True).values():
        ranks = [(pk, rank(matches, children, length, weights)) for pk, matches, children, length in pages]
        floor = min(nlargest(config().pages_per_word, (value for _, value in ranks)), default=0)
        yield from (each for each in ranks if each[1] >= floor)


def _signals(match: Match, found: Features, reader: Reader) -> dict[str, ByPage]:
    hosts = found.numbers["host_id"]
    links = {host_id: (hosts_in, hosts_out) for host_id, hosts_in, hosts_out in _host_links(set(hosts.values()))}
    words = counted_words(match.tree)
    ranks: ByPage = {}
    for url_id, value in _listed_ranks(words, hosts, reader):
        ranks[url_id] = ranks.get(url_id, 0) + value / len(words)
    return {
        "stored_rank": ranks,
        "inbound_links": {pk: log1p(count) for pk, count in found.numbers["inbound"].items()},
        "host_links_in": {pk: log1p(links[host][0]) for pk, host in hosts.items() if host in links},
        "host_links_out": {pk: log1p(links[host][1]) for pk, host in hosts.items() if host in links},
        "shallowness": {pk: 1 / (1 + depth) for pk, depth in found.numbers["depth"].items()},
    }
