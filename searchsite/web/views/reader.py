"""A stored page by itself: its copy to read, and the pages like it."""

from itertools import groupby

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from searchsite.corpus import content
from searchsite.corpus.models import Page, Site
from searchsite.errors import InputError
from searchsite.search.query.parser import MAX_QUERY_LENGTH, parse
from searchsite.search.results.highlights import Highlighter
from searchsite.search.results.listing import title_of
from searchsite.search.results.similar import similar_to
from searchsite.text.documents import HEADINGS
from searchsite.text.ids import stable_id
from searchsite.text.urls import canonical
from searchsite.web.views.parameters import Paging, parameter, whole_number

SIMILAR_A_PAGE = 20


def _not_stored(request: HttpRequest) -> HttpResponse:
    context = {"title": "That page is not in the index", "text": "It may have been removed since it was listed."}
    return render(request, "web/message.html", context, status=404)


def read(request: HttpRequest) -> HttpResponse:
    url, query = canonical(parameter(request, "url")), parameter(request, "q")[:MAX_QUERY_LENGTH]
    if not (page := Page.objects.filter(url=stable_id(url or "")).select_related("url").first()):
        return _not_stored(request)
    document = content.decode(page.url.title, page.content)
    title, highlighter = title_of(document, page.url.address), Highlighter(parse(query), page.lang)
    blocks = [block for block in document.blocks if block.main] or document.blocks
    if blocks and blocks[0].kind in HEADINGS and blocks[0].text in title:
        title = blocks.pop(0).text
    levels = sorted({block.kind for block in blocks} & HEADINGS)
    groups = [
        {
            "kind": "heading" if kind in HEADINGS else kind,
            "level": min(2 + levels.index(kind), 6) if kind in HEADINGS else 0,  # the title is the only h1
            "blocks": [(block, highlighter.spans(block.text)) for block in group],
        }
        for kind, group in groupby(blocks, lambda block: block.kind)
    ]
    context = {"page": page, "title": title, "title_spans": highlighter.spans(title), "groups": groups, "query": query}
    return render(request, "web/reader.html", context)


def similar(request: HttpRequest) -> HttpResponse:
    """With `site`, that site's pages by their likeness to its seed."""
    site = Site.objects.filter(id=whole_number(parameter(request, "site"))).first()
    url, paging = (site.landing or site.seed) if site else parameter(request, "url"), Paging.of(request, SIMILAR_A_PAGE)
    try:
        results = paging.trimmed(similar_to(url, limit=paging.size + 1, offset=paging.offset, site=site))
    except InputError:
        return _not_stored(request)
    return render(
        request, "web/similar.html", {"url": canonical(url), "site": site, "results": results, "paging": paging}
    )
