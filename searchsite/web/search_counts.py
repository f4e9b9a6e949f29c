"""Which requests count as somebody's search, for the dashboard and the metrics."""

from typing import Any
from urllib.parse import parse_qs, urlsplit

from django.core.signals import request_finished
from django.db import close_old_connections
from django.dispatch import receiver
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.views.decorators.http import require_POST

from searchsite.accounts.preferences import preferences_of
from searchsite.operations import metrics
from searchsite.search import query_counts
from searchsite.search.engine import Answer
from searchsite.web.views.parameters import parameter, whole_number

OTHER_VIEWS_OF_A_SEARCH = ("look", "sort", "mode", "exact")


def count(request: HttpRequest, answer: Answer, *, reports_clicks: bool = False) -> None:
    """Call this once for a search: not for its later pages, nor while it is being typed."""
    if not answer.query.strip() or request.method == "HEAD":
        return
    metrics.count_search(answer.total > 0)
    if is_kept(request, answer.query):
        counts = {"searches": 1, "found_nothing": not answer.total, "shown": reports_clicks and answer.total > 0}
        query_counts.add(answer.query, timezone.localdate(), **counts)


def count_page(request: HttpRequest, answer: Answer) -> bool:
    """For the results page. Returns whether it should report a click."""
    if request.GET.get("record") == "false":
        return False
    if _is_a_new_search(request):
        count(request, answer, reports_clicks=True)
    return is_kept(request, answer.query)


def is_kept(request: HttpRequest, query: str) -> bool:
    return bool(query_counts.as_counted(query)) and preferences_of(request).keep_history


def _is_a_new_search(request: HttpRequest) -> bool:
    """Going back to the first page, or saving a result, leads to the search's first address again."""
    if whole_number(request.GET.get("page", "")) > 1 or any(name in request.GET for name in OTHER_VIEWS_OF_A_SEARCH):
        return False
    if "prefetch" in request.headers.get("Sec-Purpose", ""):
        return False
    try:
        before = urlsplit(request.headers.get("Referer", ""))
    except ValueError:
        return True
    return (before.path, parse_qs(before.query).get("q")) != (request.path, request.GET.getlist("q"))


@require_POST
def click(request: HttpRequest) -> HttpResponse:
    """A result's link leads straight to its page. A script tells this view, which never learns which result it was."""
    if is_kept(request, query := parameter(request, "q")):
        query_counts.add(query, timezone.localdate(), clicked=1)
    return HttpResponse(status=204)


@receiver(request_finished)
def _store(**_: Any) -> None:
    """The answer has been sent by now, so the visitor does not wait for the write."""
    query_counts.flush()


request_finished.disconnect(close_old_connections)
request_finished.connect(close_old_connections)  # now after that write, which would open a connection again
