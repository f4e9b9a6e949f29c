"""A stored page by itself: its copy to read, and the pages like it."""

from urllib.parse import urlencode

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse

from searchsite.corpus.access.visibility import address_at, visible_sites, visible_to
from searchsite.corpus.models import Page, Site
from searchsite.corpus.writing import content
from searchsite.errors import InputError
from searchsite.search import engine
from searchsite.search.query.parser import MAX_QUERY_LENGTH, Tree
from searchsite.search.results.highlights import Highlighter, Span, highlighters_for
from searchsite.search.results.listing import title_of
from searchsite.search.results.similar import similar_to
from searchsite.text.documents import HEADINGS, Block
from searchsite.text.ids import stable_id
from searchsite.text.urls import canonical
from searchsite.web.stored_copy import StoredCopy
from searchsite.web.viewers import viewer_of
from searchsite.web.views.parameters import Paging, parameter, whole_number

SIMILAR_A_PAGE = 20


def _not_stored(request: HttpRequest) -> HttpResponse:
    context = {"title": "That page is not in the index", "text": "It may have been removed since it was listed."}
    return render(request, "web/message.html", context, status=404)


def read(request: HttpRequest) -> HttpResponse:
    """`block` is the one to open at. Without it, `at` is the anchor of the section in which to look first."""
    url, query = address_at(parameter(request, "url"), viewer_of(request)), parameter(request, "q")[:MAX_QUERY_LENGTH]
    visible = visible_to(viewer_of(request)).filter(id=stable_id(url))
    if not (page := Page.objects.filter(url__in=visible).select_related("url").first()):
        return _not_stored(request)
    document = content.decode(page.url.title, page.content)
    context = {"page": page, "query": query, "results_url": _results_url(request, query)}
    if document.noarchive:
        return render(request, "web/search/reader.html", context | {"title": document.title or page.url.address})
    title, tree = title_of(document, page.url.address), engine.tree_of(query, viewer_of(request))
    index = whole_number(parameter(request, "block"))
    chosen = document.blocks[index] if 0 < index < len(document.blocks) else None
    highlighter = highlighters_for(tree)[page.lang]
    if any(block.main for block in document.blocks):
        document = document.keeping(lambda block: block.main)
    if document.blocks and (first := document.blocks[0]).kind in HEADINGS and first.text in title:
        title, document = first.text, document.keeping(lambda block: block is not first)
    spans = {index: found for index, block in enumerate(document.blocks) if (found := highlighter.spans(block.text))}
    opens_at = next(((index, 0) for index, block in enumerate(document.blocks) if block is chosen), None)
    if opens_at is None:
        opens_at = _first_match(title, document.blocks, spans, tree, highlighter, parameter(request, "at"))
    elif opens_at[0] in spans:
        opens_at = opens_at[0], spans[opens_at[0]][0][0]
    context |= {
        "title": title,
        "title_spans": highlighter.spans(title),
        "copy": StoredCopy(document, spans, opens_at).html(),
        "has_match": opens_at is not None,
    }
    return render(request, "web/search/reader.html", context)


def _first_match(
    title: str, blocks: list[Block], spans: dict[int, list[Span]], tree: Tree, highlighter: Highlighter, anchor: str
) -> tuple[int, int] | None:
    """The first block with the most of the query, and the offset of a mark in it. None if the title is as good."""
    typed = tree.words.lower()

    def strength(text: str) -> tuple[int, bool]:
        return len({term for _, _, term in highlighter.find(text)}), typed in text.lower()

    in_section = [index for index in _section(blocks, anchor) if index in spans]
    best = max(in_section or spans, key=lambda index: strength(blocks[index].text), default=None)
    if best is None or (not in_section and strength(title) >= strength(blocks[best].text)):
        return None
    as_typed = blocks[best].text.lower().find(typed)
    return best, next((start for start, end in spans[best] if end > as_typed), spans[best][0][0])


def _section(blocks: list[Block], anchor: str) -> range:
    """From the block with the anchor to the next heading that has one of its own."""
    start = next((index for index, block in enumerate(blocks) if anchor and block.anchor == anchor), len(blocks))
    ends = (n for n in range(start + 1, len(blocks)) if blocks[n].kind in HEADINGS and blocks[n].anchor)
    return range(start, next(ends, len(blocks)))


def _results_url(request: HttpRequest, query: str) -> str:
    """The page of results that the visitor came from, with its order and filters."""
    referrer, search = request.headers.get("Referer", ""), reverse("search")
    parameters = referrer.partition("?")[2]
    if referrer.partition("?")[0].endswith(f"//{request.get_host()}{search}") and parameters:
        return f"{search}?{parameters}"
    return f"{search}?{urlencode({'q': query})}" if query else ""


def similar(request: HttpRequest) -> HttpResponse:
    """With `site`, that site's pages by their likeness to its seed."""
    viewer = viewer_of(request)
    site = visible_sites(Site.objects.filter(id=whole_number(parameter(request, "site"))), viewer).first()
    url, paging = (site.landing or site.seed) if site else parameter(request, "url"), Paging.of(request, SIMILAR_A_PAGE)
    try:
        results = paging.trimmed(similar_to(url, limit=paging.size + 1, offset=paging.offset, site=site, viewer=viewer))
    except InputError:
        return _not_stored(request)
    query = parameter(request, "q")[:MAX_QUERY_LENGTH]
    context = {"url": canonical(url) or url, "site": site, "results": results, "paging": paging, "query": query}
    return render(request, "web/search/similar.html", context | {"results_url": _results_url(request, query)})
