"""A search, from the words typed to the results: a row of stages, none of which changes what it is given."""

import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from searchsite.config import SearchWeights, config
from searchsite.corpus.viewers import STRANGER, Viewer
from searchsite.errors import InputError
from searchsite.search.answers.judging import judged
from searchsite.search.answers.quoting import QuotedAnswer, quoted
from searchsite.search.answers.reranking import with_best_sentences
from searchsite.search.answers.shortlist import Excerpt, shortlist, with_positions
from searchsite.search.backends import queries
from searchsite.search.backends.interface import Reader, Search
from searchsite.search.indexing.opening import consistently, with_index
from searchsite.search.indexing.viewer_reader import ViewerReader
from searchsite.search.query import matching, spelling, suggestions
from searchsite.search.query.custom_fields import with_custom_fields
from searchsite.search.query.flags import with_flags
from searchsite.search.query.parser import MAX_QUERY_LENGTH, Occur, Tree, parse
from searchsite.search.query.questions import is_question, worth_looking_for
from searchsite.search.ranking import scoring
from searchsite.search.ranking.choices import with_choices
from searchsite.search.ranking.hits import Hit, in_order, standing, with_pages
from searchsite.search.ranking.orders import ORDERS
from searchsite.search.ranking.pinning import Pinned, pinned_first, pinned_for, with_pinned
from searchsite.search.ranking.questions import is_sentence
from searchsite.search.results.copies import with_best_copies
from searchsite.search.results.facets import count
from searchsite.search.results.highlights import Highlighters, highlighters_for
from searchsite.search.results.listing import Result, results_of
from searchsite.search.signals import query_answered
from searchsite.search.vectors.availability import meaning_of

if TYPE_CHECKING:
    from searchsite.search.vectors.meaning import Meaning

MAX_LIMIT, MAX_OFFSET = 100, 10_000
TIES_AT_THE_END = 100
SORTS, MODES = ("best", *ORDERS), ("auto", "words")
RELATED = 5
PAGES_READ = 5


@dataclass
class Answer:
    """All that a search found. The name is public, and older than the quoted and the written answers."""

    query: str
    total: int = 0
    corrected: str | None = None
    mended: list[str] = field(default_factory=list)  # the words that were corrected, as they were typed
    missing: list[str] = field(default_factory=list)
    results: list[Result] = field(default_factory=list)
    facets: dict[str, dict[str, int]] = field(default_factory=dict)
    related: list[Result] = field(default_factory=list)  # near in meaning, if there are no results
    suggestion: str | None = None  # a spelling that was not applied
    excluded: list[str] = field(default_factory=list)  # the words and phrases that a - left out
    by_meaning: bool = False
    quoted: QuotedAnswer | None = None  # `answer` in JSON
    to_look_for: list[str] = field(default_factory=list)  # the missing and mended words, without a sentence's filler

    @property
    def notably_missing(self) -> list[str]:
        return [word for word in self.missing if word in self.to_look_for]


class Understood(NamedTuple):
    spelt: spelling.Spelling
    match: matching.Match
    meaning: "Meaning | None"
    pinned: Pinned
    highlighters: Highlighters


