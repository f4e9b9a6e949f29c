"""The order `best`: tantivy picks candidates quickly, and the best of them are scored with care.

docs/ranking.md explains each part. The weights are `config.SearchWeights`.
"""

from dataclasses import dataclass, field
from math import prod

from tantivy import Query

from searchsite.config import SearchWeights
from searchsite.search.evidence import Evidence, gather
from searchsite.search.matching import Match
from searchsite.search.reader import Reader, term
from searchsite.search.units import any_of, within
from searchsite.text.tokens import terms_of

RESCORED = 60
ROUGH_WEIGHTS = {"text": 1.0, "title": 0.3, "headings": 0.2, "link_text": 0.4}
LEAST_WEIGHT = 0.001  # a page that matches is listed, whatever the weights
# A long title or many inbound links are no padding, as a long text may be.
OTHER_LENGTH_PENALTY = 0.3


@dataclass
class Hit:
    url_id: int
    score: float = 0
    parts: dict[str, float] = field(default_factory=dict)  # summed
    factors: dict[str, float] = field(default_factory=dict)  # multiplied
    tier: int = 0  # a higher one comes first, whatever the score


def best(match: Match, reader: Reader, limit: int, weights: SearchWeights) -> list[Hit]:
    found = reader.best(candidate_query(match, weights), max(limit, RESCORED))
    if not found:
        return []
    hits = weigh(gather(match, reader, [address for _, address in found[:RESCORED]]), weights)
    if rest := found[RESCORED:]:  # they keep tantivy's order, below the lowest of those
        scale = 0.999 * min(hit.score for hit in hits) / (rest[0][0] or 1)
        ids = reader.numbers("id", [address for _, address in rest])
        hits += (Hit(url_id, scale * score) for url_id, (score, _) in zip(ids, rest, strict=True))
    return hits


def candidate_query(match: Match, weights: SearchWeights) -> Query:
    """A flat sum of single terms: the only kind of query in which tantivy skips the pages that cannot win."""
    terms: list[tuple[Query, float]] = []
    for unit in match.telling_units:
        terms += ((term(name, stem), weight) for name, weight in ROUGH_WEIGHTS.items() for stem in unit.stems)
        terms += ((unit.exact(), weights.exact if unit.stems else 1), (unit.exact("aside"), weights.aside))
    terms += ((term("exact", completion), 1) for completion in match.completions)
    # A symbol beside words helps to rank, but makes no page match.
    terms += ((term("identifier", name), 1) for name in match.identifiers if terms_of(name) or not match.units)
    terms += ((term(field, name), 1) for name in match.names for field in ("name", "whole_title"))
    query = any_of(Query.boost_query(each, max(weight, LEAST_WEIGHT)) for each, weight in terms)
    return within(match.pages, query) if match.is_narrowed else query


def weigh(evidence: Evidence, weights: SearchWeights) -> list[Hit]:
    return [_weigh_one(url_id, evidence, weights) for url_id in evidence.url_ids]


def _weigh_one(url_id: int, evidence: Evidence, weights: SearchWeights) -> Hit:
    worth = {}
    for name, lengths in evidence.relative_lengths.items():
        penalty = min(weights.length_penalty, 1) if name == "text" else OTHER_LENGTH_PENALTY
        worth[name] = getattr(weights, name) / (1 - penalty + penalty * lengths[url_id] or 1)
    parts = dict.fromkeys(worth, 0.0)
    covered = wanted = 0.0
    for word in evidence.words:
        importance = word.rarity * (weights.stop_word if word.unit.is_stop_word else 1)
        wanted += importance
        if counts := word.counts.get(url_id):
            covered += importance
            total = sum(count * worth[name] for name, count in counts.items())
            share = importance * (weights.saturation + 1) / (total + weights.saturation or 1)
            for name, count in counts.items():
                parts[name] += share * count * worth[name]
    for name, scores in evidence.parts.items():
        parts[name] = getattr(weights, name, 1.0) * scores.get(url_id, 0)
    factors = {name: 1 + getattr(weights, name) * signal.get(url_id, 0) for name, signal in evidence.signals.items()}
    factors["coverage"] = 1 + weights.coverage * (covered / wanted if wanted else 0) ** 2
    parts = {name: value for name, value in parts.items() if value}
    return Hit(url_id, sum(parts.values()) * prod(factors.values()), parts, factors)
