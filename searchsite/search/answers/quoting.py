"""The answer that stands above the results."""

from collections.abc import Sequence
from dataclasses import dataclass

from searchsite.search.answers.shortlist import Excerpt
from searchsite.search.results.highlights import Highlighters, Span
from searchsite.search.results.listing import links_to, title_of
from searchsite.search.results.snippets import snippet_at


@dataclass
class QuotedAnswer:
    text: str
    highlights: list[Span]
    url: str
    link: str
    title: str
    section: str
    lang: str
    address: str


def quoted(excerpts: Sequence[Excerpt], highlighters: Highlighters) -> QuotedAnswer | None:
    """The first, if it is likely to be right and its page allows that much to be quoted."""
    if not excerpts or not (best := excerpts[0]).is_likely_right or not (stored := best.hit.page):
        return None
    limit = best.page.document.max_snippet
    if limit is not None and limit < len(best.text):  # a part of the text may lack the answer
        return None
    highlighter = highlighters[stored.lang]
    snippet = snippet_at(best.page, highlighter, best.position)
    title, (_, link) = title_of(best.page.document, stored.address), links_to(stored, best.page, snippet)
    section = "" if snippet.section in title else snippet.section
    return QuotedAnswer(
        best.text, highlighter.spans(best.text), stored.url, link, title, section, stored.lang, stored.address
    )
