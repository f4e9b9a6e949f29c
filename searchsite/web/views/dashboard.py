"""The operator's dashboard."""

from urllib.parse import urlencode

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST

from searchsite.corpus import sites
from searchsite.corpus.models import Host
from searchsite.corpus.models.sites import MAX_CONCURRENCY
from searchsite.corpus.seeds import parse_seed
from searchsite.corpus.states import CRAWLED, SiteKind
from searchsite.crawls import runs
from searchsite.crawls.models import CrawlRun, Snapshot
from searchsite.errors import InputError
from searchsite.operations import monitoring
from searchsite.operations.why import apply_fix, explain
from searchsite.web import charts
from searchsite.web.views.parameters import Paging, parameter
from searchsite.web.views.staff import staff_only

SITES_A_PAGE = 20
RUNS_SHOWN = HOSTS_SHOWN = 10
SCOPES = {"path": "The seed's folder", "host": "The whole host", "domain": "The whole domain", "web": "The web"}


class CrawlForm(forms.Form):
    seed = forms.CharField(label="Seed URL", widget=forms.TextInput({"placeholder": "https://docs.example.org/"}))
    kind = forms.ChoiceField(choices=[(kind, kind.label) for kind in CRAWLED], initial=SiteKind.GENERAL)
    scope = forms.ChoiceField(choices=SCOPES.items(), initial="path")
    depth = forms.IntegerField(min_value=0, max_value=1_000_000, initial=20)
    pages = forms.IntegerField(label="Most pages", min_value=1, max_value=10**9, initial=100_000)
    concurrency = forms.IntegerField(
        min_value=1, max_value=MAX_CONCURRENCY, required=False, widget=forms.NumberInput({"placeholder": "polite"})
    )


@staff_only
def overview(request: HttpRequest) -> HttpResponse:
    form = CrawlForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        options = dict(form.cleaned_data)
        try:
            chosen = sites.remember([parse_seed(options.pop("seed"))], options.pop("kind"), options)
            runs.request_pass(chosen)
            return redirect("dashboard-site", chosen[0].pk)
        except InputError as error:
            form.add_error("seed", str(error))
    paging = Paging.of(request, SITES_A_PAGE)
    snapshots = list(Snapshot.objects.order_by("at").values_list("at", "pages", "hosts"))
    context = {
        "form": form,
        "sites": [monitoring.status_of(site) for site in paging.trimmed(list(sites.listed()[paging.window]))],
        "paging": paging,
        "workers": monitoring.workers(),
        "runs": CrawlRun.objects.exclude(spider=CrawlRun.LOOKUP).order_by("-id").prefetch_related("sites")[:RUNS_SHOWN],
        "pages_chart": charts.over_time([(at, pages) for at, pages, _ in snapshots], timezone.now()),
        "hosts_chart": charts.over_time([(at, hosts) for at, _, hosts in snapshots], timezone.now()),
        "depth_chart": charts.bars(monitoring.pages_by_depth(None)),
        "hosts": Host.objects.filter(hosts_in__gt=0).order_by("-hosts_in", "-links_in", "name")[:HOSTS_SHOWN],
    }
    return render(request, "dashboard/overview.html", context, status=400 if form.errors else 200)


@staff_only
def site(request: HttpRequest, pk: int) -> HttpResponse:
    chosen = get_object_or_404(sites.listed(), pk=pk)
    context = {
        "status": monitoring.status_of(chosen),
        "examples": monitoring.problems_of(chosen),
        "depth_chart": charts.bars(monitoring.pages_by_depth(chosen)),
        "runs": chosen.runs.exclude(spider=CrawlRun.LOOKUP).order_by("-id").prefetch_related("sites")[:RUNS_SHOWN],
    }
    return render(request, "dashboard/site.html", context)


@staff_only
@require_POST
def crawl(request: HttpRequest, pk: int) -> HttpResponse:
    chosen = get_object_or_404(sites.crawlable(), pk=pk)
    runs.reap()  # or a run that has died would count as having the site in hand
    runs.request_pass([chosen], full=not chosen.pass_open)
    return redirect("dashboard-site", pk)


@staff_only
@require_POST
def stop(request: HttpRequest, pk: int) -> HttpResponse:
    runs.request_stop(get_object_or_404(sites.crawlable(), pk=pk))
    return redirect("dashboard-site", pk)


@staff_only
def why(request: HttpRequest) -> HttpResponse:
    url, query = parameter(request, "url"), parameter(request, "q")
    context: dict[str, object] = {"url": url, "words": query}
    try:
        if request.method == "POST":
            messages.success(request, apply_fix(url))
            return redirect(f"{request.path}?{urlencode({'url': url, 'q': query})}")
        if url:
            # Read first: a crawl that ends in between must not leave an old explanation standing.
            context["is_crawling"] = runs.active_passes().exists()
            context["explanation"] = explain(url, query)
    except InputError as error:
        context["error"] = error
    return render(request, "dashboard/why.html", context, status=400 if "error" in context else 200)
