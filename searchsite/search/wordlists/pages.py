"""A word's stored best pages."""

from dataclasses import dataclass

from searchsite.corpus.access.visibility import visible_ids
from searchsite.corpus.frontier.link_paths import ways_to
from searchsite.corpus.models import WordUrl
from searchsite.corpus.viewers import STRANGER, Viewer
from searchsite.corpus.wordlists.dictionary import word_id
from searchsite.corpus.writing import content
from searchsite.search.indexing.opening import with_index
from searchsite.search.page_texts.prepared_pages import PreparedPage
from searchsite.search.query.parser import Occur, Text, Tree
from searchsite.search.results.highlights import Highlighter, Span
from searchsite.search.results.listing import title_of
from searchsite.search.results.snippets import snippet_in
from searchsite.search.wordlists.visible import best_ranks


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
        ranks = _visible(with_index(lambda reader: best_ranks(word, reader), viewer), viewer)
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
            pages.append(WordPage(url.address, title, *facts, snippet.text, snippet.highlights))
    return pages


def _visible(ranks: list[WordUrl], viewer: Viewer) -> list[WordUrl]:
    visible = visible_ids([each.url_id for each in ranks], viewer)
    return [each for each in ranks if each.url_id in visible]
