"""From hits to what a person sees."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

from searchsite.corpus.viewers import Viewer
from searchsite.search.page_texts.excerpts import LONGEST_EXCERPT
from searchsite.search.page_texts.loading import LoadedPage, urls_at
from searchsite.search.page_texts.prepared_pages import PreparedPage
from searchsite.search.query.matching import counted_words
from searchsite.search.query.parser import Tree
from searchsite.search.ranking.hits import Hit, OtherEdition, with_pages
from searchsite.search.results.editions import name_of
from searchsite.search.results.highlights import Highlighters, Span
from searchsite.search.results.snippets import MOST, Snippet, snippet_at, snippet_in
from searchsite.search.results.text_fragments import KINDS, text_directive, with_directive
from searchsite.text.documents import Document
from searchsite.text.urls import readable, with_fragment


@dataclass
class Result:
    url: str
    link: str
    title: str
    section: str
    snippet: str
    highlights: list[Span]
    title_highlights: list[Span]
    score: float
    matches: int
    children: int
    published: datetime | None
    stored_at: datetime
    author: str
    lang: str
    kind: str
    also: list[str] = field(default_factory=list)
    parts: dict[str, float] = field(default_factory=dict)
    factors: dict[str, float] = field(default_factory=dict)
    passage: str = ""  # the text of the section that the snippet is from
    noarchive: bool = False
    source: str = ""
    pinned: bool = False
    deep_link: str = ""  # `link`, with a text fragment where the snippet stands far from its anchor
    address: str = ""  # the document's own, which is its URL unless it is a source's
    tags: list[str] = field(default_factory=list)
    fields: dict[str, list[str]] = field(default_factory=dict)
    block: int | None = None  # the snippet's, among those of the stored page
    version: str = ""
    versions: Sequence[OtherEdition] = ()
    translations: Sequence[OtherEdition] = ()


def results_of(hits: Sequence[Hit], tree: Tree, highlighters: Highlighters, viewer: Viewer) -> list[Result]:
    """A page that was removed or hidden since the index last caught up is left out."""
    loaded = [(hit, hit.page) for hit in with_pages(hits, viewer, tree) if hit.page]
    keys, words = counted_words(tree), tree.words

    def result_of(hit: Hit, page: LoadedPage) -> Result:
        text, highlighter = page.text, highlighters[page.lang]
        document = text.document
        if hit.position:
            snippet = snippet_at(text, highlighter, hit.position, LONGEST_EXCERPT if hit is loaded[0][0] else MOST)
        else:
            passage = range(hit.passage.start, hit.passage.end) if hit.passage else None
            snippet = snippet_in(text, highlighter, words, passage, bool(passage) and hit.passage_is_by_meaning)
        title, position = title_of(document, page.address), snippet.position
        link, deep_link = links_to(page, text, snippet)
        return Result(
            url=page.url,
            address=page.address,
            tags=document.tags,
            fields=document.fields,
            link=link,
            title=title,
            section="" if snippet.section in title else snippet.section,
            snippet=snippet.text,
            highlights=snippet.highlights,
            title_highlights=highlighter.spans(title),
            score=hit.score,
            matches=text.matches(keys) if page.matches is None else page.matches,
            children=page.children,
            published=page.published,
            stored_at=page.stored_at,
            author=page.author,
            lang=page.lang,
            kind=page.kind,
            also=urls_at([address for address in page.also if address not in hit.other_editions]),
            parts={name: value for name, value in hit.parts.items() if value},
            factors=dict(hit.factors),
            passage=snippet.text if document.noarchive else snippet.passage,
            noarchive=document.noarchive,
            source=page.source,
            pinned=hit.pinned,
            deep_link=deep_link,
            block=page.offset + text.indexes[position.place] if position and position.place else None,
            version=name_of(page.named_version, page.version),
            versions=hit.versions,
            translations=hit.translations,
        )

    return [result_of(hit, page) for hit, page in loaded]


def links_to(page: LoadedPage, text: PreparedPage, snippet: Snippet) -> tuple[str, str]:
    """To the snippet's section, and as near to its words as a browser can get."""
    link = with_fragment(page.url, snippet.anchor)
    directive = text_directive(text, snippet.position) if snippet.position and page.kind in KINDS else ""
    return link, with_directive(link, directive)


def title_of(document: Document, address: str) -> str:
    return document.title or document.first_heading()[:200] or readable(address).rstrip("/").rpartition("/")[2]
