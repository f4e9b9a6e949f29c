from functools import partial
from itertools import islice

from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import render

from searchsite.operations.diagnosis import link_check
from searchsite.web.dashboard.staff import for_viewers_of_sites, sites_for
from searchsite.web.viewers import viewer_of
from searchsite.web.views.downloads import download
from searchsite.web.views.parameters import Paging, parameter, whole_number

LINKS_A_PAGE = 100
MOST_SOURCES = 200
EXPORTS = {"csv": (link_check.as_csv, "text/csv"), "json": (link_check.as_json, "application/json")}


@for_viewers_of_sites
def page(request: HttpRequest) -> HttpResponseBase:
    site = sites_for(request).filter(id=whole_number(parameter(request, "site"))).first()
    state = state if (state := parameter(request, "state")) in link_check.STATES else ""
    check = partial(link_check.check_links, site, state, viewer_of(request))
    if (name := parameter(request, "format")) in EXPORTS:
        write, content_type = EXPORTS[name]
        return download(write(check()), content_type, f"links.{name}")
    links = check(most_sources=MOST_SOURCES)
    paging = Paging.of(request, LINKS_A_PAGE)
    shown = paging.trimmed(list(islice(links, paging.window.start, paging.window.stop)))
    context = {"links": shown, "paging": paging, "site": site, "sites": sites_for(request), "state": state}
    return render(
        request, "dashboard/links.html", context | {"states": link_check.STATES, "most_sources": MOST_SOURCES}
    )
