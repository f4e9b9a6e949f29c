"""The search box and its results."""

import re
from contextlib import suppress
from functools import partial
from urllib.parse import urlencode

from django.contrib import messages
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.clickjacking import xframe_options_sameorigin
from django.views.decorators.http import require_POST
from django.views.decorators.vary import vary_on_headers

from searchsite.accounts import history, limits
from searchsite.accounts.preferences import preferences_of
from searchsite.config import config
from searchsite.corpus.access import takedowns
from searchsite.corpus.access.visibility import visible_sites
from searchsite.corpus.sites import registry
from searchsite.corpus.viewers import Viewer
from searchsite.crawls import lookups, visible_counts
from searchsite.crawls.models import CrawlRun
from searchsite.errors import InputError, OrbweaveError
from searchsite.search import engine
from searchsite.search.engine import Answer
from searchsite.search.query.parser import MAX_QUERY_LENGTH, parse
from searchsite.text.analysis.tokens import terms_of
from searchsite.web import search_counts
from searchsite.web.middleware.bearer_tokens import has_token
from searchsite.web.viewers import viewer_of
from searchsite.web.views.facets import facets_of
from searchsite.web.views.languages import languages_of
from searchsite.web.views.parameters import Paging, is_from_another_site, parameter

SORTS = {"best": "Best", "newest": "Newest", "hits": "Most hits", "tfidf": "TF-IDF"}
LOOKUPS_A_SEARCH = 3
SITES_READ_FOR_NAMES = 100
VIEW_OPTIONS = ("sort", "mode", "exact")


def home(request: HttpRequest) -> HttpResponse:
    viewer = viewer_of(request)
    known = list(
        visible_sites(registry.listed(), viewer)
        .select_related(None)
        .only("seed", "name", "is_sample")[:SITES_READ_FOR_NAMES]
    )
    names = list(dict.fromkeys(site.source for site in known))
    context = {
        "pages": visible_counts.size(viewer)[0],
        "sites": names[:3],
        "more_sites": len(names) > 3,
        "is_sample": any(site.is_sample for site in known),
        "is_crawling": visible_counts.is_crawling(viewer),
    }
    return render(request, "web/search/home.html", context)


@vary_on_headers("Accept-Language")
def results(request: HttpRequest) -> HttpResponse:
    query, sort = parameter(request, "q"), request.GET.get("sort", "")
    if not query:
        return home(request)
    preferences, viewer = preferences_of(request), viewer_of(request)
    paging = Paging.of(request, preferences.per_page, engine.MAX_OFFSET)
    sort = sort if sort in SORTS else "best"
    mode = "words" if request.GET.get("mode") == "words" else "auto"
    # Read before the search, so that a lookup that is shown as done has its pages in these results.
    followed = _followed(request, viewer)
    try:
        answer = engine.search(
            query, sort=sort, limit=paging.size, offset=paging.offset, mend="exact" not in request.GET, facets=True,
            mode=mode, languages=languages_of(request), viewer=viewer,
        )  # fmt: skip
    except InputError as error:
        return render(request, "web/message.html", {"title": "That query is too long", "text": error}, status=400)
    paging.has_next = paging.offset + paging.size < min(answer.total, engine.MAX_OFFSET + 1)

    looking = followed
    if not looking and answer.to_look_for and not takedowns.of_queries().forbid(query):  # nor its words one by one
        looking = _look_for(request, answer.to_look_for[:LOOKUPS_A_SEARCH])
    is_live = any(run.is_active for run in looking)
    saved = set()
    if isinstance(user := request.user, User):
        saved = history.saved_among(user, [result.url for result in answer.results + answer.related])
        # With `look`, the page is following a crawl: it adds what that finds, but never brings back a deleted search.
        is_poll = "look" in request.GET
        is_idle_poll = is_poll and is_live and not any(run.found for run in looking)
        if preferences.keep_history and not is_idle_poll and not has_token(request):
            history.record(user, query, answer.results, paging.offset + 1, may_create=not is_poll)

    following = request.GET.copy()
    following.setlist("look", [str(run.public_id) for run in looking])
    context = {
        "query": query,
        "answer": answer,
        "paging": paging,
        "sort": sort,
        "sorts": SORTS,
        "mode": mode,
        "without_exclusions": _without_exclusions(answer),
        "view_options": _view_options(request),
        "saved": saved,
        "reports_clicks": search_counts.count_page(request, answer),
        "receipt": search_counts.receipt_for(request, answer, paging.offset) if sort == "best" else "",
        "can_write": bool(config().llm and answer.results and not paging.offset),
        "lookups": looking,
        "are_earlier": not followed,
        "still_missing": _still_missing(looking, answer),
        "is_live": is_live,
        "live_url": f"{request.path}?{following.urlencode()}",
        "progress_url": reverse("lookup-progress", query=following),
        "facets": facets_of(answer),
        "is_crawling": visible_counts.is_crawling(viewer),
    }
    return render(request, "web/search/results.html", context)


