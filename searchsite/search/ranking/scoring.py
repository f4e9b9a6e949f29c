"""The order `best`: the index picks candidates quickly, and the best of them are scored with care.

docs/reference/ranking.md explains each part. The weights are `config.SearchWeights`.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from math import prod
from typing import TYPE_CHECKING, Final

from searchsite.config import SearchWeights
from searchsite.search.backends.interface import ByPage, Reader
from searchsite.search.backends.queries import Boost, Query, Term, any_of, within
from searchsite.search.query.matching import Match
from searchsite.search.ranking.boosts import boosted_candidates, with_boosts
from searchsite.search.ranking.evidence import Evidence, gather
from searchsite.search.ranking.hits import Hit
from searchsite.search.ranking.questions import with_passages_and_meaning
from searchsite.search.ranking.releases import with_other_releases_lower
from searchsite.text.analysis.tokens import terms_of

if TYPE_CHECKING:
    from searchsite.search.vectors.meaning import Meaning

RESCORED: Final = 60
RESCORED_WITHOUT_A_BOOST: Final = 20  # so that a boosted site does not crowd out the page that is plainly meant
ROUGH_WEIGHTS: Final = {"text": 1.0, "title": 0.3, "headings": 0.2, "link_text": 0.4, "parts": 0.5}
LEAST_WEIGHT: Final = 0.001  # a page that matches is listed, whatever the weights
# A long title or many inbound links are no padding, as a long text may be.
OTHER_LENGTH_PENALTY: Final = 0.3
# A name counts whatever the page's length, and little more for standing there twice.
NAMES: Final = ("definition", "partial_definition", "link_name", "whole_title")
NAME_SATURATION: Final = 0.5
SHORT_PAGE_FLOOR: Final = 0.1


def candidates(match: Match, reader: Reader, limit: int, weights: SearchWeights, near: Mapping[int, int]) -> list[Hit]:
    """The best by the index's own score, and those `near` in meaning. Those not worth rescoring have a lower tier."""
    limit = max(limit, RESCORED)
    found = boosted_candidates(candidate_query(match, weights), limit, reader)
    if len(found) <= RESCORED and not near:
        return found
    unboosted = sorted(found, key=lambda hit: -hit.score / hit.factors["boost"])[:RESCORED_WITHOUT_A_BOOST]
    leading = {group: Hit(url_id, original=group) for url_id, group in near.items()}
    leading |= {hit.group: hit for hit in (*found[:RESCORED], *unboosted)}
    return [
        *leading.values(),
        *[Hit(hit.group, hit.score, tier=-1) for hit in found[:limit] if hit.group not in leading],
    ]


def rescored(
    hits: list[Hit], match: Match, reader: Reader, weights: SearchWeights, meaning: "Meaning | None"
) -> list[Hit]:
    """Those of a lower tier keep the index's order, with scores below the others'."""
    groups, rest = {hit.url_id: hit.group for hit in hits if not hit.tier}, [hit for hit in hits if hit.tier]
    if not groups:
        return []
    by_words = weigh(gather(match, reader, groups), groups, match, weights)
    scored = with_boosts(with_passages_and_meaning(by_words, match, reader, weights, meaning), reader)
    scored = with_other_releases_lower(scored, match, reader, weights.other_release)
    scale = 0.999 * min(hit.score for hit in scored) / (rest[0].score or 1) if rest else 1
    return scored + [hit._replace(score=scale * hit.score) for hit in rest]


def candidate_query(match: Match, weights: SearchWeights) -> Query:
    """A flat sum of single terms: the only kind of query in which an index skips the pages that cannot win."""
    terms: list[tuple[Query, float]] = []
    for unit in match.content_units:
        terms += [(Term(name, stem), weight) for name, weight in ROUGH_WEIGHTS.items() for stem in unit.stems]
        terms += ((unit.exact(), weights.exact), (unit.exact("aside"), weights.aside))
        terms += [(unit.synonyms.pages, 1)] if unit.synonyms else []
    terms += [(Term("exact", completion), 1) for completion in match.completions]
    # A symbol beside words helps to rank, but makes no page match.
    terms += [(Term("identifier", name), 1) for name in match.identifiers if terms_of(name) or not match.units]
    terms += [(Term(field, name), 1) for name in match.names for field in ("definition", "link_name")]
    terms += [(Term("whole_title", title), 1) for title in match.titles]
    query = any_of([Boost(each, max(weight, LEAST_WEIGHT)) for each, weight in terms])
    return within(match.pages, query) if match.is_narrowed else query


def weigh(evidence: Evidence, groups: Mapping[int, int], match: Match, weights: SearchWeights) -> list[Hit]:
    parts: dict[int, dict[str, float]] = {url_id: defaultdict(float) for url_id in evidence.url_ids}
    covered, wanted = dict.fromkeys(parts, 0.0), 0.0
    of_text = _length_norms(evidence, "text", parts, weights.length_penalty)

    for unit, word_counts in evidence.words.items():  # BM25F
        importance = match.idfs[unit] * (weights.stop_word if unit.is_stop_word else 1)
        wanted += importance
        worths: dict[int, dict[str, float]] = defaultdict(dict)
        for name, counts in word_counts.items():
            weight = getattr(weights, name)
            norms = of_text if name == "text" else _length_norms(evidence, name, counts, OTHER_LENGTH_PENALTY)
            for url_id, count in counts.items():
                worths[url_id][name] = count * weight / norms[url_id]
        for url_id, by_field in worths.items():
            covered[url_id] += importance
            share = importance * (weights.saturation + 1) / (sum(by_field.values()) + weights.saturation or 1)
            for name, worth in by_field.items():
                parts[url_id][name] += share * worth

    for part, idf, counts in evidence.features:
        is_name, weight = part in NAMES, getattr(weights, part) * idf
        saturation = NAME_SATURATION if is_name else weights.saturation
        for url_id, count in counts.items():
            worth = count if is_name else count / of_text[url_id]
            parts[url_id][part] += weight * worth * (saturation + 1) / (worth + saturation)

    coverages = [each / wanted if wanted else 0 for each in covered.values()]
    signals = evidence.signals | {"coverage": [coverage**2 for coverage in coverages]}
    columns = [_factors(values, getattr(weights, name)) for name, values in signals.items()]
    hits, lengths, mean = [], evidence.lengths["text"], evidence.mean_lengths["text"]
    for (pk, own), coverage, row in zip(parts.items(), coverages, zip(*columns, strict=True), strict=True):
        score, factors = sum(own.values()) * prod(row), dict(zip(signals, row, strict=True))
        hits.append(Hit(pk, score, own, factors, original=groups[pk], coverage=coverage, length=lengths[pk] / mean))
    return hits


def _factors(signal: list[float], weight: float) -> list[float]:
    return [1 + weight * value for value in signal]


def _length_norms(evidence: Evidence, field: str, url_ids: Iterable[int], penalty: float) -> ByPage:
    """A power of the length: BM25's straight line is either too soft on abstracts or too hard on reference pages."""
    lengths, slope = evidence.lengths[field], (1 - SHORT_PAGE_FLOOR) / evidence.mean_lengths[field]
    return {url_id: (SHORT_PAGE_FLOOR + slope * lengths[url_id]) ** penalty for url_id in url_ids}
