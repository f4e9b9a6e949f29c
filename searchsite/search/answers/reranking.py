"""A page's best sentence counts for its rank."""

from collections.abc import Sequence
from math import prod

from searchsite.search.answers.shortlist import Excerpt
from searchsite.search.ranking.hits import Hit

CHARACTERS_A_LINK_OF_CONTENTS = 100  # a page with links this close together is a table of contents


def with_best_sentences(hits: list[Hit], excerpts: Sequence[Excerpt], weight: float) -> list[Hit]:
    """`excerpts` come best first. Pages only gain, so those that were not read keep their places."""
    by_group: dict[int, list[Excerpt]] = {}
    for excerpt in excerpts:
        if not excerpt.hit.pinned:
            by_group.setdefault(excerpt.hit.group, []).append(excerpt)
    scale = weight * max((each.hit.score / _boost_of(each.hit) for each in excerpts), default=0)

    def rescored(own: list[Excerpt]) -> Hit:
        hit = own[0].hit
        gain = scale * _boost_of(hit) * _prose_share(own[0]) * max(each.by_words + each.by_model for each in own)
        parts = {**hit.parts, "sentence": gain / prod(hit.factors.values())} if gain else hit.parts
        is_only_by_words = hit.passage_is_by_meaning and not own[0].by_model  # then its passage knows better
        return hit._replace(score=hit.score + gain, parts=parts, position=None if is_only_by_words else own[0].position)

    return [rescored(by_group[hit.group]) if hit.group in by_group else hit for hit in hits]


def _prose_share(excerpt: Excerpt) -> float:
    """A table of contents has a question's words in its lines, and never the answer."""
    links = excerpt.hit.page.children if excerpt.hit.page else 0
    return max(0, 1 - CHARACTERS_A_LINK_OF_CONTENTS * links / sum(len(block.text) for block in excerpt.page.blocks))


def _boost_of(hit: Hit) -> float:
    return hit.factors.get("boost", 1) or 1
