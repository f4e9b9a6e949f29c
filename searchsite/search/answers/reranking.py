"""A page's best sentence counts for its rank."""

from collections.abc import Sequence
from math import exp, prod

from searchsite.search.answers.shortlist import Excerpt
from searchsite.search.ranking.hits import Hit

SPREAD = 4  # an excerpt that scores this much less than the best gains about a third as much


def with_best_sentences(hits: list[Hit], excerpts: Sequence[Excerpt], weight: float) -> list[Hit]:
    """`excerpts` come best first. Pages only gain, so those that were not read keep their places."""
    if not excerpts:
        return hits
    best_of = {excerpt.hit.group: excerpt for excerpt in reversed(excerpts) if not excerpt.hit.pinned}
    most = weight * max(excerpt.hit.score / excerpt.hit.factors.get("boost", 1) for excerpt in excerpts)

    def rescored(excerpt: Excerpt) -> Hit:
        hit = excerpt.hit
        gain = most * exp((excerpt.score - excerpts[0].score) / SPREAD) * hit.factors.get("boost", 1)
        parts = {**hit.parts, "sentence": gain / prod(hit.factors.values())} if gain else hit.parts
        return hit._replace(score=hit.score + gain, parts=parts, position=excerpt.position)

    return [rescored(best_of[hit.group]) if hit.group in best_of else hit for hit in hits]
