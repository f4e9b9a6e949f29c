"""A page's best passage and its meaning, which count the more the more a query reads like a question."""

from math import prod
from typing import TYPE_CHECKING

from searchsite.config import SearchWeights
from searchsite.search.backends.interface import Reader
from searchsite.search.query.matching import Match
from searchsite.search.query.questions import is_question
from searchsite.search.ranking.hits import Hit

if TYPE_CHECKING:
    from searchsite.search.vectors.meaning import Meaning

AT_TWO_WORDS, WORDS_OF_A_QUESTION = 0.08, 5
WITHOUT_STOP_WORDS, WITH_AN_IDENTIFIER = 0.4, 0.5
PASSAGE_GIVES_THE_SNIPPET = 0.15
LENGTH_PENALTY, SHORTEST_LENGTH = 0.05, 0.2  # the best of many passages is good by chance alone
PASSAGE_WITHOUT_MEANING = 2
IDF_DAMPING = 0.4  # a question's rarest word is often the asker's own, and not the page's


def question_weight(match: Match, best_coverage: float) -> float:
    """From 0 for a name, which words find best, to 1 for a sentence. Words that no page has together are no name."""
    by_length = AT_TWO_WORDS + (1 - AT_TWO_WORDS) * (match.tree.length - 2) / (WORDS_OF_A_QUESTION - 2)
    weight = min(by_length, 1)
    if len(match.units) == len(match.content_units):
        weight *= WITHOUT_STOP_WORDS
    weight = max(weight, 1 - best_coverage)
    return weight * WITH_AN_IDENTIFIER if match.identifiers else max(weight, AT_TWO_WORDS)


def is_sentence(match: Match) -> bool:
    """Whether it is worth reading the pages' sentences for it. For a name it never is."""
    return bool(match.units) and (question_weight(match, 1) >= WITHOUT_STOP_WORDS or is_question(match.tree))


def with_passages_and_meaning(
    hits: list[Hit], match: Match, reader: Reader, weights: SearchWeights, meaning: "Meaning | None"
) -> list[Hit]:
    """Each is scaled from 0 to 1 among the hits, and added as a share of the best score by words."""
    if not hits or not match.units or (match.tree.is_one_word and meaning is None):
        return hits
    stems = {stem: match.idfs[unit] ** -IDF_DAMPING for unit in match.content_units for stem in unit.stems}
    for unit in match.content_units:
        stems |= dict.fromkeys(unit.synonyms.stems if unit.synonyms else (), match.idfs[unit] ** -IDF_DAMPING)
    lengths = {hit.url_id: max(hit.length, SHORTEST_LENGTH) for hit in hits}
    passages = {passage.url_id: passage for passage in reader.passages(lengths, stems)}
    scores = {url_id: passage.score / lengths[url_id] ** LENGTH_PENALTY for url_id, passage in passages.items()}
    highest = max(scores.values(), default=0) or 1
    by_passage = {url_id: score / highest for url_id, score in scores.items()}
    passage_weight = weights.passage * (1 if meaning else PASSAGE_WITHOUT_MEANING)
    question = question_weight(match, max(hit.coverage for hit in hits))
    scale = question * (max(hit.score for hit in hits) or 1)
    added = {pk: {"passage": scale * passage_weight * by_passage.get(pk, 0)} for pk in lengths}
    if meaning:
        first, share = meaning.scores(set(added)), scale * weights.meaning
        so_far = {
            hit.url_id: hit.score + added[hit.url_id]["passage"] + share * first.get(hit.url_id, 0) for hit in hits
        }
        by_meaning = meaning.scores(set(added), so_far)
        for pk, own in added.items():  # a page with no vectors is as near as its passage is good
            own["meaning"] = share * by_meaning.get(pk, by_passage.get(pk, 0) ** 2)

    def rescored(hit: Hit) -> Hit:
        """The factors weigh words alone, and a score is the sum of its parts times its factors."""
        own, factor = added[hit.url_id], prod(hit.factors.values())
        parts = {**hit.parts, **{name: amount / factor for name, amount in own.items()}}
        passage, is_by_meaning = None, False
        if question >= PASSAGE_GIVES_THE_SNIPPET or not hit.coverage:
            by_words, nearest = passages.get(hit.url_id), meaning.passage_of(hit.url_id) if meaning else None
            is_by_meaning = nearest is not None and (not by_words or own["meaning"] > 2 * own["passage"])
            passage = nearest if is_by_meaning else by_words
        score = sum(own.values(), hit.score)
        return hit._replace(score=score, parts=parts, passage=passage, passage_is_by_meaning=is_by_meaning)

    return list(map(rescored, hits))
