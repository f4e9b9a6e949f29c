"""The operator's dashboard."""

from urllib.parse import urlencode

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST

from searchsite.corpus.access.visibility import access_of, visible_sites
from searchsite.corpus.frontier import removals
from searchsite.corpus.models import Host, Site
from searchsite.corpus.sites import registry, reporting, source_rules
from searchsite.corpus.states import PRIVATE, SCHEDULED, SiteKind
from searchsite.crawls import runs, visible_counts
from searchsite.crawls.models import CrawlRun, Snapshot
from searchsite.errors import InputError
from searchsite.operations import held_removals, monitoring
from searchsite.operations.diagnosis.why import apply_fix, explain
from searchsite.web.dashboard import charts
from searchsite.web.dashboard.confirmation import require_confirmation
from searchsite.web.dashboard.crawl_form import CrawlForm
from searchsite.web.dashboard.option_labels import add_error, with_labels
from searchsite.web.dashboard.staff import for_viewers_of_sites, require_permission, sites_for
from searchsite.web.viewers import viewer_of
from searchsite.web.views.parameters import Paging, parameter

SITES_A_PAGE = 20
RUNS_SHOWN = HOSTS_SHOWN = NOTICES_SHOWN = 10
NOT_FOR_YOU = "The site is being crawled. It is not listed here, since you are not among those who may see it."


@for_viewers_of_sites
def overview(request: HttpRequest) -> HttpResponse:
    viewer = viewer_of(request)
    access = access_of(viewer)
    form = CrawlForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        try:
            if chosen := _site_from(request, form):
                runs.request_pass([chosen] * (chosen.kind in SCHEDULED))
                if viewer.may_see(chosen.visible):
                    return redirect("dashboard-site", chosen.pk)
                messages.warning(request, reporting.groups_notice(chosen))
                messages.info(request, with_labels(reporting.privacy_notice(chosen, viewer)) or NOT_FOR_YOU)
                return redirect("dashboard")
        except InputError as error:
            add_error(form, "seed", error)
    paging = Paging.of(request, SITES_A_PAGE)
    snapshots = list(Snapshot.objects.order_by("at").values_list("at", "pages", "hosts"))
    private = sites_for(request).filter(visible=PRIVATE, visible_chosen=False)
    wanted, troubled = parameter(request, "find"), bool(parameter(request, "troubled"))
    found = sites_for(request).filter(Q(seed__icontains=wanted) | Q(name__icontains=wanted))
    found = found.filter(monitoring.HAS_A_PROBLEM) if troubled else found
    context = {
        "form": form,
        "sites": [monitoring.report_on(site) for site in paging.trimmed(list(found[paging.window]))],
        "site_count": found.count(),
        "wanted": wanted,
        "troubled": troubled,
        "private": private[:NOTICES_SHOWN],
        "private_count": private.count(),
        "is_limited": access.is_limited,  # the charts over time and the hosts count every page
        "paging": paging,
        "workers": monitoring.workers(),
        "index": monitoring.index_status(),
        "meaning": monitoring.embedding_progress(access),
        "runs": _latest(visible_counts.reported_runs(viewer)),
        "pages_chart": charts.over_time([(at, pages) for at, pages, _ in snapshots], timezone.now()),
        "hosts_chart": charts.over_time([(at, hosts) for at, _, hosts in snapshots], timezone.now()),
        "depth_chart": charts.bars(monitoring.pages_by_depth(None, access)),
        "hosts": Host.objects.filter(hosts_in__gt=0).order_by("-hosts_in", "-links_in", "name")[:HOSTS_SHOWN],
    }
    return render(request, "dashboard/overview.html", context, status=400 if form.errors else 200)


def _latest(passes: QuerySet[CrawlRun]) -> QuerySet[CrawlRun]:
    return passes.exclude(spider=CrawlRun.LOOKUP).order_by("-id")[:RUNS_SHOWN]


