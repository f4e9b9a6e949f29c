"""A user's own history. Every query here starts from the user."""

from functools import partial

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from searchsite.accounts import history
from searchsite.accounts.history_export import FORMATS
from searchsite.accounts.history_import import MAX_HISTORY_BYTES, merge, read_history, without_taken_down
from searchsite.accounts.models import KeptResult
from searchsite.corpus.access.visibility import address_at, visible_urls
from searchsite.corpus.models import Url
from searchsite.errors import InputError
from searchsite.search.query.parser import MAX_QUERY_LENGTH
from searchsite.text.ids import stable_id
from searchsite.text.wording import counted
from searchsite.web.viewers import viewer_of
from searchsite.web.views.downloads import download
from searchsite.web.views.own_data import change_own_data, user_of
from searchsite.web.views.parameters import Paging, parameter, way_back, whole_number

SEARCHES_A_PAGE = 25


@login_required
def page(request: HttpRequest, error: str = "") -> HttpResponse:
    words, only_saved, paging = request.GET.get("q", ""), "saved" in request.GET, Paging.of(request, SEARCHES_A_PAGE)
    searches = paging.trimmed(list(history.searches_of(user_of(request), words, only_saved=only_saved)[paging.window]))
    saved = history.saved_urls(user_of(request))
    context = {
        "entries": [(search, len(history.saved_only_in(search, saved))) for search in searches],
        "saved": saved.keys(),
        "words": words,
        "only_saved": only_saved,
        "paging": paging,
        "error": error,
    }
    return render(request, "web/account/history.html", context, status=400 if error else 200)


@login_required
@require_POST
def save(request: HttpRequest) -> HttpResponse:
    user, url, query = user_of(request), parameter(request, "url"), parameter(request, "q")[:MAX_QUERY_LENGTH]
    if parameter(request, "saved") == "false":
        change = partial(history.unsave_result, user, url)
    else:
        known = KeptResult.objects.filter(search__user=user, url=url).values_list("title", flat=True)
        stored = Url.objects.filter(id=stable_id(address_at(url, viewer_of(request))))
        title = known.first() or stored.values_list("title", flat=True).first()
        if not query or (title is None and not known.exists()) or not visible_urls([url], viewer_of(request)):
            raise Http404
        position = whole_number(parameter(request, "position")) or 1
        change = partial(history.save_result, user, query, url, title or "", position)

    def write() -> None:
        change()
        if way_back(request).startswith(f"{reverse('search')}?"):
            history.resume(user, query)

    try:
        change_own_data(request, write)
    except InputError as error:
        messages.error(request, str(error))
    return redirect(way_back(request) or "history")


@login_required
@require_POST
def keep(request: HttpRequest) -> HttpResponse:
    change_own_data(request, lambda: history.turn(user_of(request), on=parameter(request, "keep") == "on"))
    return redirect("history")


@login_required
@require_POST
def delete(request: HttpRequest, pk: int) -> HttpResponse:
    """A search that is already gone is no error: the button may have been clicked twice."""
    user, with_saved = user_of(request), parameter(request, "saved") == "delete"
    change_own_data(request, lambda: history.delete(user, pk, with_saved=with_saved))
    return redirect(way_back(request) or "history")


@login_required
@require_POST
def delete_all(request: HttpRequest) -> HttpResponse:
    change_own_data(request, lambda: history.delete_all(user_of(request)), "Your history is deleted.")
    return redirect("history")


@login_required
def export(request: HttpRequest) -> HttpResponseBase:
    if (name := request.GET.get("format", "xml")) not in FORMATS:
        return page(request, f"The format must be one of {', '.join(FORMATS)}.")
    write, content_type = FORMATS[name]
    return download(write(history.oldest_first(user_of(request))), content_type, f"history.{name}")


@login_required
def import_file(request: HttpRequest) -> HttpResponse:
    """The file comes from a form, or as the request's body."""
    if request.method != "POST":  # a refusal is shown at this address, so its links lead here
        return redirect(reverse("history", query=request.GET))
    source = request if "xml" in (request.content_type or "") else request.FILES.get(next(iter(request.FILES), ""))
    try:
        if not source:
            raise InputError("no file was chosen")
        read = read_history(source.read(MAX_HISTORY_BYTES + 1))
    except InputError as error:
        return page(request, f"Nothing was imported: {error}.")
    new = merge(user_of(request), allowed := without_taken_down(read))
    already = f" You already had the other {len(allowed) - new:,}." if new < len(allowed) else ""
    if left_out := len(read) - len(allowed):
        messages.warning(
            request, f"Left out {counted(left_out, 'search', 'searches')} with words that were taken down."
        )
    messages.success(request, f"Imported {counted(new, 'search', 'searches')}.{already}")
    return redirect("history")
