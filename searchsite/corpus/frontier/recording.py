"""Recording visits: the page is written, its row is scheduled, and its leads are admitted."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from django.utils import timezone

from searchsite.corpus.db import bulk
from searchsite.corpus.db.locking import ConflictError
from searchsite.corpus.frontier import admission, closures, outages, passes, quotas, redirects, revisits, seed_redirects
from searchsite.corpus.frontier.leads import KNOWN_ARTICLE_PRIORITY, apply_scope, refusal_of
from searchsite.corpus.frontier.pending_removals import Kind, Removal
from searchsite.corpus.frontier.plans import plan_of
from searchsite.corpus.frontier.protocol import Plan, Visit
from searchsite.corpus.models import Page, PendingRemoval, Site, SiteUrl, Url
from searchsite.corpus.states import STORED, Reading, Role, SiteKind, State, Via
from searchsite.corpus.writing.ingest import hold, ingest
from searchsite.corpus.writing.outcomes import Outcome
from searchsite.corpus.writing.writer import PageWriter
from searchsite.reasons import Reason
from searchsite.text.analysis import similarity
from searchsite.text.urls import parts_of

VISIT_FIELDS = (
    "queued", "lease", "pass_number", "role", "refusal", "priority", "trap", "on_demand", "followed", "interval",
    "due_at", "crashes", "edited_until",
)  # fmt: skip

Pairs = list[tuple[SiteUrl, Visit]]


class Recorder:
    """A crawl as a source of documents. It records one batch of visits, under the write lock; the caller saves the
    sites' statuses."""

    def __init__(
        self, writer: PageWriter, sites: dict[int, Site], plans: dict[int, Plan], *, on_demand: bool,
        new_texts: set[int], lock_sites: Callable[[], bool],
    ) -> None:  # fmt: skip
        """`new_texts` is an on-demand crawl's memory of the texts that it has replaced stored pages with.
        `lock_sites` is `PassStates.lock`."""
        self._writer, self._sites, self._plans = writer, sites, plans
        self._on_demand, self._new_texts, self._lock_sites = on_demand, new_texts, lock_sites
        self._removals: dict[SiteUrl, Removal] = {}
        self._moved: set[int] = set()  # the sites whose scope has followed their seed
        self._now = timezone.now()

    def record(self, run_id: int, visits: Iterable[Visit]) -> None:
        """A visit whose lease is gone is dropped: its site was removed, or another run has taken it over."""
        by_row = {visit.ticket.row_id: visit for visit in visits}
        if any(visit.ticket.via == Via.SEED or visit.ticket.role == Role.PROBE for visit in by_row.values()):
            self._lock_sites()  # their answers change the site
        leased = SiteUrl.objects.filter(id__among=by_row, lease=run_id).select_related("url").order_by("depth", "id")
        pairs = [(each, by_row[each.id]) for each in leased if each.site_id in self._sites] if by_row else []
        if not pairs:
            return
        for site_url, visit in pairs:
            self._interpret(site_url, visit)
        if self._moved:  # their rows have been judged anew
            pairs = [(each, by_row[each.id]) for each in leased.all() if each.site_id in self._sites]
            for site_url, visit in pairs:
                visit.leads = apply_scope(visit.leads, self._plans[site_url.site_id].rules)
        stored = [site_url.url_id for site_url, _ in pairs if site_url.url.state in STORED]
        earlier = {(each.site_id, each.url_id): each for each in PendingRemoval.objects.filter(url__among=stored)}
        urls = ingest(list(self._changes(pairs, earlier)), self._writer)
        if self._lock_sites():
            pairs = _read_again(pairs, run_id)
        if superseded := [each.id for row, _ in pairs if (each := earlier.get((row.site_id, row.url_id)))]:
            bulk.delete(PendingRemoval.objects.filter(id__among=superseded))
        answers = ((row.site_id, row.url_id, removal.to_json()) for row, removal in self._removals.items())
        bulk.insert(PendingRemoval, ("site_id", "url_id", "answer"), answers)

        by_site: dict[int, Pairs] = defaultdict(list)
        for site_url, visit in pairs:
            by_site[site_url.site_id].append((site_url, visit))
        for site_id, own in by_site.items():
            self._update_rows(self._sites[site_id], own, urls)

    def adopt(self, site: Site, site_urls: list[SiteUrl]) -> None:
        """Record rows whose URL was fetched for another site during this pass, as if this site had fetched it."""
        for site_url in site_urls:
            url = site_url.url
            if site_url.via == Via.SEED:
                target = url.target.address if url.state == State.REDIRECT and url.target else ""
                read = url.state == State.SKIPPED and url.children > 0
                outcome = Outcome(
                    url.address, url.state, url.reason, url.status, target=target, unchanged=read, code=url.reason_code
                )
                self._note_seed(site_url, outcome)
            self._schedule(site, site_url, changed=site_url.followed != url.digest)
        own = [each for each in site_urls if not each.refusal and not self._is_astray(each)]
        hops = [each for each in site_urls if each.via == Via.SEED and each.url.state == State.REDIRECT]
        unfollowed = [each.id for each in own if each.followed != each.url.digest] + [each.id for each in hops]
        for site_url in own:
            site_url.followed = site_url.url.digest
        hold(site, [each.url for each in own])
        bulk.save(SiteUrl, VISIT_FIELDS, site_urls)
        admission.admit(site, self._plans[site.id], admission.stored_leads(self._plans[site.id], unfollowed))

    def _interpret(self, site_url: SiteUrl, visit: Visit) -> None:
        """What the answer means, given what is stored."""
        site, url = self._sites[site_url.site_id], site_url.url
        if visit.stands_in and outages.is_a_notice(url, visit.outcome):
            visit.outcome = Outcome(
                url.address, State.GONE, outages.NOTICE, visit.outcome.status, code=Reason.ERROR_PAGE
            )
        if url.state in STORED and visit.ticket.role == Role.PAGE:
            closures.note_a_redirect_to_sign_in(visit.outcome)
            if visit.outcome.code in outages.CRAWLERS_OWN_TROUBLE:
                visit.outcome.state, visit.leads = State.FAILED, []
        if site_url.via == Via.SEED and (not self._on_demand or site.kind == SiteKind.LOOKUP):
            self._note_seed(site_url, visit.outcome)

    def _note_seed(self, site_url: SiteUrl, outcome: Outcome) -> None:
        site, url = self._sites[site_url.site_id], site_url.url
        status, landing = site.status, site.landing
        if outcome.state == State.REDIRECT:
            moved = url.state != State.REDIRECT or not url.target or url.target.address != outcome.target
            status.seed_moved |= moved and status.last_success_at is not None
        elif outcome.was_read():
            status.seed_read = True
            if site.id not in self._moved:  # else this is where the seed led before
                seed_redirects.arrive(site, url.address)
        elif not status.seed_read:
            status.problem = f"{url.address}: {outcome.reason}"
        if site.landing != landing:
            self._moved.add(site.id)
            self._plans[site.id] = plan_of(site)
            passes.survey_the_sitemap(site, self._plans[site.id])

    def _is_astray(self, site_url: SiteUrl) -> bool:
        """The seed has led here, and the scope has not followed."""
        return site_url.via == Via.SEED and bool(self._plans[site_url.site_id].rules.refusal(site_url.url.address))

    def _changes(self, pairs: Pairs, earlier: dict[tuple[int, int], PendingRemoval]) -> Iterable[Outcome]:
        """The answers that are written now. One that would remove a stored page is noted, and waits."""
        edited = Page.objects.filter(url__among=[row.url_id for row, visit in pairs if visit.outcome.document])
        sketches = {url_id: similarity.unpack(sketch) for url_id, sketch in edited.values_list("url_id", "sketch")}
        for row, visit in pairs:
            site, outcome, is_stored = self._sites[row.site_id], visit.outcome, row.url.state in STORED
            if visit.ticket.role == Role.PROBE:
                if outcome.state != State.FAILED:
                    site.status.error_page = visit.error_page
            elif self._is_astray(row) and outcome.was_read():
                visit.leads, visit.outcome = [], replace(outcome, unchanged=False)
            elif self._is_astray(row) or visit.ticket.role == Role.CHECK:
                yield from () if is_stored else [outcome]
            elif not is_stored or visit.ticket.role == Role.PAGE:
                outcome.site_id, before = site.id, earlier.get((site.id, row.url_id))
                yield from (
                    self._on_a_page(row, visit, sketches.get(row.url_id, ()), before and before.answer)
                    if is_stored
                    else [outcome]
                )

    def _on_a_page(self, row: SiteUrl, visit: Visit, sketch: similarity.Sketch, earlier: Any) -> list[Outcome]:
        site, outcome = self._sites[row.site_id], visit.outcome
        hides = closures.hides_at_once(site, outcome)
        if outcome.state == State.FAILED:
            for_good = outages.has_failed_for_good(site, row.url, outcome.code)
            outcome.passing = not for_good or visit.host_down or self._on_demand
            outcome.hides = hides and outcome.passing
            if closures.is_closed(outcome) and not hides:
                self._removals[row] = Removal(outcome, Kind.CLOSED)
            return [outcome]
        removal = Removal.of(row, visit, sketch, earlier)
        if removal is None or (self._on_demand and not site.status.held_back and self._cannot_wait(removal)):
            return [outcome]
        self._removals[row] = removal
        return [replace(outcome, hides=True)] if hides else []

    def _cannot_wait(self, removal: Removal) -> bool:
        """A visitor is waiting for an on-demand crawl's new text. The same text a second time is a notice, and
        only a pass can tell a page with a new title too from a parked domain."""
        is_new_text = removal.kind == Kind.REWRITE and not removal.title_key and removal.text_key not in self._new_texts
        self._new_texts.add(removal.text_key)
        return is_new_text

    def _update_rows(self, site: Site, pairs: Pairs, urls: dict[str, Url]) -> None:
        plan = self._plans[site.id]
        leads, unfollowed, cleared, redirected = [], [], set(), []
        for site_url, visit in pairs:
            before, outcome = site_url.url, visit.outcome
            site_url.url = urls.get(before.address, before)
            if visit.ticket.role == Role.PAGE and not self._on_demand and not visit.counts_as_a_page:
                site.status.fetched -= 1
            family = site_url.trap if site_url.pass_number is None else None
            if family and quotas.clears_suspicion(outcome, family, partial(_parent_of, site_url)):
                cleared.add(family)
                site_url.trap = None
            self._mark_on_demand(site_url, site)
            is_listing = visit.was_listing or site_url.role == Role.LISTING
            digest = outcome.body_digest if is_listing else site_url.url.digest
            age = self._age(outcome) if site.kind == SiteKind.NEWS else None
            failed = outcome.state == State.FAILED or (self._on_demand and site_url in self._removals)
            self._schedule(
                site,
                site_url,
                changed=site_url.followed != digest or site_url in self._removals,
                failed=failed,
                age=age,
            )
            self._correct_role(site_url, visit, plan)

            if outcome.state == State.REDIRECT:
                redirected.append(site_url)
            leads += quotas.leads_to_follow(visit, site_url.redirects)
            came_nearer = (site_url.depth, site_url.redirects) < (visit.ticket.depth, visit.ticket.redirects)
            if not is_listing and (came_nearer or (outcome.unchanged and site_url.followed != digest)):
                unfollowed.append(site_url.id)
            if outcome.state != State.FAILED and not self._is_astray(site_url):
                site_url.followed = digest
            if site_url.listed_at and not visit.ticket.listed_at and visit.ticket.reading != Reading.PAGE:
                site_url.queued, site_url.followed = True, 0  # a feed has dated it meanwhile
        bulk.save(SiteUrl, VISIT_FIELDS, (site_url for site_url, _ in pairs))

        admission.admit(site, plan, leads + (admission.stored_leads(plan, unfollowed) if unfollowed else []))
        admission.admit_held_back(site, cleared)
        if redirected and (failures := redirects.failures_among(site, redirected)):
            ingest(failures, self._writer)
            if not site.status.seed_read and any(site_url.via == Via.SEED for site_url in redirected):
                site.status.problem = f"{site.seed}: {failures[0].reason}"
        if not self._on_demand:
            self._advance_pass(site, plan, pairs)

    def _advance_pass(self, site: Site, plan: Plan, pairs: Pairs) -> None:
        if listings := [site_url.url_id for site_url, _ in pairs if site_url.role == Role.LISTING]:
            admission.queue_edited(site, listings)
        for _, visit in pairs:
            site.status.needs_sign_in |= visit.outcome.code == Reason.WRONG_PASSWORD
            if visit.ticket.url == passes.usual_sitemap(site) and not visit.host_down:
                passes.probe_if_needed(site, plan, visit.outcome.status)
        for host_id, visit in {site_url.host_id: visit for site_url, visit in pairs if visit.host_down}.items():
            passes.give_up_host(site, host_id, visit.outcome.reason, self._now, visit.outcome.code)
            if parts_of(visit.ticket.url).origin == plan.rules.origin:
                site.status.problem = f"{site.landing or site.seed}: {visit.outcome.reason}"

    def _schedule(
        self, site: Site, site_url: SiteUrl, *, changed: bool, failed: bool = False, age: timedelta | None = None
    ) -> None:
        site_url.queued, site_url.lease, site_url.pass_number = False, None, site.status.pass_number
        site_url.crashes = 0
        if site_url.edited_until and site_url.edited_until < self._now and not failed:
            site_url.edited_until = None
        is_article = site.kind == SiteKind.NEWS and site_url.url.state in STORED
        if is_article:
            site_url.priority = KNOWN_ARTICLE_PRIORITY
        if failed or site_url.url.reason_code == Reason.OCR_PENDING:
            site_url.due_at = revisits.retry_at(self._now, max(site_url.url.failures, 1))
            return
        front_page = site.kind == SiteKind.NEWS and not is_article and site_url.url.children > 0 and site_url.depth <= 1
        hub = site_url.via == Via.SEED or site_url.role == Role.LISTING or front_page
        awaits_ocr = site_url.url.reason_code in (Reason.NO_OCR, Reason.NO_OCR_LANGUAGE)  # it may be installed any day
        site_url.interval = revisits.next_interval(site_url.interval, changed=changed, hub=hub or awaits_ocr, age=age)
        site_url.due_at = self._now + timedelta(seconds=site_url.interval)

    def _correct_role(self, site_url: SiteUrl, visit: Visit, plan: Plan) -> None:
        """Pages and listings are told apart by their content, whatever they were taken for."""
        if visit.was_listing:
            site_url.role = Role.LISTING
        elif site_url.role == Role.LISTING and site_url.parent_id and visit.outcome.code == Reason.NO_LISTING:
            site_url.role = Role.PAGE
            site_url.refusal = refusal_of(visit.ticket.url, Role.PAGE, site_url.via, site_url.depth, plan.rules)
            site_url.queued = not site_url.refusal

    def _mark_on_demand(self, site_url: SiteUrl, site: Site) -> None:
        if not self._on_demand:
            site_url.on_demand &= site_url.depth > site.depth
        elif site_url.pass_number is None:
            site_url.on_demand, site_url.refusal = site_url.role == Role.PAGE, ""

    def _age(self, outcome: Outcome) -> timedelta | None:
        published: datetime | None = outcome.document.published if outcome.document else None
        return self._now - published if published else None


def _read_again(pairs: Pairs, run_id: int) -> Pairs:
    """While the pages were written, another run may have found a shorter way to them, or taken them away."""
    rows_now = SiteUrl.objects.filter(id__among=[site_url.id for site_url, _ in pairs], lease=run_id)
    latest = {site_url.id: site_url for site_url in rows_now}
    if len(latest) < len(pairs):
        raise ConflictError("a lease has ended")
    for site_url, _ in pairs:
        latest[site_url.id].url = site_url.url
    return [(latest[site_url.id], visit) for site_url, visit in pairs]


def _parent_of(site_url: SiteUrl) -> str:
    return Url.objects.filter(id=site_url.parent_id or 0).values_list("address", flat=True).first() or ""
