"""The places in a result's page that are worth a link of their own."""

from dataclasses import dataclass

from searchsite.corpus.db.compiled_queries import compiled, integer
from searchsite.corpus.models import Page
from searchsite.corpus.writing.content import around
from searchsite.search.page_texts.prepared_pages import prepared
from searchsite.search.query.parser import Tree
from searchsite.search.results.highlights import Highlighter, Span
from searchsite.search.results.listing import Result
from searchsite.search.results.snippets import snippet_in
from searchsite.text.analysis.tokens import fold, lower
from searchsite.text.documents import NAMING, Document
from searchsite.text.ids import stable_id
from searchsite.text.urls import with_fragment

HEADINGS_READ = 40

_stored = compiled(lambda: Page.objects.filter(url=integer(0)).values_list("url__title", "content"))


@dataclass
class Section:
    link: str
    heading: str
    heading_highlights: list[Span]
    snippet: str
    highlights: list[Span]


def sections_of(result: Result, tree: Tree, further: int) -> list[Section]:
    """The result's own section, then others whose headings have all the query's words that it shows."""
    highlighter = Highlighter(tree, result.lang)
    sections = [
        Section(result.deep_link, result.section, highlighter.spans(result.section), result.snippet, result.highlights)
    ]
    shown = {term for *_, term in highlighter.find(f"{result.section} {result.snippet}")}
    if not further or not shown:
        return sections
    for title, content in _stored(stable_id(result.address)):
        page = prepared(title, around(content, result.block or 0))
        for place in _headings_with(shown, page.document, highlighter)[: further + 1]:
            snippet = snippet_in(page, highlighter, "", range(place, place + 1))
            link, heading = with_fragment(result.url, snippet.anchor), snippet.section
            is_new = all(link != each.link.partition(":~:")[0] and heading != each.heading for each in sections)
            if snippet.anchor and heading not in result.title and is_new:
                sections.append(Section(link, heading, highlighter.spans(heading), snippet.text, snippet.highlights))
    return sections[: further + 1]


def _headings_with(terms: set[str], document: Document, highlighter: Highlighter) -> list[int]:
    """Their places among the blocks. The shortest come first: they are the most about those words."""
    headings = {place: each.text for place, each in enumerate(document.blocks) if each.main and each.kind in NAMING}
    likely = [place for place, text in headings.items() if highlighter.may_be_in(fold(lower(text)))]
    shortest = sorted(likely, key=lambda place: len(headings[place]))[:HEADINGS_READ]
    return [place for place in shortest if terms <= {term for *_, term in highlighter.find(headings[place])}]
