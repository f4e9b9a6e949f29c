"""Which of a pass's pending removals are carried out, and which are held back.

A plain statement removes a page in the pass that saw it. Any other odd answer must come again in a later pass. And
if the site is down, or more than half of it would go, the pages stay until it recovers or the operator confirms.
"""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import timedelta

from django.db.models import Count, F, QuerySet
from django.utils import timezone

from searchsite.config import config
from searchsite.corpus.db import bulk
from searchsite.corpus.db.locking import writing
from searchsite.corpus.frontier import closures, outages, redirects, revisits, seed_redirects
from searchsite.corpus.frontier.pending_removals import Kind, Removal, removals_of
from searchsite.corpus.models import Holding, Site, SiteUrl, Url
from searchsite.corpus.states import ORIGINALS, STORED, State
from searchsite.corpus.writing import redirect_chains, retention
from searchsite.corpus.writing.ingest import ingest
from searchsite.corpus.writing.outcomes import Outcome
from searchsite.corpus.writing.writer import KEPT, PageWriter
from searchsite.reasons import Reason
from searchsite.text.wording import counted

COPIES_THAT_MAKE_A_NOTICE = 3
OWNERS_ORDERS_WAIT = timedelta(days=1)  # a ban or a noindex on the whole site is often a mistake, but must be obeyed
SMALLEST_SAMPLE = 5
PAGES_AT_ONCE = 200

ByUrl = dict[int, Removal]


@dataclass
class Pending:
    waiting: ByUrl
    fatal: ByUrl  # those that take a result away: not a copy's, a rewrite, or a move to another URL
    closed: ByUrl
    failed: dict[int, Url]  # redirects that lead to an error or a login wall, with that URL


def apply_pending(site: Site) -> bool:
    """At the end of a pass. Returns whether the site is down. The caller saves its status."""
    now, pending, status = timezone.now(), _pending_of(site), site.status
    _hide_closed_pages(site, pending)
    held = pending.fatal if _is_most_of(site, pending.fatal.values()) else {}
    is_replaced = 2 * sum(each.outcome.state == State.INDEXED for each in held.values()) > len(held)
    rewrites = {url_id: each for url_id, each in pending.waiting.items() if each.kind == Kind.REWRITE}
    if 2 * sum(each.kind == Kind.ODD for each in held.values()) > len(held):
        held |= rewrites  # among so many odd answers, they are likely the same notice in other words
    _write(site, {pk: rewrites[pk] for pk in rewrites.keys() - held.keys()})  # first: they show that the site is up

    rest = {url_id: each for url_id, each in pending.waiting.items() if url_id not in rewrites}
    doubtful = {url_id: each for url_id, each in rest.items() if outages.may_explain(each.outcome, site)}
    if down := outages.is_down(site, doubtful):
        held |= doubtful
    since = status.held_back_since or now
    if now - since >= OWNERS_ORDERS_WAIT:
        held = {url_id: each for url_id, each in held.items() if not each.is_the_owners_order}
    unconfirmed = {url_id: each for url_id, each in rest.items() if not _is_confirmed(each)}
    _write(site, {pk: rest[pk] for pk in rest.keys() - held.keys() - unconfirmed.keys()})

    retry_at = revisits.retry_after(now, since) if held else now + timedelta(seconds=config().revisit_min_seconds)
    site.urls.filter(url__in=site.pending_removals.values("url")).update(due_at=retry_at)
    _say_why_kept(held | unconfirmed)
    status.held_back, status.held_back_since = len(held), since if held else None
    if is_replaced or (down and status.seed_moved):
        outages.drop_new_pages(site)
    if status.redirects_to:
        status.problem = seed_redirects.problem_of(site)
    if held:
        status.problem = _problem_of(site, held.values(), is_down=down)
    return down


def apply_early(site: Site) -> None:
    """A pass may take days. Once half of the site has answered well, its removals need not wait for the end."""
    if not site.status.seed_read or site.status.seed_moved or not site.pending_removals.exists():
        return
    well = _results(site).filter(pass_number=site.status.pass_number, url__failures=0)
    if 2 * well.exclude(url__in=site.pending_removals.values("url")).count() >= _results(site).count():
        _write(site, {url_id: each for url_id, each in _pending_of(site).waiting.items() if _is_confirmed(each)})