@xframe_options_sameorigin
def progress(request: HttpRequest) -> HttpResponse:
    """A frame for browsers without JavaScript. It refreshes by itself, so the search box keeps what is typed."""
    looking = _followed(request, viewer_of(request))
    context = {
        "lookups": looking,
        "is_live": any(run.is_active for run in looking),
        "has_found": any(run.found for run in looking),
    }
    return render(request, "web/search/progress.html", context)


def _followed(request: HttpRequest, viewer: Viewer) -> list[CrawlRun]:
    return lookups.by_ids(request.GET.getlist("look")[: LOOKUPS_A_SEARCH + 1], viewer)


def _still_missing(looking: list[CrawlRun], answer: Answer) -> list[CrawlRun]:
    """A word that its own crawl did not find may have been found by another."""
    missing = list(map(terms_of, answer.to_look_for))
    return [run for run in looking if not answer.total or terms_of(run.word) in missing]


def _view_options(request: HttpRequest) -> dict[str, str]:
    return {name: value[:20] for name in VIEW_OPTIONS if (value := parameter(request, name))}


def _look_for(request: HttpRequest, words: list[str]) -> list[CrawlRun]:
    """The visitor did not ask for these crawls, so is not told when one is refused."""
    visitor, looking = limits.visitor_of(request), []
    lookups.note_missed(word for word in words if limits.MISSES_NOTED.allows(visitor))
    if not is_from_another_site(request):
        for word in words:
            with suppress(lookups.BusyError, InputError):
                looking.append(lookups.after_a_miss(word, lambda: limits.LOOKUPS.allows(visitor), viewer_of(request)))
    return looking


def _without_exclusions(answer: Answer) -> str:
    query = answer.query
    for excluded in answer.excluded:
        query = re.sub(rf"(?<!\S)-(?:title:)?\W?{re.escape(excluded)}[^\w\s]?(?!\S)", "", query)
    return " ".join(query.split()) if query != answer.query else ""


@require_POST
def look_further(request: HttpRequest) -> HttpResponse:
    query = parameter(request, "q")
    parameters = {"q": query[:MAX_QUERY_LENGTH]} | _view_options(request)
    try:
        phrase = parse(query).words
        takedowns.check_query(query)
        if not terms_of(phrase):
            raise InputError("There is no word to look for: add one to the query.")
        may_start = partial(limits.LOOKUPS.allows, limits.visitor_of(request))
        run = lookups.request(phrase, may_start, retry=True, viewer=viewer_of(request))
        parameters["look"] = str(run.public_id) if run.is_active else ""
        if not run.is_active:
            minutes = lookups.NOT_AGAIN_WITHIN.seconds // 60
            messages.info(
                request, f"No new crawl was started: “{run.word}” was looked for in the last {minutes} minutes."
            )
    except OrbweaveError as error:
        messages.error(request, str(error))
    return redirect(f"{reverse('search')}?{urlencode(parameters)}")
