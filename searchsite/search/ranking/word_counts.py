"""Exact matches of a word on every page, from the index."""

from collections.abc import Collection

from searchsite.corpus.db import bulk
from searchsite.corpus.writing import content
from searchsite.search.backends.interface import Found, Reader, Search
from searchsite.search.backends.queries import ORIGINALS, Query, WordCount, any_of, filtered, phrase
from searchsite.text.analysis.counting import Phrases, tally
from searchsite.text.analysis.tokens import terms_of

MOST_READ = 1000  # pages whose text a search reads to count a phrase
NUMBERS = ("group", "children", "length")
# URL id, matches, children, length. A plain tuple, since a common word has one for most pages.
Counted = tuple[int, int, int, int]


def counts_of_each(
    keys: Collection[str], reader: Reader, allowed: Query = ORIGINALS, most_read: int | None = None,
    *, own_ids: bool = False, each_edition: bool = False,
) -> dict[str, list[Counted]]:  # fmt: skip
    """Every page that has the word, or the phrase, whose words have single spaces between them. The best page of
    a group counts, under the group's id unless `own_ids`. With `each_edition` they all do, as in the stored lists.

    A phrase is counted on the stored text, of the `most_read` likeliest pages if that is given.
    """

    def search(key: str) -> Search:
        limit = most_read if most_read and " " in key else reader.size
        return Search(filtered(pages_with(key), allowed), limit, numbers=NUMBERS, collapse=not each_edition)

    found = reader.search(*map(search, keys))
    return {key: _counted(key, each, own_ids or each_edition) for key, each in zip(keys, found, strict=True)}


def pages_with(key: str) -> Query:
    return any_of(phrase(name, terms_of(key)) for name in ("exact", "aside")) if " " in key else WordCount(key)


def _counted(key: str, found: Found, own_ids: bool) -> list[Counted]:
    matches = _recount(key, found.ids) if " " in key else map(round, found.scores)
    ids = found.ids if own_ids else found.numbers["group"]
    pages = zip(ids, matches, found.numbers["children"], found.numbers["length"], strict=True)
    return [page for page in pages if page[1]]


def _recount(key: str, url_ids: Collection[int]) -> list[int]:
    phrases = Phrases([key])
    found = {
        url_id: tally(document, phrases).matches[key]
        for batch in bulk.batches(url_ids, 100)
        for url_id, document in content.documents_of(batch)
    }
    return [found.get(url_id, 0) for url_id in url_ids]