def queue_a_sample(site: Site) -> bool:
    """A pass that asks only for what is due sees few pages, and could remove a site bit by bit. So while most of
    those that it saw are lost, it asks for as many again. Returns whether it does."""
    pending, number = _pending_of(site), site.status.pass_number
    lost = pending.fatal.keys() | pending.closed.keys()
    if site.status.fetched >= site.pages or not lost:
        return False
    seen = set(_results(site).filter(pass_number=number).values_list("url_id", flat=True))
    if 2 * len(seen & lost) <= len(seen):
        return False
    unseen = _results(site).exclude(pass_number=number).order_by("url_id")  # ids are hashes: a random order
    sample = list(unseen.values_list("id", flat=True)[: max(len(seen), SMALLEST_SAMPLE)])
    return bool(SiteUrl.objects.filter(id__among=sample).update(queued=True))


def awaiting_confirmation(*sites: Site) -> Counter[int]:
    """By site id: the pages that a pass has held back, and those that the site's rules have hidden."""
    left_out = Holding.objects.filter(site__among=[site.id for site in sites], left_out=True)
    hidden = Counter(dict(left_out.values_list("site").annotate(Count("id"))))
    return hidden + Counter({site.id: site.status.held_back for site in sites})


def confirm(site: Site) -> int:
    """Carry out what was held back, and return the number of pages. Refresh the index afterwards."""
    with writing():
        site.refresh_from_db()
        status, left_out = site.status, list(site.holdings.filter(left_out=True).values_list("url", flat=True))
        retention.release(site, left_out)
        if not status.held_back:
            return len(left_out)
        waiting = _pending_of(site).waiting
        if site.is_a_source:
            retention.release(site, waiting)
        else:
            _write(site, waiting)
        status.held_back, status.held_back_since, status.due_at = 0, None, timezone.now()
        status.problem = f"{site.seed}: {outages.cause_of(site).sentence}" if status.outages else ""
        status.save()
    return len(left_out) + len(waiting)


def _pending_of(site: Site) -> Pending:
    if not (waiting := removals_of(site)):
        return Pending({}, {}, {}, {})
    closed = {url_id: waiting.pop(url_id) for url_id in list(waiting) if waiting[url_id].kind == Kind.CLOSED}
    results = set(retention.originals_of(site).filter(url__among=waiting).values_list("url", flat=True))
    waiting |= {url_id: waiting[url_id].as_odd() for url_id in _notices(site, waiting, results)}
    unwritten = redirects.unwritten_redirects(site)
    ends = redirect_chains.final_urls(unwritten.keys() & waiting.keys(), unwritten=unwritten)
    failed = {
        url_id: end
        for url_id, end in ends.items()
        if end.reason_code == Reason.NEEDS_SIGN_IN or (end.state == State.FAILED and waiting[url_id].kind == Kind.ODD)
    }
    waiting = {url_id: each for url_id, each in waiting.items() if url_id not in failed}
    homes = {pk: end.target_id or end.id for pk, end in ends.items() if end.state in STORED and end.id not in waiting}
    arrivals = Counter(home for url_id, home in homes.items() if url_id in results)
    lost = results - {url_id for url_id, home in homes.items() if arrivals[home] == 1}
    fatal = {pk: each for pk, each in waiting.items() if pk in lost and each.kind != Kind.REWRITE}
    return Pending(waiting, fatal, closed, failed)


def _notices(site: Site, waiting: ByUrl, results: Collection[int]) -> list[int]:
    """The rewrites that several pages share: by their text, or by a new title. A site that answers any path, as a
    parked domain does, may make up a title for each."""
    rewrites = {url_id: each for url_id, each in waiting.items() if each.kind == Kind.REWRITE}
    titles = {pk: 1 if site.status.error_page else each.title_key for pk, each in rewrites.items() if each.title_key}
    texts = {pk: each.text_key for pk, each in rewrites.items()}
    alike = Counter(keys[pk] for keys in (texts, titles) for pk in keys if pk in results)
    return [pk for keys in (texts, titles) for pk in keys if alike[keys[pk]] >= COPIES_THAT_MAKE_A_NOTICE]


