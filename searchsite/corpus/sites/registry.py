"""Adding, changing and removing sites."""

import shutil
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from copy import copy
from pathlib import Path
from typing import Any

from django.db.models import F, Q, QuerySet
from django.utils import timezone

from searchsite.corpus.access.directory import directory, scope_of
from searchsite.corpus.access.overlaps import taken_by
from searchsite.corpus.access.visibility import access_of
from searchsite.corpus.db import bulk
from searchsite.corpus.db.locking import writing
from searchsite.corpus.frontier import rule_changes
from searchsite.corpus.frontier.plans import plan_of, rules_of
from searchsite.corpus.models import Holding, Site, SiteStatus, Url
from searchsite.corpus.sites import reporting, source_rules, source_types
from searchsite.corpus.sites.options import CONNECTION, PACE, READING
from searchsite.corpus.sites.seeds import Seed, parse_seed, spellings, with_scheme
from searchsite.corpus.states import CRAWLED, PRIVATE, PUBLIC, SCHEDULED, SiteKind, State
from searchsite.corpus.viewers import OPERATOR, Viewer
from searchsite.corpus.writing import links, retention
from searchsite.corpus.writing.ingest import reassign_access
from searchsite.errors import InputError, OptionError
from searchsite.process import home
from searchsite.text.ids import stable_id
from searchsite.text.urls import keys, parts_of
from searchsite.text.urls.scope import EXCLUDED, REFUSALS, is_under
from searchsite.text.wording import counted

NEED_A_NEW_PASS = frozenset(("kind", "pages", "also", "check_external", *READING, *CONNECTION))
CHANGE_A_LISTING = frozenset(("include", "exclude", "blocked", *CONNECTION, *source_types.OPTIONS))
DECIDE_ACCESS = frozenset(("kind", "scope", "include", "exclude", "also"))


def listed() -> QuerySet[Site]:
    return Site.objects.exclude(kind=SiteKind.LOOKUP).select_related("status").order_by("seed")


def crawlable() -> QuerySet[Site]:
    return Site.objects.filter(kind__in=CRAWLED, blocked=False).select_related("status")


def open_to_lookups() -> QuerySet[Site]:
    """An on-demand crawl visits a stopped site only if it is given that seed."""
    return crawlable().filter(paused=False)


def scheduled() -> QuerySet[Site]:
    """Those that have passes: the crawlable ones, and the sources that list their documents."""
    return Site.objects.filter(kind__in=SCHEDULED, blocked=False).select_related("status")


def cache_of(site: Site) -> Path:
    """Where a source may keep what spares it work, on each machine."""
    return home.folder("sources") / parts_of(keys.root_of(site.seed)).host


def find(text: str) -> Site:
    seed = parse_seed(text)
    if (site := starting_at(seed)) is None:
        raise InputError(f"{seed.url} is not a known site; `sites list` shows them")
    return site


def starting_at(seed: Seed) -> Site | None:
    """The site with this seed, or whose seed redirects to it."""
    urls = spellings(seed)
    return Site.objects.filter(seed__in=urls).first() or Site.objects.filter(landing__in=urls).first()


def with_known_scheme(seed: Seed) -> Seed:
    known = Site.objects.filter(seed__in=spellings(seed)).values_list("seed", flat=True).first()
    return seed._replace(url=known, guessed=False) if known else with_scheme(seed)


def check_crawlable(url: str) -> None:
    owners = Site.objects.filter(kind=SiteKind.OWNER).values_list("seed", flat=True)
    if root := next((root for root in owners if is_under(url, root)), None):
        raise InputError(f"{url} is supplied by its owner, so no spider crawls it; `sites remove {root}` ends that")
    if Site.objects.filter(seed=url, blocked=True).exists():
        raise InputError(f"{url} is blocked; lift that in the admin to crawl it")


def check(before: Site, after: Site) -> None:
    """Refuse options that cannot work together. Half a sign-in that is stored already hinders no other change."""
    source_rules.check(after)
    if (before.login, before.login_as) == (after.login, after.login_as) or bool(after.login) == bool(after.login_as):
        return
    given, missing = ("login", "login_as") if after.login else ("login_as", "login")
    wanted = "user:password or env:NAME" if after.login else "the form's URL"
    raise OptionError(f"{after.seed} has `{given}`, so it needs `{missing}` too: {wanted}. Or empty both.", missing)


def remember(
    seeds: list[Seed], kind: str | None, options: Mapping[str, Any], say: Callable[[str], object] = str
) -> list[Site]:
    """Store each seed as a site. Options that are not given, the kind too, stay as they were. `say` is then told,
    line by line, what has changed in known sites, which sites are private, and which groups are unknown."""
    seeds = [with_known_scheme(seed) for seed in seeds]
    sites, new, said = [], [], []
    with writing():
        for seed in seeds:
            check_crawlable(seed.url)
            given = {name: value for name, value in (("kind", kind), ("auth", seed.auth)) if value}
            given = given | {"paused": False, **options, **dict(seed.options)}
            if known := listed().filter(seed=seed.url).first():
                said += describe(known, given)
                sites.append(change(known, given))
            else:
                sites.append(site := _stored_as_new(Site(seed=seed.url).with_options(given)))
                new.append(site)
        reassign(new)
    for line in filter(None, (*said, *map(reporting.privacy_notice, sites), *map(reporting.groups_notice, sites))):
        say(line)
    return sites


