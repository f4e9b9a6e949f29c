"""Logs the pages whose index entries a change to a site has outdated. Call these under the write lock."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

from django.db.models import QuerySet
from django.utils import timezone

from searchsite.corpus.access.scopes import Claim, claim_of, logged_claim_of
from searchsite.corpus.models import Site, Url
from searchsite.corpus.states import CRAWLED, STORED
from searchsite.corpus.writing import changes, links
from searchsite.text.ids import stable_id
from searchsite.text.urls import parts_of


class Changed(NamedTuple):
    site: Site
    before: Claim | None
    after: Claim | None

    @property
    def claims(self) -> list[Claim]:
        return [claim for claim in (self.before, self.after) if claim]

    @property
    def hosts(self) -> set[str]:
        return {host for claim in self.claims for host in claim.rules.hosts}


def any_among(sites: QuerySet[Site]) -> bool:
    """Whether `log` has anything to do. This needs no lock."""
    return any(logged_claim_of(site) != claim_of(site) for site in sites)


def log(sites: QuerySet[Site]) -> None:
    """For those of the sites whose claim has changed since the last call."""
    changed = [Changed(site, logged_claim_of(site), claim_of(site)) for site in sites]
    changed = [each for each in changed if each.before != each.after]
    _log(changed)
    for site, _, after in changed:
        Site.objects.filter(id=site.id).update(logged_claim=after.encoded() if after else "")


def log_removal(site: Site) -> None:
    _log([Changed(site, claim, None) for claim in {logged_claim_of(site), claim_of(site)} if claim])


def _log(changed: list[Changed]) -> None:
    if not changed:
        return
    pages = _pages_by_host({host for each in changed for host in each.hosts})
    outdated, guarded_hosts = set(), set()
    for each in changed:
        nearby = [page for host in each.hosts for page in pages[host]]
        before, after = _claimed(each.before, nearby), _claimed(each.after, nearby)
        outdated |= before ^ after
        if any(claim.is_restricted for claim in each.claims):
            guarded_hosts |= each.hosts
            held = each.site.urls.filter(refusal="", url__state__in=STORED).values_list("url", flat=True)
            outdated |= links.linked_across({*before, *after, *held})
    changes.log(outdated)
    if guarded_hosts:
        _make_due(guarded_hosts, but=[each.site.id for each in changed])
        if outdated:
            changes.log_barrier()


def _pages_by_host(hosts: Iterable[str]) -> dict[str, list[tuple[int, str]]]:
    pages = defaultdict(list)
    stored = Url.objects.filter(host__among=set(map(stable_id, hosts)), state__in=STORED)
    for url_id, address in stored.values_list("id", "address"):
        pages[parts_of(address).host].append((url_id, address))
    return pages


def _claimed(claim: Claim | None, pages: Iterable[tuple[int, str]]) -> set[int]:
    rules = claim and claim.rules
    return {url_id for url_id, address in pages if rules.takes(address)} if rules else set()


def _make_due(hosts: set[str], but: Collection[int]) -> None:
    """The other sites there must give up what is now restricted, or may fetch what no longer is."""
    others = Site.objects.filter(kind__in=CRAWLED, due_at__isnull=False).exclude(id__among=but)
    nearby = [site.id for site in others if parts_of(site.landing or site.seed).host in hosts]
    Site.objects.filter(id__among=nearby).update(due_at=timezone.now())
