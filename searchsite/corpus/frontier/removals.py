"""Which of a pass's losses are carried out, and which are held back.

A plain statement removes a page in the pass that saw it. Any other odd answer must come again in a later pass. And
if the site is down, or more than half of it would go, the pages stay until it recovers or the operator confirms.
"""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from searchsite.config import config
from searchsite.corpus.db import bulk
from searchsite.corpus.db.locking import writing
from searchsite.corpus.frontier import outages, redirects, revisits
from searchsite.corpus.frontier.pending_removals import Kind, Loss
from searchsite.corpus.models import Installation, Site, SiteUrl, Url
from searchsite.corpus.states import STORED, State
from searchsite.corpus.writing import redirect_chains
from searchsite.corpus.writing.outcomes import Outcome
from searchsite.corpus.writing.writer import KEPT, PageWriter
from searchsite.reasons import Reason
from searchsite.text.wording import counted

FEW_PAGES = 5  # plain statements remove this many, however small the site
COPIES_THAT_MAKE_A_NOTICE = 3
OWNERS_ORDERS_WAIT = timedelta(days=1)  # a ban or a noindex on the whole site is often a mistake, but must be obeyed
SMALLEST_SAMPLE = 5
PAGES_AT_ONCE = 200


@dataclass
class Losses:
    """A site's waiting losses. All is by URL id."""

    waiting: dict[int, Loss]
    fatal: dict[int, Loss]  # those that take a result away: not a copy's, a rewrite, or a move to another URL
    failed: dict[int, Url]  # redirects that lead to an error or a login wall, with that URL


def apply_losses(installation: Installation, writer: PageWriter, site: Site) -> bool:
    """At the end of a pass. Returns whether the site is down. The caller saves the site."""
    now, losses = timezone.now(), _losses_of(site)
    _write_as_failures(installation, writer, site, losses.failed)
    held = losses.fatal if _is_most_of(site, losses.fatal.values()) else {}
    rewrites = {url_id: loss for url_id, loss in losses.waiting.items() if loss.kind == Kind.REWRITE}
    if 2 * sum(loss.kind == Kind.ODD for loss in held.values()) > len(held):
        held |= rewrites  # among so many odd answers, they are likely the same notice in other words
    _write(installation, writer, site, rewrites.keys() - held.keys())  # first, since they show that the site is up
    rest = {url_id: loss for url_id, loss in losses.waiting.items() if url_id not in rewrites}

    doubtful = {url_id: loss for url_id, loss in rest.items() if outages.may_explain(loss.outcome, site)}
    if down := outages.is_down(site, doubtful):
        held |= doubtful
    since = site.held_back_since or now
    if now - since >= OWNERS_ORDERS_WAIT:
        held = {url_id: loss for url_id, loss in held.items() if not loss.is_the_owners_order}
    unconfirmed = {url_id: loss for url_id, loss in rest.items() if not _is_confirmed(loss)}
    _write(installation, writer, site, rest.keys() - held.keys() - unconfirmed.keys())

    retry_at = revisits.retry_after(now, since) if held else now + timedelta(seconds=config().revisit_min_seconds)
    site.urls.filter(loss__isnull=False).update(due_at=retry_at)
    _say_why_kept(held | unconfirmed)
    site.held_back, site.held_back_since = len(held), since if held else None
    if down:
        outages.drop_sign_in_page(installation, writer, site)
    if held:
        site.problem = _problem_of(site, held.values(), is_down=down)
    return down


def apply_early(installation: Installation, writer: PageWriter, site: Site) -> None:
    """A pass may take days. Once half of the site has answered well, its losses need not wait for the end."""
    if not site.seed_read or site.seed_moved or not site.urls.filter(loss__isnull=False).exists():
        return
    results = _results_before_the_pass(site)
    if 2 * results.filter(pass_number=site.pass_number, loss__isnull=True, url__failures=0).count() >= results.count():
        ready = [url_id for url_id, loss in _losses_of(site).waiting.items() if _is_confirmed(loss)]
        _write(installation, writer, site, ready)


def queue_a_sample(site: Site) -> bool:
    """A pass that asks only for what is due sees few pages, and could remove a site bit by bit. So while most of
    those that it saw are lost, it asks for as many again. Returns whether it does."""
    if site.fetched >= site.pages or not (fatal := _losses_of(site).fatal):
        return False
    results = _results_before_the_pass(site)
    seen = set(results.filter(pass_number=site.pass_number).values_list("url_id", flat=True))
    if 2 * len(seen & fatal.keys()) <= len(seen):
        return False
    unseen = results.exclude(pass_number=site.pass_number).order_by("url_id")  # ids are hashes: a random order
    sample = list(unseen.values_list("id", flat=True)[: max(len(seen), SMALLEST_SAMPLE)])
    return bool(SiteUrl.objects.filter(id__among=sample).update(queued=True))


def confirm(site: Site) -> int:
    """Carry out what was held back, and return the number of pages. Refresh the index afterwards."""
    with writing() as installation:
        site.refresh_from_db()
        if not site.held_back:
            return 0
        url_ids = _losses_of(site).waiting.keys()
        _write(installation, PageWriter(), site, url_ids)
        site.held_back, site.held_back_since, site.due_at = 0, None, timezone.now()
        site.problem = f"{site.seed}: it seems to be down" if site.outages else ""
        site.save(update_fields=("held_back", "held_back_since", "due_at", "problem"))
    return len(url_ids)


