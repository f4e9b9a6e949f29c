"""Exact matches of a word on every page, from the index."""

from collections.abc import Collection

from tantivy import Query

from searchsite.corpus import content, rows
from searchsite.search.backends.embedded.reader import Reader, term
from searchsite.search.query.units import all_of, any_of, phrase
from searchsite.text.counting import Phrases, tally
from searchsite.text.tokens import terms_of

# URL id, matches, children, length. A plain tuple, since a common word has one for most pages.
Counted = tuple[int, int, int, int]


def counting_query(word: str, reader: Reader) -> Query:
    """Scores each page that has the word with its matches."""
    tallies = reader.searcher.terms_with_prefix("tally", f"{word}:")
    return any_of(Query.const_score_query(term("tally", text), int(text.rpartition(":")[2])) for text, _ in tallies)


def counts_of(key: str, reader: Reader, allowed: Query | None = None, most_read: int | None = None) -> list[Counted]:
    """Every page that has the word, or the phrase, whose words have single spaces between them.

    A phrase is counted on the stored text, of the `most_read` likeliest pages if that is given.
    """
    words = key.split()
    if len(words) == 1:
        query = counting_query(key, reader)
    else:
        terms = terms_of(key)
        query = any_of(phrase(name, terms) for name in ("exact", "aside"))
    if allowed:
        query = all_of([query, Query.const_score_query(allowed, 0)])
    hits = reader.best(query, most_read if most_read and len(words) > 1 else reader.size)
    addresses = [address for _, address in hits]
    ids, children, lengths = (reader.numbers(name, addresses) for name in ("id", "children", "length"))
    matches = [round(score) for score, _ in hits] if len(words) == 1 else _recount(key, ids)
    return [page for page in zip(ids, matches, children, lengths, strict=True) if page[1]]


def _recount(key: str, url_ids: Collection[int]) -> list[int]:
    phrases = Phrases([key])
    found = {
        url_id: tally(document, phrases).matches[key]
        for batch in rows.batches(url_ids, 100)
        for url_id, document in content.documents_of(batch)
    }
    return [found.get(url_id, 0) for url_id in url_ids]
