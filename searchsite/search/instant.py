"""Results for a query that is still being typed."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

from searchsite.corpus.viewers import STRANGER, Viewer
from searchsite.search import engine
from searchsite.search.indexing.reading import reading
from searchsite.search.query.parser import MAX_QUERY_LENGTH, parse
from searchsite.search.query.suggestions import completed, open_word
from searchsite.search.results.listing import Result
from searchsite.search.results.sections import Section, sections_of
from searchsite.text.languages import STOP_WORDS

PAGES_WITH_FURTHER_SECTIONS, FURTHER_SECTIONS = 3, 2


@dataclass
class InstantAnswer:
    query: str = ""  # as it was searched: with the sources' filters, and its last word completed
    corrected: str | None = None
    suggestion: str | None = None
    look_for: str | None = None
    are_related: bool = False
    results: list[tuple[Result, list[Section]]] = field(default_factory=list)


def search(
    typed: str, sources: Sequence[str] = (), limit: int = 8, languages: Sequence[str] = (), viewer: Viewer = STRANGER
) -> InstantAnswer:
    """The likeliest completion is ranked as the results page would rank it, which a prefix query cannot match: that
    has no stems, titles, phrases or meaning. The prefix query only fills the places that are left."""
    if parse(typed).is_empty:
        return InstantAnswer()
    filters = "".join(f'source:"{name}" ' for name in sources)
    find = partial(engine.search, limit=limit, languages=languages, viewer=viewer)
    answer = find(reading(lambda reader: completed(filters + typed, reader)))
    found = _with_sections(answer.results, answer.corrected or answer.query, PAGES_WITH_FURTHER_SECTIONS)
    by_prefix = []
    if len(found) < limit and open_word(typed) and len(prefixed := f"{filters}{typed}*") <= MAX_QUERY_LENGTH:
        listed = {result.url for result in answer.results}
        by_prefix = [result for result in find(prefixed, mode="words").results if result.url not in listed]
        found += _with_sections(by_prefix[: limit - len(found)], prefixed)

    missed = [word for word in (*answer.missing, *answer.mended) if word not in STOP_WORDS]
    if not found and not missed:
        missed = [" ".join(text.text for text in parse(typed).wanted)]
    return InstantAnswer(
        query=answer.query,
        corrected=answer.corrected and answer.corrected.removeprefix(filters),
        suggestion=answer.suggestion and answer.suggestion.removeprefix(filters),
        look_for=next(filter(None, missed), None),
        are_related=not found and bool(answer.related),
        results=found or _with_sections(answer.related[:limit], answer.query),
    )


def _with_sections(results: list[Result], query: str, detailed: int = 0) -> list[tuple[Result, list[Section]]]:
    tree = parse(query)
    return [
        (result, sections_of(result, tree, FURTHER_SECTIONS if place < detailed else 0))
        for place, result in enumerate(results)
    ]