def search(
    query: str, *, sort: str = "best", limit: int = 10, offset: int = 0, mend: bool = True, facets: bool = False,
    weights: SearchWeights | None = None, mode: str = "auto", languages: Sequence[str] = (),
    viewer: Viewer = STRANGER, closely: bool = True,
) -> Answer:  # fmt: skip
    """`mend` allows spelling correction. `languages` are the visitor's, and decide between copies.

    Unless `closely`, the leading pages are not read for a question: that is quicker, and quotes no answer.
    """
    for name, value, choices in (("sort", sort, SORTS), ("mode", mode, MODES)):
        if value not in choices:
            raise InputError(f"{name} must be one of {', '.join(choices)}, not {value[:40]!r}")
    if not (0 <= limit <= MAX_LIMIT and 0 <= offset <= MAX_OFFSET):
        raise InputError(f"limit must be from 0 to {MAX_LIMIT}, and offset from 0 to {MAX_OFFSET:,}")
    typed = parse(query)
    if typed.is_empty:
        return Answer(query)
    weights, end = weights or config().search_weights, offset + limit

    def run(reader: ViewerReader) -> Answer:
        understood = understand(typed, reader, mend=mend, by_meaning=mode == "auto")
        candidates = retrieve(understood, reader, sort, end, weights)
        scored = rescore(candidates, understood, reader, sort, weights)
        is_read = closely and sort == "best" and limit and offset < PAGES_READ
        excerpts = read(scored, understood, reader, languages, viewer) if is_read else []
        scored = with_best_sentences(scored, excerpts, weights.sentence)
        scored = with_choices(scored, query, reader, weights) if sort == "best" else scored
        shown = page(scored, understood, offset, end)
        results = present(shown, understood, reader, languages, viewer)

        spelt, match, meaning, pinned, highlighters = understood
        counted = count(with_pinned(match.pages, pinned), reader, facets=facets)
        related = _related(match, reader) if not counted.total and mode == "auto" and match.tree.is_one_word else []
        missing = [] if pinned else [word for word in spelt.missing if word not in match.releases.known]
        return Answer(
            query,
            total=counted.total,
            corrected=spelt.corrected,
            mended=spelt.mended,
            missing=missing,
            results=results,
            facets=counted.facets,
            related=present(related, understood, reader, languages, viewer),
            suggestion=spelt.suggestion,
            excluded=[text.text for text in match.tree.texts if text.occur is Occur.NOT],
            by_meaning=meaning is not None,
            quoted=quoted(excerpts, highlighters) if is_question(match.tree) and not offset else None,
            to_look_for=[*worth_looking_for(missing, match.tree), *worth_looking_for(spelt.mended, typed)],
        )

    started = time.perf_counter()
    found = consistently(run, viewer)
    query_answered.send(sender=None, seconds=time.perf_counter() - started)
    return found


def understand(typed: Tree, reader: Reader, *, mend: bool, by_meaning: bool) -> Understood:
    """What a query asks for. The pages that are near in meaning match too, unless it is a single word."""
    typed = with_custom_fields(typed, reader)
    pinned = pinned_for(typed, reader)
    spelt = spelling.check(typed, reader, mend=mend and not pinned)
    match = matching.read(parse(spelt.corrected[:MAX_QUERY_LENGTH], typed.custom) if spelt.corrected else typed, reader)
    meaning = meaning_of(match, reader) if by_meaning and not match.tree.is_one_word else None
    if meaning and meaning.near:
        near = queries.filtered(queries.in_groups(meaning.near.values()), match.allowed)
        match = replace(match, pages=queries.any_of([match.pages, near]))
    pinned = pinned_for(match.tree, reader) if spelt.corrected else pinned
    return Understood(spelt, match, meaning, pinned, highlighters_for(match.tree, match.term_idfs, match.equivalents))


def retrieve(query: Understood, reader: Reader, sort: str, end: int, weights: SearchWeights) -> list[Hit]:
    """At least the first `end` hits, one of each group of copies, with the scores that the index can give."""
    near = query.meaning.near if query.meaning else {}
    order = partial(scoring.candidates, near=near) if sort == "best" else ORDERS[sort]
    if sort == "best" and end <= scoring.RESCORED:
        return order(query.match, reader, end, weights)
    hits = order(query.match, reader, end + TIES_AT_THE_END, weights)
    standings = sorted(map(standing, hits))
    # Equal scores go by URL. So where a tie runs past these hits, all are fetched that any page could show.
    is_cut_in_a_tie = len(hits) >= end + TIES_AT_THE_END and standings[end - 1] == standings[-1]
    return order(query.match, reader, MAX_OFFSET + MAX_LIMIT, weights) if is_cut_in_a_tie else hits