def _site_from(request: HttpRequest, form: CrawlForm) -> Site | None:
    """None if the form has to be confirmed first."""
    seed, options = form.cleaned_data["seed"], form.chosen_options
    known = registry.starting_at(seed)
    if known and not viewer_of(request).may_see(known.visible):
        raise PermissionDenied
    known = known if known and known.kind != SiteKind.LOOKUP else None
    require_permission(request, "corpus.change_site" if known else "corpus.add_site")
    source_rules.check_from_the_web(known or Site(seed=seed.url), options)
    require_confirmation(form, registry.preview(known or Site(seed=seed.url), options, viewer_of(request)))
    if form.errors:
        return None
    if known is None:
        return registry.remember([seed], options.pop("kind", None), options)[0]
    registry.check_crawlable(known.seed)
    changed = ", ".join(str(form[name].label) for name in known.changes_by(options) if name in options)
    kept = ", ".join(form.kept_by(known))
    said = f"This site was known already. {f'Changed: {changed}. It keeps its other' if changed else 'It keeps its'}"
    messages.info(request, f"{said} settings{f', such as {kept}' if kept else ''}.")
    return registry.change(known, options, confirmed=True)


@for_viewers_of_sites
def site(request: HttpRequest, pk: int) -> HttpResponse:
    chosen, access = get_object_or_404(sites_for(request), pk=pk), access_of(viewer_of(request))
    context = {
        "report": monitoring.report_on(chosen),
        "held_back": monitoring.held_back_of(chosen, access),
        "tokens": chosen.tokens.filter(revoked=False).order_by("id"),
        "examples": monitoring.problems_of(chosen, access),
        "depth_chart": charts.bars(monitoring.pages_by_depth(chosen, access)),
        "runs": _latest(visible_counts.reported_runs(access.viewer).filter(sites=chosen)),
    }
    return render(request, "dashboard/site.html", context)


@for_viewers_of_sites
@require_POST
def crawl(request: HttpRequest, pk: int) -> HttpResponse:
    chosen = _site_to_change(request, pk)
    runs.reap()  # or a run that has died would still count as crawling the site
    runs.request_pass([chosen], full=not chosen.status.pass_open)
    return redirect("dashboard-site", pk)


@for_viewers_of_sites
@require_POST
def stop(request: HttpRequest, pk: int) -> HttpResponse:
    runs.request_stop(_site_to_change(request, pk))
    return redirect("dashboard-site", pk)


@for_viewers_of_sites
@require_POST
def confirm(request: HttpRequest, pk: int) -> HttpResponse:
    chosen = _site_to_change(request, pk)
    if parameter(request, "pages") == str(removals.awaiting_confirmation(chosen).total()):
        messages.success(request, held_removals.confirm(chosen))
    else:
        messages.warning(request, "Nothing was removed, because a crawl has since changed what is held back.")
    return redirect("dashboard-site", pk)


def _site_to_change(request: HttpRequest, pk: int) -> Site:
    require_permission(request, "corpus.change_site")
    return get_object_or_404(visible_sites(registry.scheduled(), viewer_of(request)), pk=pk)


@for_viewers_of_sites
def why(request: HttpRequest) -> HttpResponse:
    url, query = parameter(request, "url"), parameter(request, "q")
    context: dict[str, object] = {"url": url, "words": query}
    viewer = viewer_of(request)
    try:
        if request.method == "POST":
            if fix := explain(url, viewer=viewer).fix:
                require_permission(request, fix.permission)
            messages.success(request, apply_fix(url, viewer))
            return redirect(f"{request.path}?{urlencode({'url': url, 'q': query})}")
        if url:
            # Read first: a crawl that ends in between must not leave an old explanation standing.
            context["is_crawling"] = visible_counts.is_crawling(viewer)
            context["explanation"] = explain(url, query, viewer)
    except InputError as error:
        context["error"] = error
    return render(request, "dashboard/why.html", context, status=400 if "error" in context else 200)
