"""Word lists for a viewer from whom some pages are hidden. The stored lists are everyone's, so the index fills in."""

import heapq
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

from searchsite.config import config
from searchsite.corpus.db import bulk
from searchsite.corpus.models import Url, Word, WordUrl
from searchsite.search.backends.interface import Reader, Search
from searchsite.search.backends.queries import EVERYTHING, in_groups
from searchsite.search.ranking.word_counts import MOST_READ, counts_of_each, pages_with
from searchsite.text.analysis.counting import rank
from searchsite.text.inputs.lists import key_of

WORDS_AT_ONCE = 250


def best_ranks(word: str, reader: Reader) -> list[WordUrl]:
    """As they would be stored if there were no other pages than the reader's."""
    key, size, weights = key_of(word), config().pages_per_word, config().rank_weights
    pages = counts_of_each([key], reader, EVERYTHING, MOST_READ, own_ids=True)[key]
    ranks = {url_id: rank(matches, children, length, weights) for url_id, matches, children, length in pages}
    floor = min(heapq.nlargest(size, ranks.values()), default=0)
    best = {url_id: (matches, length) for url_id, matches, _, length in pages if ranks[url_id] >= floor}
    urls = sorted(Url.objects.filter(id__among=best), key=lambda url: (-ranks[url.id], url.address))
    return [
        WordUrl(url=url, rank=ranks[url.id], matches=best[url.id][0], frequency=best[url.id][0] / best[url.id][1])
        for url in urls[:size]
    ]


def with_list_lengths(words: Iterable[Word], reader: Reader) -> Iterator[tuple[str, int]]:
    """Each word and the length of its list, without the words that only hidden pages have."""
    size = config().pages_per_word
    for batch in bulk.batches(words, WORDS_AT_ONCE):
        stored = defaultdict(set)
        for word_id, url_id in WordUrl.objects.filter(word__among=[w.id for w in batch]).values_list("word", "url"):
            stored[word_id].add(url_id)
        visible = _visible_groups(set().union(*stored.values()), reader)
        lengths = {pk: len(url_ids & visible) for pk, url_ids in stored.items()}
        cut_short = [word for word in batch if lengths.get(word.id, 0) < size <= len(stored[word.id])]
        found = reader.search(*(Search(pages_with(key_of(word.text)), size, collapse=True) for word in cut_short))
        lengths |= {word.id: len(each.ids) for word, each in zip(cut_short, found, strict=True)}
        yield from (
            (word.text, lengths.get(word.id, 0)) for word in batch if lengths.get(word.id) or not stored[word.id]
        )


def _visible_groups(url_ids: Collection[int], reader: Reader) -> set[int]:
    """A hidden page may have a copy that is not."""
    [found] = reader.search(Search(in_groups(url_ids), len(url_ids), numbers=("group",), collapse=True))
    return set(found.numbers["group"])