def add(site: Site) -> Site:
    with writing():
        reassign([_stored_as_new(site)])
    return site


def _stored_as_new(site: Site) -> Site:
    """An unlisted site that an on-demand crawl made at this seed becomes the new one, with its pages."""
    check(Site(seed=site.seed), site)
    for outer, url_ids in source_rules.taken_by(site).items():
        retention.release(outer, url_ids)
    site.id = Site.objects.filter(seed=site.seed, kind=SiteKind.LOOKUP).values_list("id", flat=True).first()
    site.save()
    return site


def for_one_lookup(seeds: list[Seed]) -> list[Site]:
    """For a seed that is no known site, an unlisted one holds the pages that are found."""
    found = []
    for seed in [with_known_scheme(seed) for seed in seeds]:
        with writing():
            check_crawlable(seed.url)
            if source_types.type_of(seed.url):
                raise InputError(f"{seed.url} is no web site, so it has no links to follow for a word")
            site = Site.objects.filter(seed=seed.url).first()
            found.append(site or Site.objects.create(seed=seed.url, kind=SiteKind.LOOKUP, **_inherited(seed.url)))
    return found


def _inherited(url: str) -> dict[str, Any]:
    """A seed inside a known site keeps to that site's patterns and pace, and shares its credentials."""
    covering = [site for site in crawlable() if rules_of(site).covers(parts_of(url))]
    if not covering:
        return {}
    around = next((site for site in covering if not plan_of(site).rules.is_closed(url)), covering[0])
    if (refusal := rules_of(around).refusal(url)) == EXCLUDED:
        raise InputError(f"{url} is {REFUSALS[refusal]} of the site {around.seed}")
    return {"include": around.include, "exclude": around.exclude} | options_to_share(around, url)


def options_to_share(site: Site, url: str) -> dict[str, Any]:
    """What a new site at the URL takes over from this one. Credentials stay on the origin that they were given for."""
    if parts_of(url).host not in scope_of(site).hosts:
        return {name: getattr(site, name) for name in PACE}
    connection = CONNECTION if parts_of(url).origin == parts_of(site.seed).origin else ("ca", "proxy")
    return {name: getattr(site, name) for name in (*PACE, *READING, *connection, "visible", "visible_chosen")}


def make_private_by_default(site: Site) -> Site:
    """For a site whose pages are read with credentials that it does not store. An unlisted one becomes a paused site,
    since it takes a scope to keep its pages from the sites around it."""
    with writing():
        site.refresh_from_db()
        if site.visible != PUBLIC or site.visible_chosen:
            return site
        listing = {"kind": SiteKind.GENERAL, "paused": True} if site.kind == SiteKind.LOOKUP else {}
        return change(site, {"visible": PRIVATE, "visible_chosen": False, **listing})


def describe(site: Site, options: Mapping[str, Any]) -> list[str]:
    """For a terminal: what the options would change in a known site, and with what effects."""
    lines = reporting.changes(site, options)
    return [f"Changed in {site.seed}:", *lines, *preview(site, options)] if lines else []


def preview(site: Site, options: Mapping[str, Any], viewer: Viewer = OPERATOR) -> list[str]:
    """What the options would take from this site or from others, in sentences. The site need not be stored."""
    after, access = site.with_options(options), access_of(viewer)
    check(site if site.id else Site(seed=site.seed), after)
    hidden = {access.directory.sites[pk].seed for pk in access.hidden_sites}
    losses = taken_by(after) + Counter({each.seed: len(ids) for each, ids in source_rules.taken_by(after).items()})
    taken = (
        "pages of another site" if seed in hidden else f"{counted(pages, 'page')} of {seed}"
        for seed, pages in losses.items()
    )
    takes = [f"This hides {pages} from all who may not see {site.seed}." for pages in taken]
    if site.id and (lost := retention.lost_by_release(site, _left_out_by(site, after)).count()):
        return [f"This takes {counted(lost, 'page')} of {site.seed} out of the results.", *takes]
    return takes


def _left_out_by(site: Site, after: Site) -> list[int]:
    if after.blocked:
        return list(site.holdings.values_list("url", flat=True))
    if after.is_a_source:
        return source_rules.left_out(after) if scope_of(after) != scope_of(site) else []
    if after.kind == SiteKind.OWNER:
        held, scope = site.holdings.values_list("url", "url__address"), scope_of(after)
        return [url_id for url_id, address in held if scope.excludes(address)] if after.exclude else []
    if rules_of(after) == rules_of(site):
        return []
    verdicts = rule_changes.verdicts(site, plan_of(after).rules, rescoped=after.scope != site.scope)
    return [each.url_id for each in verdicts if each.leaves_out]


