"""Pages that are like a page, by the cosine of their TF-IDF vectors."""

import heapq
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from math import hypot, log

from searchsite.corpus.access.visibility import address_at, visible_ids
from searchsite.corpus.db import bulk
from searchsite.corpus.models import Page, Site, Url
from searchsite.corpus.states import SHOWN
from searchsite.corpus.viewers import STRANGER, Viewer
from searchsite.corpus.writing import content
from searchsite.corpus.writing.redirect_chains import chains_from
from searchsite.errors import InputError
from searchsite.search.backends.interface import Reader, Search
from searchsite.search.backends.queries import ORIGINALS, Boost, Query, Term, among, any_of, filtered, within
from searchsite.search.indexing.opening import consistently
from searchsite.search.indexing.viewer_reader import ViewerReader
from searchsite.search.query.matching import read
from searchsite.search.query.parser import parse
from searchsite.search.ranking.hits import Hit, in_order
from searchsite.search.results.copies import with_best_copies
from searchsite.search.results.highlights import highlighters_for
from searchsite.search.results.listing import Result, results_of
from searchsite.text.analysis.counting import Phrases, tally
from searchsite.text.analysis.languages import STOP_WORDS
from searchsite.text.analysis.tokens import fold, pieces_of
from searchsite.text.documents import Document
from searchsite.text.ids import stable_id

QUERY_TERMS = 40
CANDIDATES = 100
CANDIDATES_OF_A_SITE = 500


def similar_to(
    url: str, *, limit: int = 10, offset: int = 0, site: Site | None = None, viewer: Viewer = STRANGER
) -> list[Result]:
    """With `site`, among its pages alone. The index picks candidates by the page's heaviest terms."""
    url_id = _shown_id(url, viewer)

    def job(reader: ViewerReader) -> list[Result]:
        hits = _hits(reader, url_id, site.id if site else None)
        no_words = parse("")
        return results_of(in_order(hits, offset, offset + limit), no_words, highlighters_for(no_words), viewer)

    return consistently(job, viewer)


def _shown_id(url: str, viewer: Viewer) -> int:
    """Through redirects, and from a copy to its original if the viewer may see that."""
    [chain] = chains_from([stable_id(address_at(url, viewer))], through_copies=True).values()
    visible = visible_ids(chain, viewer)
    stored = set(Url.objects.filter(id__among=visible, state__in=SHOWN).values_list("id", flat=True))
    if chain[0] not in visible or not stored:
        raise InputError("that page is not in the index")
    return max(stored, key=chain.index)


@lru_cache(maxsize=4)  # for the next page of the same list
def _hits(reader: ViewerReader, url_id: int, site_id: int | None) -> list[Hit]:
    counts = next((_term_counts(document) for _, document in content.documents_of([url_id])), {})
    frequencies = _frequencies(counts, reader)
    own = _vector(counts, frequencies, reader)
    heaviest = heapq.nlargest(QUERY_TERMS, (text for text in own if frequencies[text] > 1), key=own.__getitem__)
    query = any_of(Boost(Term("exact", text), own[text]) for text in heaviest)
    if site_id is not None:
        query = within(among(Site(id=site_id).holdings.values_list("url_id", flat=True)), query)
    candidates = _candidates(query, url_id, CANDIDATES if site_id is None else CANDIDATES_OF_A_SITE, reader)
    hits = []
    for batch in bulk.batches(candidates, CANDIDATES):
        others = {other_id: _term_counts(document) for other_id, document in content.documents_of(batch)}
        frequencies |= _frequencies(set().union(*others.values()) - frequencies.keys(), reader)
        for other_id, counts in others.items():
            other = _vector(counts, frequencies, reader)
            cosine = sum(own[text] * other[text] for text in own.keys() & other.keys())
            hits.append(Hit(other_id, cosine, {"cosine": cosine}))
    return hits


def _candidates(query: Query, url_id: int, limit: int, reader: ViewerReader) -> set[int]:
    match = read(parse(""), reader)
    if reader.filter.shows_all and not match.releases.have_editions:
        return reader.scores(filtered(query, ORIGINALS), limit).keys() - {url_id}
    # A copy stands in for a hidden original.
    own, found = reader.search(
        Search(among([url_id]), 1, numbers=("group",)), Search(query, limit, numbers=("group",), collapse=True)
    )
    groups = zip(found.ids, found.numbers["group"], strict=True)
    hits = [Hit(other, original=group) for other, group in groups if group not in own.numbers["group"]]
    language = list(Page.objects.filter(url=url_id).values_list("lang", flat=True))
    return {hit.url_id for hit in with_best_copies(hits, match, reader, language)}


def _term_counts(document: Document) -> dict[str, int]:
    """Of the title and the main text."""
    main = replace(document, blocks=[block for block in document.blocks if block.main])
    counts: dict[str, int] = {}
    for word, count in tally(main, Phrases()).matches.items():
        for text in map(fold, () if word in STOP_WORDS else pieces_of(word)):
            counts[text] = counts.get(text, 0) + count
    return counts


def _frequencies(texts: Iterable[str], reader: Reader) -> dict[str, int]:
    return {str(term.value): n for term, n in reader.frequencies(Term("exact", text) for text in texts).items()}


def _vector(counts: dict[str, int], frequencies: dict[str, int], reader: Reader) -> dict[str, float]:
    """TF-IDF, with length 1."""
    pages = max(reader.size_with_replaced, 1)
    vector = {text: count * (1 + log(pages / (frequencies[text] or 1))) for text, count in counts.items()}
    length = hypot(*vector.values())
    return {text: value / length for text, value in vector.items()}
