"""Results for a query that is still being typed."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

from searchsite.corpus.viewers import STRANGER, Viewer
from searchsite.search import engine
from searchsite.search.answers.quoting import QuotedAnswer
from searchsite.search.indexing.opening import with_index
from searchsite.search.query.last_word import open_word, readings
from searchsite.search.query.parser import MAX_QUERY_LENGTH, parse
from searchsite.search.query.questions import is_question
from searchsite.search.results.facets import narrowing
from searchsite.search.results.listing import Result
from searchsite.search.results.sections import Section, sections_of

LEADING_PAGES = 3
FURTHER_SECTIONS = 2  # of each leading page


@dataclass
class InstantResults:
    query: str = ""  # as it was searched: with the sources' filters, and its last word completed
    corrected: str | None = None
    suggestion: str | None = None
    look_for: str | None = None
    are_related: bool = False
    quoted: QuotedAnswer | None = None
    filters: dict[str, int] = field(default_factory=dict)
    results: list[tuple[Result, list[Section]]] = field(default_factory=list)


def search(
    typed: str, sources: Sequence[str] = (), limit: int = 8, languages: Sequence[str] = (), viewer: Viewer = STRANGER
) -> InstantResults:
    """The likeliest completion is ranked as the results page would rank it, which a prefix query cannot match: that
    has no stems, titles, phrases or meaning. The prefix query only fills the places that are left."""
    if parse(typed).is_empty:
        return InstantResults()
    filters = "".join(f'source:"{name}" ' for name in sources)
    find = partial(engine.search, limit=limit, languages=languages, viewer=viewer)
    likeliest, *less_likely = with_index(lambda reader: readings(filters + typed, reader), viewer)
    answer, others = find(likeliest, facets=True), [find(query, closely=False) for query in less_likely]
    found = _merged([answer, *others], LEADING_PAGES)[:limit]
    if not others and len(found) < limit and open_word(typed) and len(filters + typed) < MAX_QUERY_LENGTH:
        found = _merged([answer, find(f"{filters}{typed}*", mode="words", closely=False)], limit)[:limit]

    related = [(result, answer.query) for result in answer.related[:limit]]
    missed = answer.to_look_for or ([] if found or is_question(parse(typed)) else [parse(typed).words])
    return InstantResults(
        query=answer.query,
        corrected=answer.corrected and answer.corrected.removeprefix(filters),
        suggestion=answer.suggestion and answer.suggestion.removeprefix(filters),
        look_for=next(filter(None, missed), None),
        are_related=bool(related) and not found,
        quoted=answer.quoted,
        filters=narrowing(answer.facets, answer.total),
        results=[
            (result, sections_of(result, parse(query), FURTHER_SECTIONS if place < LEADING_PAGES else 0))
            for place, (result, query) in enumerate(found or related)
        ],
    )


def _merged(answers: list[engine.Answer], leading: int) -> list[tuple[Result, str]]:
    """Each page once, with the query that found it. Every answer's leading pages come before the rest of any."""
    pages: dict[str, tuple[Result, str]] = {}
    for part in (slice(leading), slice(leading, None)):
        for answer in answers:
            for result in answer.results[part]:
                pages.setdefault(result.address, (result, answer.corrected or answer.query))
    return list(pages.values())
