"""How well each excerpt answers, by the best means at hand: the cross-encoder, the sentence model, or words alone."""

from collections.abc import Sequence
from functools import lru_cache
from math import exp
from typing import TYPE_CHECKING

from searchsite.search.answers import cross_encoder
from searchsite.search.answers.shortlist import Excerpt
from searchsite.search.page_texts.excerpts import LONGEST_EXCERPT
from searchsite.search.query.parser import Tree
from searchsite.search.query.questions import is_english

if TYPE_CHECKING:
    from searchsite.search.vectors.inference.transformer import Transformer
    from searchsite.search.vectors.meaning import Meaning

# The cross-encoder's figures are logits, from about -11 to 10.
MOST_TOKENS, LONGEST_QUESTION = 160, 300
LOGITS_FOR_WORDS, LOGITS_FOR_PAGE = 2, 3
SURE_LOGIT, LEAD_IN_LOGITS = 5.5, 10
SURE_WITH_NO_WORD_SHARED = -4  # it rates highly what repeats the question, and a paraphrase far lower
# The others are shares, from 0 to 1.
FOR_PAGE, FOR_SIMILARITY = 0.5, 2
SURE_SIMILARITY, MORE_WITH_EVERY_WORD = 0.5, 0.25
SURE_COVERAGE, LEAD = 1.1, 0.15


def judged(excerpts: Sequence[Excerpt], tree: Tree, meaning: "Meaning | None") -> list[Excerpt]:
    """The best first. Only that one can be likely right: it must be good, and counts the more for its lead."""
    if not excerpts:
        return []
    is_in_english = is_english(tree) and (first := excerpts[0].hit.page) and first.lang == "en"
    if meaning and is_in_english and (model := cross_encoder.ready_model()):
        return _by_cross_encoder(excerpts, tree.words[:LONGEST_QUESTION], model)
    return (meaning and _by_sentence_model(excerpts, meaning)) or _by_words(excerpts)


def _by_cross_encoder(excerpts: Sequence[Excerpt], question: str, model: "Transformer") -> list[Excerpt]:
    logits = [_logit(model, question, each.with_headings) for each in excerpts]
    scores = [
        logit + LOGITS_FOR_WORDS * each.by_words + LOGITS_FOR_PAGE * each.page_share
        for each, logit in zip(excerpts, logits, strict=True)
    ]
    order, lead = _order_and_lead(scores, LEAD_IN_LOGITS)
    logit, shares_words = logits[order[0]], excerpts[order[0]].coverage > 0
    is_sure = logit + lead / 2 >= SURE_LOGIT or (not shares_words and logit >= SURE_WITH_NO_WORD_SHARED)
    # For its page's rank, a logit counts only where it is about sure, and then for much.
    return _ordered(excerpts, order, [2 / (1 + exp((SURE_LOGIT - logit) / 1.5)) for logit in logits], is_sure)


@lru_cache(maxsize=500)
def _logit(model: "Transformer", question: str, text: str) -> float:
    """The box, the results page and its polls ask the same in turn."""
    return float(model.logits(question, text, MOST_TOKENS)[0])


def _by_sentence_model(excerpts: Sequence[Excerpt], meaning: "Meaning") -> list[Excerpt]:
    """Empty while the model is away."""
    if (similarities := meaning.similarities_of([each.with_headings[:LONGEST_EXCERPT] for each in excerpts])) is None:
        return []
    scores = [
        FOR_SIMILARITY * similarity + each.by_words + FOR_PAGE * each.page_share
        for each, similarity in zip(excerpts, similarities, strict=True)
    ]
    order, lead = _order_and_lead(scores, LEAD)
    coverage = excerpts[order[0]].coverage
    is_near = similarities[order[0]] >= SURE_SIMILARITY + MORE_WITH_EVERY_WORD * coverage
    return _ordered(excerpts, order, similarities, is_near or coverage + 2 * lead >= SURE_COVERAGE)


def _by_words(excerpts: Sequence[Excerpt]) -> list[Excerpt]:
    order, lead = _order_and_lead([each.by_words + FOR_PAGE * each.page_share for each in excerpts], LEAD)
    return _ordered(excerpts, order, [0] * len(excerpts), excerpts[order[0]].coverage + 2 * lead >= SURE_COVERAGE)


def _order_and_lead(scores: list[float], most: float) -> tuple[list[int], float]:
    order = sorted(range(len(scores)), key=lambda place: -scores[place])
    return order, min(scores[order[0]] - scores[order[1]], most) if order[1:] else most


def _ordered(excerpts: Sequence[Excerpt], order: list[int], by_model: Sequence[float], is_sure: bool) -> list[Excerpt]:
    return [
        excerpts[place]._replace(by_model=max(by_model[place], 0), is_likely_right=is_sure and place == order[0])
        for place in order
    ]
