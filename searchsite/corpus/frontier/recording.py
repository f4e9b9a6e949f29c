"""Recording visits: the page is written, its row is scheduled, and its leads are admitted."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from datetime import datetime, timedelta
from functools import partial

from django.utils import timezone

from searchsite.corpus.db import bulk
from searchsite.corpus.db.locking import ConflictError
from searchsite.corpus.frontier import admission, outages, passes, quotas, redirects, revisits
from searchsite.corpus.frontier.leads import KNOWN_ARTICLE_PRIORITY, refusal_of
from searchsite.corpus.frontier.pending_removals import Kind, Loss
from searchsite.corpus.frontier.plans import replanned
from searchsite.corpus.frontier.protocol import Plan, Visit
from searchsite.corpus.models import Installation, Page, Site, SiteUrl, Url
from searchsite.corpus.states import STORED, Reading, Role, SiteKind, State, Via
from searchsite.corpus.writing import retention
from searchsite.corpus.writing.outcomes import Outcome
from searchsite.corpus.writing.writer import PageWriter
from searchsite.reasons import Reason
from searchsite.text.analysis import similarity
from searchsite.text.urls import parts_of

VISIT_FIELDS = (
    "queued", "lease", "pass_number", "role", "refusal", "priority", "trap", "on_demand", "followed", "loss",
    "interval", "due_at", "crashes", "edited_until",
)  # fmt: skip


class Recorder:
    """Records one batch of visits, under the write lock. The caller saves the sites."""

    def __init__(
        self, installation: Installation, writer: PageWriter, sites: dict[int, Site], plans: dict[int, Plan],
        *, on_demand: bool = False, new_texts: set[int] | None = None, lock_sites: Callable[[], bool] = lambda: False,
    ) -> None:  # fmt: skip
        """`new_texts` is an on-demand crawl's memory of the texts that it has replaced stored pages with.
        `lock_sites` is `PassStates.lock`."""
        self._lock_sites = lock_sites
        self._new_texts = set() if new_texts is None else new_texts
        self._installation, self._writer = installation, writer
        self._sites, self._plans = sites, plans
        self._on_demand = on_demand
        self._now = timezone.now()

    def record(self, run_id: int, visits: Iterable[Visit]) -> None:
        """A visit whose lease is gone is dropped: its site was removed, or another run has taken it over."""
        by_row = {visit.ticket.row_id: visit for visit in visits}
        if any(visit.ticket.via == Via.SEED or visit.ticket.role == Role.PROBE for visit in by_row.values()):
            self._lock_sites()  # their answers change the site
        leased = SiteUrl.objects.filter(id__among=by_row, lease=run_id).select_related("url").order_by("depth", "id")
        pairs = [(holder, by_row[holder.id]) for holder in leased if holder.site_id in self._sites] if by_row else []
        if not pairs:
            return
        retention.log_new_holders(holder for holder, _ in pairs)
        for holder, visit in pairs:
            if visit.stands_in and outages.is_a_notice(holder.url, visit.outcome):
                visit.outcome = Outcome(
                    visit.ticket.url, State.GONE, outages.NOTICE, visit.outcome.status, code=Reason.ERROR_PAGE
                )
            if holder.via == Via.SEED and (not self._on_demand or self._sites[holder.site_id].kind == SiteKind.LOOKUP):
                self._note_seed(holder, visit.outcome)
        edited = Page.objects.filter(url__among=[holder.url_id for holder, visit in pairs if visit.outcome.document])
        sketches = {url_id: similarity.unpack(sketch) for url_id, sketch in edited.values_list("url_id", "sketch")}
        outcomes = [visit.outcome for row, visit in pairs if self._write_now(row, visit, sketches.get(row.url_id, ()))]
        urls = self._writer.write(self._installation, outcomes)
        if self._lock_sites():
            pairs = _read_again(pairs, run_id)
        by_site: dict[int, list[tuple[SiteUrl, Visit]]] = defaultdict(list)
        for holder, visit in pairs:
            by_site[holder.site_id].append((holder, visit))
        for site_id, own in by_site.items():
            self._update_rows(self._sites[site_id], own, urls)

    def adopt(self, site: Site, holders: list[SiteUrl]) -> None:
        """Record rows whose URL was fetched for another site during this pass, as if this site had fetched it."""
        retention.log_new_holders(holders)
        for holder in holders:
            url = holder.url
            if holder.via == Via.SEED:
                target = url.target.address if url.state == State.REDIRECT and url.target else ""
                read = url.state == State.SKIPPED and url.children > 0
                outcome = Outcome(
                    url.address, url.state, url.reason, url.status, target=target, unchanged=read, code=url.reason_code
                )
                self._note_seed(holder, outcome)
            self._schedule(site, holder, changed=holder.followed != url.digest)
        unfollowed = [holder.id for holder in holders if holder.followed != holder.url.digest]
        for holder in holders:
            holder.followed, holder.loss = holder.url.digest, None
        bulk.save(SiteUrl, VISIT_FIELDS, holders)
        admission.admit(site, self._plans[site.id], admission.stored_leads(self._plans[site.id], unfollowed))

    def _note_seed(self, holder: SiteUrl, outcome: Outcome) -> None:
        site, url = self._sites[holder.site_id], holder.url
        if outcome.state == State.REDIRECT:
            moved = url.state != State.REDIRECT or not url.target or url.target.address != outcome.target
            site.seed_moved |= moved and site.last_success_at is not None
            if moved or url.address == (site.landing or site.seed):
                passes.set_landing(site, outcome.target)
        elif outcome.was_read():
            site.seed_read = True
            if url.address == site.seed:
                passes.set_landing(site, "")
        elif not site.seed_read:
            site.problem = f"{url.address}: {outcome.reason}"

    def _write_now(self, holder: SiteUrl, visit: Visit, stored_sketch: similarity.Sketch) -> bool:
        """False for an answer that is not stored at all, and for a loss, which is noted in the row and waits."""
        site, outcome = self._sites[holder.site_id], visit.outcome
        is_stored, loss = holder.url.state in STORED, None
        if visit.ticket.role == Role.PROBE:
            if outcome.state != State.FAILED:
                site.error_page = visit.error_page
            return False
        if is_stored and visit.ticket.role != Role.PAGE:
            return False
        if is_stored and outcome.code in outages.CRAWLERS_OWN_TROUBLE:
            outcome.state = State.FAILED
        if is_stored and outcome.state == State.FAILED:
            for_good = outages.has_failed_for_good(site, holder.url, outcome.code)
            outcome.passing = not for_good or visit.host_down or self._on_demand
        elif is_stored:
            loss = Loss.of(holder, visit, stored_sketch, site.pass_number)
        if loss and self._on_demand and not site.held_back and self._cannot_wait(loss):
            loss = None
        holder.loss = loss.to_json() if loss else None
        return loss is None

    def _cannot_wait(self, loss: Loss) -> bool:
        """A visitor is waiting for an on-demand crawl's new text. The same text a second time is a notice."""
        is_new_text = loss.kind == Kind.REWRITE and loss.text_key not in self._new_texts
        self._new_texts.add(loss.text_key)
        return is_new_text or loss.is_the_owners_order

    def _update_rows(self, site: Site, pairs: list[tuple[SiteUrl, Visit]], urls: dict[str, Url]) -> None:
        plan = self._plans[site.id]
        leads, unfollowed, cleared, redirected = [], [], set(), []
        for holder, visit in pairs:
            before, outcome = holder.url, visit.outcome
            holder.url = urls.get(before.address, before)
            if visit.ticket.role == Role.PAGE and not self._on_demand and not visit.counts_as_a_page:
                site.fetched -= 1
            family = holder.trap if holder.pass_number is None else None
            if family and quotas.clears_suspicion(outcome, family, partial(_parent_of, holder)):
                cleared.add(family)
                holder.trap = None
            self._mark_on_demand(holder, site)
            is_listing = visit.was_listing or holder.role == Role.LISTING
            digest = outcome.body_digest if is_listing else holder.url.digest
            age = self._age(outcome) if site.kind == SiteKind.NEWS else None
            failed = outcome.state == State.FAILED or (self._on_demand and holder.loss is not None)
            self._schedule(site, holder, changed=holder.followed != digest or bool(holder.loss), failed=failed, age=age)
            self._correct_role(holder, visit, plan)

            if outcome.state == State.REDIRECT:
                redirected.append(holder)
            leads += quotas.leads_to_follow(visit, holder.redirects)
            came_nearer = (holder.depth, holder.redirects) < (visit.ticket.depth, visit.ticket.redirects)
            if not is_listing and (came_nearer or (outcome.unchanged and holder.followed != digest)):
                unfollowed.append(holder.id)
            if outcome.state != State.FAILED:
                holder.followed = digest
            if holder.listed_at and not visit.ticket.listed_at and visit.ticket.reading != Reading.PAGE:
                holder.queued, holder.followed = True, 0  # a feed has dated it meanwhile
        bulk.save(SiteUrl, VISIT_FIELDS, (holder for holder, _ in pairs))

        admission.admit(site, plan, leads + (admission.stored_leads(plan, unfollowed) if unfollowed else []))
        admission.admit_held_back(site, cleared)
        if redirected and (failures := redirects.failures_among(site, redirected)):
            self._writer.write(self._installation, failures)
            if not site.seed_read and any(holder.via == Via.SEED for holder in redirected):
                site.problem = f"{site.seed}: {failures[0].reason}"
        if not self._on_demand:
            self._advance_pass(site, plan, pairs)

    def _advance_pass(self, site: Site, plan: Plan, pairs: list[tuple[SiteUrl, Visit]]) -> None:
        if site.seed_read and not (site.seed_moved or site.outages or site.held_back):  # the scope is now known
            passes.apply_rules(self._installation, self._writer, site, replanned(site, plan))
        if listings := [holder.url_id for holder, _ in pairs if holder.role == Role.LISTING]:
            admission.queue_edited(site, listings)
        for _, visit in pairs:
            site.needs_sign_in |= visit.outcome.code == Reason.WRONG_PASSWORD
            if visit.ticket.url == passes.usual_sitemap(site) and not visit.host_down:
                passes.probe_if_needed(site, plan, visit.outcome.status)
        for host_id, visit in {holder.host_id: visit for holder, visit in pairs if visit.host_down}.items():
            passes.give_up_host(site, host_id, visit.outcome.reason, self._now, visit.outcome.code)
            if parts_of(visit.ticket.url).origin == plan.rules.origin:
                site.problem = f"{site.landing or site.seed}: {visit.outcome.reason}"

    def _schedule(
        self, site: Site, holder: SiteUrl, *, changed: bool, failed: bool = False, age: timedelta | None = None
    ) -> None:
        holder.queued, holder.lease, holder.pass_number = False, None, site.pass_number
        holder.crashes = 0
        if holder.edited_until and holder.edited_until < self._now and not failed:
            holder.edited_until = None
        is_article = site.kind == SiteKind.NEWS and holder.url.state in STORED
        if is_article:
            holder.priority = KNOWN_ARTICLE_PRIORITY
        if failed:
            holder.due_at = revisits.retry_at(self._now, max(holder.url.failures, 1))
            return
        front_page = site.kind == SiteKind.NEWS and not is_article and holder.url.children > 0 and holder.depth <= 1
        hub = holder.via == Via.SEED or holder.role == Role.LISTING or front_page
        holder.interval = revisits.next_interval(holder.interval, changed=changed, hub=hub, age=age)
        holder.due_at = self._now + timedelta(seconds=holder.interval)

    def _correct_role(self, holder: SiteUrl, visit: Visit, plan: Plan) -> None:
        """Pages and listings are told apart by their content, whatever they were taken for."""
        if visit.was_listing:
            holder.role = Role.LISTING
        elif holder.role == Role.LISTING and holder.parent_id and visit.outcome.code == Reason.NO_LISTING:
            holder.role = Role.PAGE
            holder.refusal = refusal_of(visit.ticket.url, Role.PAGE, holder.via, holder.depth, plan.rules)
            holder.queued = not holder.refusal

    def _mark_on_demand(self, holder: SiteUrl, site: Site) -> None:
        if not self._on_demand:
            holder.on_demand &= holder.depth > site.depth
        elif holder.pass_number is None:
            holder.on_demand, holder.refusal = holder.role == Role.PAGE, ""

    def _age(self, outcome: Outcome) -> timedelta | None:
        published: datetime | None = outcome.document.published if outcome.document else None
        return self._now - published if published else None


def _read_again(pairs: list[tuple[SiteUrl, Visit]], run_id: int) -> list[tuple[SiteUrl, Visit]]:
    """While the pages were written, another run may have found a shorter way to them, or taken them away."""
    rows_now = SiteUrl.objects.filter(id__among=[holder.id for holder, _ in pairs], lease=run_id)
    latest = {holder.id: holder for holder in rows_now}
    if len(latest) < len(pairs):
        raise ConflictError("a lease has ended")
    for holder, _ in pairs:
        latest[holder.id].url, latest[holder.id].loss = holder.url, holder.loss
    return [(latest[holder.id], visit) for holder, visit in pairs]


def _parent_of(holder: SiteUrl) -> str:
    return Url.objects.filter(id=holder.parent_id or 0).values_list("address", flat=True).first() or ""
