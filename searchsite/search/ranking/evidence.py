"""What is known about a query's best candidates. `scoring` weighs it."""

from collections.abc import Collection, Iterator, Mapping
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
    url_ids: Collection[int]
    words: dict[Unit, dict[str, ByPage]]  # their counts, by field
    features: list[Feature]
    lengths: Mapping[str, Mapping[int, int]]  # by field
    mean_lengths: Mapping[str, float]
    signals: dict[str, list[float]]  # in the order of `url_ids`


def gather(match: Match, reader: Reader, url_ids: Collection[int]) -> Evidence:
    of_words, others = {unit: _countings_of(unit) for unit in match.units}, list(_other_countings(match))
    countings = [*(each for own in of_words.values() for each in own), *(each for _, each in others)]
    found = reader.features(url_ids, countings)
    had = [(part, each) for part, each in others if found.counts[each]]
    frequencies = reader.frequencies({Term(each.field, text) for _, each in had for text in each.terms})

    def idf_of(part: str, counting: Counting) -> float:
        each = [reader.idf(pages) for text in counting.terms if (pages := frequencies[Term(counting.field, text)])]
        if part == "whole_title":  # as rare as all its words, so that this very title wins whatever the query's length
            words = sum(match.idfs[unit] for unit in match.content_units)
            is_command = any(text.is_flag for text in match.tree.wanted[1:])  # whose words are common in its manual
            return words + (max(each, default=0) if is_command else 0)
        return sum(each) if counting.is_phrase else max(each, default=0)

    return Evidence(
        url_ids=found.numbers["depth"].keys(),
        words={unit: _by_field(own, found) for unit, own in of_words.items()},
        features=[Feature(part, idf_of(part, each), found.counts[each]) for part, each in had],
        lengths={name: found.numbers[f"{name}_length"] for name in STEMMED},
        mean_lengths=reader.mean_lengths,
        signals=_signals(match, found, reader),
    )


def _countings_of(unit: Unit) -> list[Counting]:
    return [*(Counting(field, unit.stems) for field in STEMMED), *(unit.synonyms.countings if unit.synonyms else ())]


def _by_field(countings: list[Counting], found: Features) -> dict[str, ByPage]:
    """A synonym's occurrences add to the word's own. A phrase is counted in `exact`, which stands for the text."""
    counts: dict[str, ByPage] = {}
    for counting in countings:
        field, own = "text" if counting.field == "exact" else counting.field, found.counts[counting]
        counts[field] = own | {pk: count + own.get(pk, 0) for pk, count in counts.get(field, {}).items()}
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


def _signals(match: Match, found: Features, reader: Reader) -> dict[str, list[float]]:
    hosts, words = found.numbers["host_id"], counted_words(match.tree)
    links = {pk: (log1p(into), log1p(out)) for pk, into, out in _host_links(set(hosts.values()))}
    of_hosts = [links.get(host, (0, 0)) for host in hosts.values()]
    ranks = dict.fromkeys(hosts, 0.0)
    for url_id, value in _listed_ranks(words, hosts, reader):
        if url_id in ranks:
            ranks[url_id] += value / len(words)
    return {
        "stored_rank": list(ranks.values()),
        "inbound_links": list(map(log1p, found.numbers["inbound"].values())),
        "host_links_in": [into for into, _ in of_hosts],
        "host_links_out": [out for _, out in of_hosts],
        "shallowness": [1 / (1 + depth) for depth in found.numbers["depth"].values()],
    }