def rescore(hits: list[Hit], query: Understood, reader: Reader, sort: str, weights: SearchWeights) -> list[Hit]:
    """The other orders have their final scores from the index."""
    return scoring.rescored(hits, query.match, reader, weights, query.meaning) if sort == "best" else hits


def read(hits: list[Hit], query: Understood, reader: Reader, languages: Sequence[str], viewer: Viewer) -> list[Excerpt]:
    """For a sentence, the leading pages' excerpts that may answer it, the best first. Pins leave no others."""
    if not is_sentence(query.match):
        return []
    leading = page(hits, query, 0, min(len(query.pinned) or PAGES_READ, PAGES_READ))
    leading = with_pages(with_best_copies(leading, query.match, reader, languages), viewer, query.match.tree)
    meaning = query.meaning if is_question(query.match.tree) else None  # the models gain nothing on other sentences
    return judged(shortlist(leading, query.match, query.highlighters, meaning), query.match.tree, meaning)


def page(hits: list[Hit], query: Understood, start: int, end: int) -> list[Hit]:
    """The hits at these places, once the pinned pages and then the best come first."""
    return pinned_first(in_order(hits, 0, end), query.pinned)[start:end] if query.pinned else in_order(hits, start, end)


def present(
    hits: list[Hit], query: Understood, reader: Reader, languages: Sequence[str], viewer: Viewer
) -> list[Result]:
    """The best copy of each, with its snippet."""
    match = query.match
    hits = with_best_copies(hits, match, reader, languages)
    if hits and is_sentence(match):
        hits = with_positions(with_pages(hits, viewer, match.tree), match, query.highlighters)
    return results_of(hits, match.tree, query.highlighters, viewer)


def _related(match: matching.Match, reader: Reader) -> list[Hit]:
    if (meaning := meaning_of(match, reader)) is None:
        return []
    passages = filter(None, map(meaning.passage_of, list(meaning.near)[:RELATED]))
    return [Hit(p.url_id, p.score, {"meaning": p.score}, original=meaning.near[p.url_id], passage=p) for p in passages]


def suggest(query: str, viewer: Viewer = STRANGER) -> list[str]:
    return with_index(lambda reader: suggestions.suggest(query, reader), viewer)


def tree_of(query: str, viewer: Viewer = STRANGER) -> Tree:
    """The query as a search reads it, in which a pasted flag is no exclusion."""
    tree = parse(query)
    if "-" not in query and ":" not in query:
        return tree
    return with_index(lambda reader: with_flags(with_custom_fields(tree, reader), reader), viewer)


def sources_of(query: str, viewer: Viewer = STRANGER) -> list[str]:
    """The sources that have pages for the query."""

    def job(reader: ViewerReader) -> list[str]:
        pages, names = matching.read(with_custom_fields(parse(query), reader), reader).pages, reader.filter.sources
        [found] = reader.search(Search(pages, facets=("site_key",), facet_values=len(reader.filter.boosts)))
        return sorted({names[pk] for pk in map(int, found.facets["site_key"]) if pk in names}, key=str.casefold)

    return with_index(job, viewer)


def matching_ids(
    tree: Tree, limit: int, among: Collection[int] | None = None, viewer: Viewer = STRANGER, *, copies: bool = False
) -> list[int]:
    """The URL ids of pages that have the query's words, with no spelling correction and no meaning. Of several
    copies that do, only one, unless `copies` asks for all: the original if that is among them."""
    allowed = queries.EVERYTHING if among is None else queries.among(among)

    def job(reader: Reader) -> list[int]:
        pages = queries.within(queries.all_of([matching.read(tree, reader).pages, allowed]), queries.ORIGINALS)
        return reader.search(Search(pages, limit, collapse=not copies))[0].ids

    return with_index(job, viewer)


def index_size() -> int:
    """Raises OrbweaveError unless the index can answer."""
    return with_index(lambda reader: reader.size if reader.whole.has(queries.EVERYTHING) else 0)