def _problem_of(site: Site, held: Collection[Removal], *, is_down: bool) -> str:
    if is_down:
        cause = site.status.problem or f"{site.seed}: it now redirects to {site.landing}"
        cause += f"; {outages.cause_of(site).sentence}"
    else:
        [(reason, _)] = Counter(each.reason for each in held).most_common(1)
        cause = f"{site.seed}: more than half of its pages would be lost (most often, {reason})"
    return f"{cause}. Orbweave keeps {counted(len(held), 'page')} until the site recovers or you confirm the removal."


def _is_confirmed(removal: Removal) -> bool:
    return removal.kind != Kind.ODD or removal.repeated


def _is_most_of(site: Site, fatal: Collection[Removal]) -> bool:
    is_few = len(fatal) <= retention.FEW_PAGES and sum(each.kind == Kind.ODD for each in fatal) <= 1
    return not is_few and 2 * len(fatal) > _results(site).count()


def _results(site: Site) -> QuerySet[SiteUrl]:
    """The pages that the site had before this pass."""
    before = {"url__state__in": ORIGINALS, "url__page__first_stored_at__lt": site.status.pass_started_at}
    return site.urls.admitted().filter(url__holdings__site=F("site"), **before)


def _write(site: Site, removals: ByUrl) -> None:
    writer = PageWriter()
    for batch in bulk.batches(removals, PAGES_AT_ONCE):
        waiting, outcomes = site.pending_removals.filter(url__among=batch), {}
        for url_id, answer in waiting.values_list("url_id", "answer"):
            outcomes[url_id] = outcome = Removal.from_json(answer, with_document=True).outcome
            outcome.site_id, outcome.is_notice = site.id, removals[url_id].kind != Kind.REWRITE
        bulk.delete(waiting)
        urls = ingest(list(outcomes.values()), writer)
        site_urls = list(site.urls.filter(url__among=outcomes))
        for site_url in site_urls:
            removal, site_url.followed = removals[site_url.url_id], urls[outcomes[site_url.url_id].url].digest
            if removal.kind != Kind.PLAIN and removal.repeated:  # it may yet be a long outage, so revisit it soon
                site_url.interval = revisits.next_interval(0, changed=True, hub=True)
                site_url.due_at = timezone.now() + timedelta(seconds=site_url.interval)
        bulk.save(SiteUrl, ("followed", "interval", "due_at"), site_urls)


def _hide_closed_pages(site: Site, pending: Pending) -> None:
    """Unless the whole site has turned the crawler away. A redirect to an error counts as that error."""
    failures, closed = [], dict(pending.closed)
    site_urls = list(site.urls.filter(url__among=pending.failed).select_related("url")) if pending.failed else []
    for site_url in site_urls:
        end, url = pending.failed[site_url.url_id], site_url.url
        reason = f"it redirects to {end.address.partition('?')[0]}: {end.reason}"
        failures.append(failure := Outcome(url.address, State.FAILED, reason, end.status, code=end.reason_code))
        failure.passing = not outages.has_failed_for_good(site, url, end.reason_code)
        failure.hides = failure.passing and closures.hides_at_once(site, failure)
        site_url.due_at = revisits.retry_at(timezone.now(), url.failures + 1)
        if closures.is_closed(failure) and not failure.hides:
            closed[url.id] = Removal(failure, Kind.CLOSED)
    if not outages.is_down(site, closed):
        failures += (replace(each.outcome, hides=True) for each in closed.values())
    for failure in failures:
        failure.site_id = site.id
    if failures or closed:
        bulk.delete(site.pending_removals.filter(url__among=pending.failed.keys() | closed.keys()))
        bulk.save(SiteUrl, ("due_at",), site_urls)
    for batch in bulk.batches(failures, PAGES_AT_ONCE):
        ingest(batch)


def _say_why_kept(removals: ByUrl) -> None:
    results = Url.objects.filter(id__among=removals, state=State.INDEXED).values_list("id", flat=True)
    reasons = ((f"{KEPT}: {removals[pk].reason}", removals[pk].outcome.code, pk) for pk in results)
    bulk.update(Url, ("reason", "reason_code"), reasons)
