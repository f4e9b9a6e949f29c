"""A word's stored best pages."""

from dataclasses import dataclass

from searchsite.corpus import content
from searchsite.corpus.dictionary import word_id
from searchsite.corpus.models import WordUrl
from searchsite.corpus.viewers import STRANGER, Viewer
from searchsite.corpus.ways import ways_to
from searchsite.search.query.parser import Occur, Text, Tree
from searchsite.search.results.highlights import Highlighter, Span
from searchsite.search.results.listing import title_of
from searchsite.search.results.snippets import snippet_of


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
    ranks = WordUrl.objects.filter(word=word_id(word)).select_related("url")
    ranked = sorted(ranks, key=lambda each: (-each.rank, each.url.address))
    documents = dict(content.documents_of([each.url_id for each in ranked]))
    ways = ways_to(documents)
    tree = Tree(word, (Text(word, Occur.MUST, is_phrase=True),))
    pages = []
    for each in ranked:
        if document := documents.get(each.url_id):
            url, snippet = each.url, snippet_of(document, Highlighter(tree, "none"), word)
            depth, parent = ways.get(url.id, (None, None))
            title = title_of(document, url.address)
            facts = (each.rank, each.matches, each.frequency, url.children, depth, parent)
            pages.append(WordPage(url.address, title, *facts, snippet.text, snippet.highlights))
    return pages
