"""A word's best pages. For a viewer from whom some are hidden, the index fills the stored list up."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

from searchsite.config import config
from searchsite.corpus.access.visibility import visible_ids
from searchsite.corpus.db import bulk
from searchsite.corpus.frontier.link_paths import ways_to
from searchsite.corpus.models import Url, Word, WordUrl
from searchsite.corpus.viewers import STRANGER, Viewer
from searchsite.corpus.wordlists.dictionary import word_id
from searchsite.corpus.wordlists.ranks import URL_ID
from searchsite.corpus.writing import content
from searchsite.search.backends.interface import Reader, Search
from searchsite.search.backends.queries import EDITIONS, EVERYTHING, Bool, among, in_groups
from searchsite.search.indexing.opening import with_index
from searchsite.search.page_texts.prepared_pages import PreparedPage
from searchsite.search.query.parser import Occur, Text, Tree
from searchsite.search.ranking.word_counts import MOST_READ, counts_of_each, pages_with
from searchsite.search.results.highlights import Highlighter, Span
from searchsite.search.results.listing import title_of
from searchsite.search.results.snippets import snippet_in
from searchsite.search.wordlists.refill import best_entries
from searchsite.text.inputs.lists import key_of

WORDS_AT_ONCE = 250


@dataclass
class WordPage:
    url: str
    title: str
    rank: float
    matches: int
    frequency: float
    children: int
    depth: int | None
    parent: str | None
    sentence: str
    highlights: list[Span]


def pages_of(word: str, viewer: Viewer = STRANGER) -> list[WordPage]:
    ranks = list(WordUrl.objects.filter(word=word_id(word)).select_related("url"))
    if len(_visible(ranks, viewer)) < len(ranks):
        ranks = _visible(with_index(lambda reader: _best_ranks(word, reader), viewer), viewer)
    ranked = sorted(ranks, key=lambda each: (-each.rank, each.url.address))
    documents = dict(content.documents_of([each.url_id for each in ranked]))
    ways = ways_to(documents, viewer)
    tree = Tree(word, (Text(word, Occur.MUST, is_phrase=True),))
    pages = []
    for each in ranked:
        if document := documents.get(each.url_id):
            url, snippet = each.url, snippet_in(PreparedPage(document), Highlighter(tree, "none"), word)
            depth, parent = ways.get(url.id, (None, None))
            title = title_of(document, url.address)
            facts = (each.rank, each.matches, each.frequency, url.children, depth, parent)
            pages.append(WordPage(url.opens_at, title, *facts, snippet.text, snippet.highlights))
    return pages


def _visible(ranks: list[WordUrl], viewer: Viewer) -> list[WordUrl]:
    visible = visible_ids([each.url_id for each in ranks], viewer)
    return [each for each in ranks if each.url_id in visible]


def _best_ranks(word: str, reader: Reader) -> list[WordUrl]:
    """As they would be stored if there were no other pages than the reader's. The stored lists are everyone's."""
    key, size = key_of(word), config().pages_per_word
    entries = best_entries(counts_of_each([key], reader, EVERYTHING, MOST_READ, own_ids=True)[key], size)
    urls = {url.id: url for url in Url.objects.filter(id__among=[entry[URL_ID] for entry in entries])}
    ranks = [WordUrl(url=urls[pk], rank=rank, matches=n, frequency=f) for rank, pk, _, n, f in entries if pk in urls]
    return sorted(ranks, key=lambda each: (-each.rank, each.url.address))[:size]


def with_list_lengths(words: Iterable[Word], reader: Reader) -> Iterator[tuple[str, int]]:
    """Each word and the length of its list, without the words that only hidden pages have."""
    size = config().pages_per_word
    for batch in bulk.batches(words, WORDS_AT_ONCE):
        stored = defaultdict(set)
        for pk, url_id in WordUrl.objects.filter(word__among=[w.id for w in batch]).values_list("word", "url"):
            stored[pk].add(url_id)
        visible = _visible_groups(set().union(*stored.values()), reader)
        lengths = {pk: len(url_ids & visible) for pk, url_ids in stored.items()}
        cut_short = [word for word in batch if lengths.get(word.id, 0) < size <= len(stored[word.id])]
        found = reader.search(*(Search(pages_with(key_of(word.text)), size, collapse=True) for word in cut_short))
        lengths |= {word.id: len(each.ids) for word, each in zip(cut_short, found, strict=True)}
        shown = (word for word in batch if lengths.get(word.id) or not stored[word.id])
        yield from ((word.text, lengths.get(word.id, 0)) for word in shown)


def _visible_groups(url_ids: Collection[int], reader: Reader) -> set[int]:
    """A hidden page may have a copy that is not."""
    copies = Bool(must=(in_groups(url_ids),), must_not=(EDITIONS,))
    own, found = reader.search(
        Search(among(url_ids), len(url_ids)), Search(copies, len(url_ids), numbers=("group",), collapse=True)
    )
    return {*own.ids, *found.numbers["group"]}
