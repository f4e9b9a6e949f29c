"""The dashboard's pages on what people search for, and on curating one query's results."""

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from searchsite.config import config
from searchsite.errors import InputError
from searchsite.operations.query_report import USUAL_DAYS, Report
from searchsite.search import engine
from searchsite.search.models import Audience, Pin
from searchsite.search.query.pins import pin_key
from searchsite.search.query.synonyms import listed_in
from searchsite.search.query_counts import FEWEST_VISITORS
from searchsite.web.dashboard import charts
from searchsite.web.dashboard.curation_forms import PinForm, SynonymForm, as_searched, visible_pins
from searchsite.web.dashboard.staff import require_permission, staff_only
from searchsite.web.viewers import viewer_of
from searchsite.web.views.downloads import download
from searchsite.web.views.parameters import parameter, whole_number

PERIODS = (1, 7, 30)
QUERIES_SHOWN, MOST_SHOWN = 10, 200


@staff_only
def report(request: HttpRequest) -> HttpResponse:
    period, limit = _report_for(request), MOST_SHOWN if "all" in request.GET else QUERIES_SHOWN
    context = {
        "is_on": config().query_log,
        "kept_days": config().query_log_days,
        "periods": _periods(),
        "period": period,
        "audiences": Audience.choices,
        "totals": period.totals(),
        "columns": charts.columns([(day, each.searches, each.found_nothing) for day, each in period.by_day()]),
        "without_results": period.most("found_nothing", limit),
        "withheld": period.most("withheld", limit),
        "without_clicks": period.without_clicks(limit),
        "top": period.most("searches", limit),
        "shown": QUERIES_SHOWN,
        "fewest_visitors": FEWEST_VISITORS,
    }
    return render(request, "dashboard/searches.html", context)


@staff_only
def export(request: HttpRequest) -> StreamingHttpResponse:
    return download(_report_for(request).as_csv(), "text/csv", "searches.csv")


def _report_for(request: HttpRequest) -> Report:
    require_permission(request, "search.view_querycount")
    days, audience = whole_number(request.GET.get("days", "")), request.GET.get("by", "")
    days = days if days in _periods() else min(USUAL_DAYS, config().query_log_days)
    return Report(days, viewer_of(request), audience if audience in Audience.values else "")


def _periods() -> list[int]:
    kept_days = config().query_log_days
    return sorted({*(days for days in PERIODS if days < kept_days), kept_days})


@staff_only
def curate(request: HttpRequest) -> HttpResponse:
    if not request.user.has_module_perms("search"):
        raise PermissionDenied
    query, action = parameter(request, "q"), request.POST.get("action")
    try:
        tree = as_searched(query, viewer_of(request))
    except InputError as error:
        return render(request, "web/message.html", {"title": "That query is too long", "text": error}, status=400)
    words, here = tree.words, reverse("curate", query={"q": query})
    pin_form = PinForm({"query": words, "url": request.POST.get("url")} if action == "pin" else None)
    pin_form.viewer, pin_form.searched = viewer_of(request), query
    synonym_form = SynonymForm(request.POST if action == "synonyms" else None, initial={"terms": f"{words}, "})
    pins = visible_pins(Pin.objects.filter(key=pin_key(words)), viewer_of(request)).order_by("id")
    for form, permission in ((pin_form, "search.add_pin"), (synonym_form, "search.add_synonymgroup")):
        if form.is_bound:
            require_permission(request, permission)
        if form.is_valid():
            messages.success(
                request, f"{'Pinned for' if form is pin_form else 'These are synonyms now:'} {form.save()}"
            )
            return redirect(here)
    if action == "unpin":
        require_permission(request, "search.delete_pin")
        pins.filter(id=whole_number(request.POST.get("pin", ""))).delete()
        return redirect(here)

    answer = engine.search(query, viewer=viewer_of(request))
    context = {
        "curated": query,
        "words": words,
        "answer": answer,
        "pins": pins if request.user.has_perm("search.view_pin") or request.user.has_perm("search.change_pin") else (),
        "synonyms": listed_in(tree),
        "pin_form": pin_form,
        "synonym_form": synonym_form,
    }
    return render(request, "dashboard/curate.html", context, status=400 if request.method == "POST" else 200)