def _losses_of(site: Site) -> Losses:
    waiting, results = {}, set()
    found = site.urls.filter(loss__isnull=False, refusal="").values_list("url_id", "url__state", "loss")
    for url_id, state, stored in found.iterator(PAGES_AT_ONCE):
        waiting[url_id] = Loss.from_json(stored or {})
        if state == State.INDEXED:
            results.add(url_id)
    alike = Counter(waiting[url_id].text_key for url_id in results)
    for url_id, loss in waiting.items():
        if loss.kind == Kind.REWRITE and alike[loss.text_key] >= COPIES_THAT_MAKE_A_NOTICE:
            waiting[url_id] = loss.as_odd()

    unwritten = redirects.unwritten_redirects(site) if waiting else {}
    ends = redirect_chains.final_urls(unwritten.keys() & waiting.keys(), unwritten=unwritten)
    failed = {
        url_id: end
        for url_id, end in ends.items()
        if end.reason_code == Reason.NEEDS_SIGN_IN or (end.state == State.FAILED and waiting[url_id].kind == Kind.ODD)
    }
    waiting = {url_id: loss for url_id, loss in waiting.items() if url_id not in failed}
    homes = {pk: end.target_id or end.id for pk, end in ends.items() if end.state in STORED and end.id not in waiting}
    arrivals = Counter(home for url_id, home in homes.items() if url_id in results)
    moved = {url_id for url_id, home in homes.items() if arrivals[home] == 1}
    fatal = {
        pk: loss for pk, loss in waiting.items() if pk in results and pk not in moved and loss.kind != Kind.REWRITE
    }
    return Losses(waiting, fatal, failed)


def _problem_of(site: Site, held: Collection[Loss], *, is_down: bool) -> str:
    if is_down:
        cause = (site.problem or f"{site.seed}: it now redirects to {site.landing}") + "; the site seems to be down"
    else:
        [(reason, _)] = Counter(loss.reason for loss in held).most_common(1)
        cause = f"{site.seed}: more than half of its pages would be lost (most often, {reason})"
    return f"{cause}. The index keeps {counted(len(held), 'page')} until the site recovers or you confirm the removal."


def _is_confirmed(loss: Loss) -> bool:
    return loss.kind != Kind.ODD or loss.repeated


def _is_most_of(site: Site, fatal: Collection[Loss]) -> bool:
    is_few = len(fatal) <= FEW_PAGES and sum(loss.kind == Kind.ODD for loss in fatal) <= 1
    return not is_few and 2 * len(fatal) > _results_before_the_pass(site).count()


def _results_before_the_pass(site: Site) -> QuerySet[SiteUrl]:
    return site.urls.filter(refusal="", url__state=State.INDEXED, url__page__first_stored_at__lt=site.pass_started_at)


def _write(installation: Installation, writer: PageWriter, site: Site, url_ids: Collection[int]) -> None:
    for batch in bulk.batches(url_ids, PAGES_AT_ONCE):
        holders = list(site.urls.filter(url__among=batch, loss__isnull=False))
        losses = [Loss.from_json(holder.loss or {}, with_document=True) for holder in holders]
        urls = writer.write(installation, [loss.outcome for loss in losses])
        for holder, loss in zip(holders, losses, strict=True):
            holder.loss, holder.followed = None, urls[loss.outcome.url].digest
            if loss.kind != Kind.PLAIN and loss.repeated:  # it may yet be a long outage, so revisit it soon
                holder.interval = revisits.next_interval(0, changed=True, hub=True)
                holder.due_at = timezone.now() + timedelta(seconds=holder.interval)
        bulk.save(SiteUrl, ("loss", "followed", "interval", "due_at"), holders)


def _write_as_failures(installation: Installation, writer: PageWriter, site: Site, ends: dict[int, Url]) -> None:
    """A redirect to an error counts as that error."""
    for batch in bulk.batches(ends, PAGES_AT_ONCE):
        holders = list(site.urls.filter(url__among=batch).select_related("url"))
        failures = []
        for holder in holders:
            end = ends[holder.url_id]
            reason = f"it redirects to {end.address.partition('?')[0]}: {end.reason}"
            failures.append(Outcome(holder.url.address, State.FAILED, reason, end.status, code=end.reason_code))
            failures[-1].passing = not outages.has_failed_for_good(site, holder.url, end.reason_code)
            holder.loss, holder.due_at = None, revisits.retry_at(timezone.now(), holder.url.failures + 1)
        writer.write(installation, failures)
        bulk.save(SiteUrl, ("loss", "due_at"), holders)


def _say_why_kept(losses: dict[int, Loss]) -> None:
    results = Url.objects.filter(id__among=losses, state=State.INDEXED).values_list("id", flat=True)
    reasons = ((f"{KEPT}: {losses[pk].reason}", losses[pk].outcome.code, pk) for pk in results)
    bulk.update(Url, ("reason", "reason_code"), reasons)
