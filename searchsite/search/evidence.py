"""What is known about a query's best candidates. `ranking` weighs it."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import pairwise
from math import log1p

from tantivy import DocAddress, Query

from searchsite.corpus.models import Host, WordUrl
from searchsite.search.matching import Match, counted_words
from searchsite.search.reader import Reader, term
from searchsite.search.schema import STEMMED
from searchsite.search.units import Unit, among, any_of, phrase, rarity, within
from searchsite.text.ids import stable_id

NEAR = 6  # words apart
MAX_PAIRS = 16
TANTIVY_K1, TANTIVY_B = 1.2, 0.75


@dataclass
class WordEvidence:
    unit: Unit
    rarity: float
    counts: dict[int, dict[str, float]] = field(default_factory=dict)  # by URL id, then by field


@dataclass
class Evidence:
    """All but `words` are by a name, and then by URL id."""

    url_ids: list[int]
    words: list[WordEvidence]
    relative_lengths: dict[str, dict[int, float]]
    parts: dict[str, dict[int, float]]
    signals: dict[str, dict[int, float]]


def gather(match: Match, reader: Reader, addresses: list[DocAddress]) -> Evidence:
    ids = reader.numbers("id", addresses)
    candidates = among(ids)

    def scores(query: Query) -> dict[int, float]:
        return {pk: score for pk, score in reader.scores(within(candidates, query), len(ids)).items() if score}

    def numbers(name: str) -> dict[int, int]:
        return dict(zip(ids, reader.numbers(name, addresses), strict=True))

    lengths = {
        name: {pk: length / reader.mean_lengths[name] for pk, length in numbers(f"{name}_length").items()}
        for name in STEMMED
    }
    words = []
    for unit in match.units:
        word = WordEvidence(unit, rarity(unit.pages(reader), reader))
        for name, query in _saturations(unit, reader).items():
            for pk, saturation in scores(query).items():
                word.counts.setdefault(pk, {})[name] = _count(saturation, lengths[name][pk])
        if not unit.stems or len(word.counts) < len(ids):  # without its accents, a word may have another stem
            for pk in scores(unit.exact()).keys() - word.counts.keys():
                word.counts[pk] = {"text": 1}
        words.append(word)
    parts = {name: scores(any_of(queries)) for name, queries in _parts(match).items() if queries}
    return Evidence(ids, words, lengths, parts, _signals(match, numbers("host"), numbers("inbound"), numbers("depth")))


def _saturations(unit: Unit, reader: Reader) -> dict[str, Query]:
    """For each field that has the word, a query whose score is count / (count + K), with BM25's other factors out."""
    queries = {}
    for name in STEMMED:
        frequencies = {stem: found for stem in unit.stems if (found := reader.frequency(name, stem))}
        if frequencies:
            queries[name] = any_of(
                Query.boost_query(term(name, stem), 1 / ((TANTIVY_K1 + 1) * rarity(frequency, reader)))
                for stem, frequency in frequencies.items()
            )
    return queries


def _count(saturation: float, relative_length: float) -> float:
    """tantivy's BM25 has fixed constants and one field, so the count is worked back from its score."""
    k = TANTIVY_K1 * (1 - TANTIVY_B + TANTIVY_B * relative_length)
    return k * saturation / max(1 - saturation, 1e-4)


def _parts(match: Match) -> dict[str, list[Query]]:
    telling = match.telling_units
    pairs = [(*one.terms, other.terms[-1]) for one, other in pairwise(match.units)][:MAX_PAIRS]
    spaced = [unit.terms[0] for unit in telling if unit.stems]
    return {
        "exact": [unit.exact() for unit in telling if unit.stems],
        "completions": [term("exact", completion) for completion in match.completions],
        "characters": [unit.exact(name) for unit in telling if not unit.stems for name in ("exact", "title")],
        "aside": [unit.exact("aside") for unit in telling],
        "identifier": [term("identifier", identifier) for identifier in match.identifiers],
        "name": [term("name", name) for name in match.names],
        "whole_title": [term("whole_title", name) for name in match.names],
        "phrase": [phrase("exact", pair) for pair in pairs],
        "nearness": [phrase("exact", pair, NEAR) for pair in list(pairwise(spaced))[:MAX_PAIRS]],
    }


def _signals(
    match: Match, hosts: dict[int, int], inbound: dict[int, int], depths: dict[int, int]
) -> dict[str, dict[int, float]]:
    linked = Host.objects.filter(id__among=set(hosts.values())).values_list("id", "hosts_in", "hosts_out")
    hosts_in, hosts_out = Counter[int](), Counter[int]()
    for host_id, linking, linked_to in linked:
        hosts_in[host_id], hosts_out[host_id] = linking, linked_to
    word_ids = {stable_id(word) for word in counted_words(match.tree)}
    ranks: dict[int, float] = {}
    for url_id, rank in WordUrl.objects.filter(word__among=word_ids).values_list("url_id", "rank"):
        ranks[url_id] = ranks.get(url_id, 0) + rank / len(word_ids)
    return {
        "stored_rank": ranks,
        "inbound_links": {pk: log1p(count) for pk, count in inbound.items()},
        "host_links_in": {pk: log1p(hosts_in[host]) for pk, host in hosts.items()},
        "host_links_out": {pk: log1p(hosts_out[host]) for pk, host in hosts.items()},
        "shallowness": {pk: 1 / (1 + depth) for pk, depth in depths.items()},
    }
