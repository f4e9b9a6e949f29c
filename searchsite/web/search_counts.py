"""Which requests count as somebody's search or choice, for the dashboard, the ranking and the metrics."""

from collections import deque
from contextlib import suppress
from datetime import timedelta
from ipaddress import ip_network
from typing import Any
from urllib.parse import parse_qs, urlsplit

from django.core.signals import request_finished
from django.core.signing import BadSignature, TimestampSigner
from django.db import Error as DatabaseError
from django.db import close_old_connections
from django.dispatch import receiver
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_POST

from searchsite.accounts import limits
from searchsite.accounts.preferences import preferences_of
from searchsite.config import config
from searchsite.corpus.access.visibility import access_of
from searchsite.corpus.viewers import OPERATOR, Viewer
from searchsite.errors import OrbweaveError
from searchsite.operations import metrics
from searchsite.search import engine, query_counts
from searchsite.search.backends.interface import Reader
from searchsite.search.engine import Answer
from searchsite.search.indexing.opening import with_index
from searchsite.search.models import Audience
from searchsite.search.query.parser import parse
from searchsite.text.ids import stable_id
from searchsite.web.middleware.bearer_tokens import has_token
from searchsite.web.viewers import viewer_of
from searchsite.web.views.parameters import parameter, whole_number

OTHER_VIEWS_OF_A_SEARCH = ("look", "sort", "mode", "exact")
RECEIPT_LASTS = timedelta(days=1)
IPV6_PREFIX_OF_A_CUSTOMER = 48

_without_results: deque[tuple[str, Audience, Viewer]] = deque()  # until it is known why


def count(request: HttpRequest, answer: Answer, *, reports_clicks: bool = False) -> None:
    """Call this once for a search: not for its later pages, nor while it is being typed."""
    if not answer.query.strip() or request.method == "HEAD":
        return
    metrics.count_search(answer.total > 0)
    if is_kept(request, answer.query):
        audience, shown = _audience_of(request), reports_clicks and answer.total > 0 and not has_token(request)
        query_counts.add(answer.query, audience, _visitor_of(request), searches=1, shown=shown)
        if not answer.total:
            _without_results.append((answer.query, audience, viewer_of(request)))


def _audience_of(request: HttpRequest) -> Audience:
    """A browser that calls the API is showing it to a person."""
    if request.path_info == "/mcp":
        return Audience.ASSISTANTS
    is_a_browser = any(map(request.headers.get, ("Origin", "Referer", "Sec-Fetch-Site")))
    is_a_program = has_token(request) or (request.path_info.startswith("/api/") and not is_a_browser)
    return Audience.PROGRAMS if is_a_program else Audience.PEOPLE


def _visitor_of(request: HttpRequest) -> str:
    """Whatever one person cannot have many of: never a session, and an account only if not everyone can make one."""
    if request.user.is_authenticated and not config().signup and "*" not in config().oidc_allow:
        return limits.visitor_of(request)
    if (address := limits.address_of(request)).endswith("/64"):
        with suppress(ValueError):
            return str(ip_network(address).supernet(new_prefix=IPV6_PREFIX_OF_A_CUSTOMER))
    return address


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


def receipt_for(request: HttpRequest, answer: Answer, offset: int) -> str:
    """Proof of which pages this visitor was shown for this query, and where. A choice counts only with it."""
    quoted = stable_id(answer.quoted.address) if answer.quoted else None  # at position 0, above the first result
    shown = [offset, quoted, *(stable_id(result.address) for result in answer.results)]
    return _signer(request, answer.query).sign_object(shown)


def _signer(request: HttpRequest, query: str) -> TimestampSigner:
    return TimestampSigner(salt=f"results\n{_visitor_of(request)}\n{query}")


@require_POST
def click(request: HttpRequest) -> HttpResponse:
    """A result's link leads straight to its page, and a script tells this view. It answers the same to anything."""
    if is_kept(request, query := parameter(request, "q")):
        query_counts.add(query, clicked="again" not in request.POST)
        with suppress(BadSignature):
            receipt, position = parameter(request, "receipt"), whole_number(parameter(request, "position"))
            offset, *url_ids = _signer(request, query).unsign_object(receipt, max_age=RECEIPT_LASTS)
            if url_id := dict(enumerate(url_ids, offset)).get(position):
                query_counts.add_choice(query, _visitor_of(request), url_id, max(position, 1))
    return HttpResponse(status=204)


@receiver(request_finished)
def _store(**_: Any) -> None:
    """The answer has been sent by now, so the visitor waits neither for the write nor for the second search."""
    with suppress(IndexError):  # another thread may take the last one
        while _without_results:
            query, audience, viewer = _without_results.popleft()
            is_withheld = _has_hidden_results(query, viewer)
            query_counts.add(query, audience, found_nothing=not is_withheld, withheld=is_withheld)
    query_counts.flush()


def _has_hidden_results(query: str, viewer: Viewer) -> bool:
    def job(reader: Reader) -> bool:
        return reader.has(engine.understand(typed, reader, mend=True, by_meaning=True).match.pages)

    try:
        return not (typed := parse(query)).is_empty and access_of(viewer).is_limited and with_index(job, OPERATOR)
    except (OrbweaveError, DatabaseError):
        return False


request_finished.disconnect(close_old_connections)
request_finished.connect(close_old_connections)  # now after that write, which would open a connection again