def change(site: Site, options: Mapping[str, Any], *, confirmed: bool = False) -> Site:
    """Store new options, and bring the site's pages in line; what takes a crawl or an import is marked as pending.
    `confirmed` says that the operator has seen the `preview`. Returns the site as it now is."""
    with writing():
        before = Site.objects.select_related("status").get(id=site.id)
        changed = before.changes_by(options)
        site, status = copy(before), before.status
        vars(site).update(changed)
        check(before, site)
        site.save(update_fields=changed)
        # What it lets go of was read as it was `before`, perhaps behind a restriction that now ends.
        if site.blocked and site.kind != SiteKind.PUSH:
            _empty(before)
            status.pass_open, status.applied_rules, status.changes_pending, status.held_back = False, 0, False, 0
        elif site.is_a_source:
            source_rules.apply(site, set(changed), confirmed=confirmed)
            if site.kind == SiteKind.SOURCE and not CHANGE_A_LISTING.isdisjoint(changed):
                status.due_at, status.changes_pending = timezone.now(), status.pass_number > 0
        elif site.kind == SiteKind.OWNER:
            _hand_over_to_its_owner(site, is_unblocked="blocked" in changed)
        elif site.kind in CRAWLED:
            rule_changes.apply(before, plan_of(site).rules, rescoped="scope" in changed, confirmed=confirmed)
            has_work = not status.pass_open and (not site.urls.exists() or site.urls.filter(queued=True).exists())
            if has_work or not NEED_A_NEW_PASS.isdisjoint(changed):
                status.due_at, status.changes_pending = timezone.now(), status.pass_number > 0 or "kind" in changed
        status.save()
        is_opened_or_closed = (before.visible == PUBLIC) != (site.visible == PUBLIC)
        if is_opened_or_closed or not DECIDE_ACCESS.isdisjoint(changed):
            reassign([before, site])
        if is_opened_or_closed:
            links.log_targets_outside(site)
    return site


def _hand_over_to_its_owner(site: Site, *, is_unblocked: bool) -> None:
    """Its pages stay until the owner's first file replaces them, and no crawl visits them."""
    status, scope = site.status, scope_of(site)
    status.pass_open, status.due_at, status.applied_rules = False, None, 0
    site.urls.filter(queued=True).update(queued=False, lease=None)
    drop_excluded(site)
    excluded = site.urls.filter(refusal=EXCLUDED).values_list("url__address", flat=True)
    status.changes_pending = is_unblocked or not all(map(scope.excludes, excluded))


def drop_excluded(site: Site) -> None:
    """Remove the pages of an owner's site that its `exclude` names. Call this under the write lock."""
    url_ids = _left_out_by(site, site)
    site.urls.filter(url__among=url_ids).update(refusal=EXCLUDED)
    retention.release(site, url_ids)


def remove(site: Site) -> None:
    """Its pages go in batches, so that others can write in between. The site is listed until the last has gone."""
    for outer, exclude in source_rules.exclusions_in_place_of(site).items():
        change(outer, {"exclude": exclude})
    copies_first = site.holdings.order_by(F("url__target").asc(nulls_last=True))  # so that none is promoted
    for batch in bulk.batches(list(copies_first.values_list("url", flat=True)), retention.PAGES_AT_ONCE):
        with writing():
            retention.release(site, batch)
    with writing():
        _empty(site)
        placed = list(site.documents.values_list("id", flat=True))
        site.documents.update(site=None)
        removed = copy(site)
        site.delete()
        reassign_access(placed)
        reassign([removed])
    if removed.is_a_source:
        shutil.rmtree(cache_of(removed), ignore_errors=True)


def _empty(site: Site) -> None:
    url_ids = {*site.urls.values_list("url", flat=True), *site.holdings.values_list("url", flat=True)}
    bulk.delete(site.pending_removals.all())
    bulk.delete(site.urls.all())
    retention.release(site, url_ids.union(site.documents.values_list("id", flat=True)))
    retention.sweep()


def reassign(sites: Collection[Site]) -> None:
    """These sites' scopes have come, changed or gone. Call this under the write lock."""
    site_ids, hosts = [site.id for site in sites], {host for site in sites for host in scope_of(site).hosts}
    if not site_ids:
        return
    on_their_hosts = Q(host__among=set(map(stable_id, hosts))) & (~Q(state=State.UNKNOWN) | Q(site__isnull=False))
    held = Q(id__in=Holding.objects.filter(site__among=site_ids).values("url"))
    reassign_access(
        bulk.ids(Url.objects.filter(on_their_hosts | held | Q(site__among=site_ids)).values_list("id", flat=True))
    )
    if any(site.visible != PUBLIC for site in sites):  # the others must give up what is restricted, or take it back
        others = [pk for pk, other in directory().sites.items() if pk not in site_ids and scope_of(other).hosts & hosts]
        SiteStatus.objects.filter(site__among=others, due_at__isnull=False).update(due_at=timezone.now())
