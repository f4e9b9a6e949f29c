"""The one way in. Whatever a source has learnt passes here, where it is decided who holds a document and who sees
it. Call these under the write lock."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

from django.utils import timezone

from searchsite.corpus.access import grants
from searchsite.corpus.access.directory import Directory, directory
from searchsite.corpus.access.takedowns import Takedowns, hiding
from searchsite.corpus.db import bulk, locking
from searchsite.corpus.models import Holding, PendingRemoval, Site, SiteStatus, SiteUrl, Url
from searchsite.corpus.models.sites import HAS_CREDENTIALS
from searchsite.corpus.states import CRAWLED, SHOWN, STORED, State
from searchsite.corpus.writing import changes, content, hosts
from searchsite.corpus.writing.backlog_worker import BacklogWorker
from searchsite.corpus.writing.outcomes import Outcome
from searchsite.corpus.writing.writer import PageWriter
from searchsite.text.documents import Document

URLS_AT_ONCE, DOCUMENTS_AT_ONCE = 2000, 200
Readers = Mapping[int, Collection[str] | None]  # by URL id


def ingest(outcomes: Sequence[Outcome], writer: PageWriter | None = None) -> dict[str, Url]:
    """Returns the URLs as they now are, by address. A `writer` that is passed again remembers what spares it work."""
    if not outcomes:
        return {}
    if not locking.is_shared():  # this write skips the backlog, so it must not overtake it
        BacklogWorker().catch_up()
    ids = hosts.ensure_urls(outcome.url for outcome in outcomes)
    urls = {url.address: url for url in locking.locked(Url.objects.filter(id__among=ids.values()))}
    holders = Holders(directory(), ids.values())
    accepted = {urls[each.url]: each for each in outcomes if holders.accept(urls[each.url], each)}
    holders.save()
    readers = {url.id: each.readers for url, each in accepted.items() if each.is_an_answer and not each.unchanged}
    _assign_access(holders, urls.values(), readers)
    writer = writer or PageWriter()
    writer.write(urls.values(), accepted)
    _take_down({url: outcome.document for url, outcome in accepted.items()}, writer)
    _drop_older_removals([url.id for url, each in accepted.items() if each.is_an_answer])
    return urls


def hold(site: Site, urls: Collection[Url]) -> None:
    """The site takes what another one has just read as its own."""
    holders = Holders(directory(), [url.id for url in urls])
    for url in urls:
        holders.by_url[url.id][site.id] = False
    holders.save()
    reassign_access([url.id for url in urls])


def enforce_takedowns(url_ids: Iterable[int]) -> None:
    """For pages that are stored already."""
    writer = PageWriter()
    for batch in bulk.batches(url_ids, DOCUMENTS_AT_ONCE):
        documents = dict(content.documents_of(batch))
        _take_down({url: documents[url.id] for url in locking.locked(Url.objects.filter(id__among=documents))}, writer)


def show_again(url_ids: Iterable[int]) -> None:
    """These hidden pages come back with the text that they had, unless a takedown covers them."""
    writer = PageWriter()
    for batch in bulk.batches(url_ids, DOCUMENTS_AT_ONCE):
        writer.show_again(batch)
        enforce_takedowns(batch)


def reassign_access(url_ids: Iterable[int], readers: Readers | None = None) -> None:
    """After a change to the sites, to who holds these, or to their `readers`."""
    for batch in bulk.batches(url_ids, URLS_AT_ONCE):
        urls = list(locking.locked(Url.objects.filter(id__among=batch)))
        changed = _assign_access(Holders(directory(), batch), urls, readers or {})
        bulk.save(Url, ("site_id", "links_pending"), changed)


def read_again_soon(holdings: Collection[tuple[int, int]]) -> None:
    """Each is a site's id and a URL's."""
    if holdings:
        site_ids, url_ids = map(set, zip(*holdings, strict=True))
        SiteStatus.objects.filter(site__among=site_ids, site__kind__in=CRAWLED).update(due_at=timezone.now())
        SiteUrl.objects.filter(site__among=site_ids, url__among=url_ids).update(due_at=timezone.now(), followed=0)


class Holders:
    """The sites that hold some URLs. No site's answer takes away a page that another one holds."""

    def __init__(self, sites: Directory, url_ids: Iterable[int]) -> None:
        self.sites = sites
        rows = Holding.objects.filter(url__among=url_ids).values_list("url", "site", "left_out", "id")
        self._stored = {tuple(row): row_id for *row, row_id in rows}
        self.by_url: dict[int, dict[int, bool]] = defaultdict(dict)  # whether each site now leaves the URL out
        for url_id, site_id, left_out in self._stored:
            self.by_url[url_id][site_id] = bool(left_out)
        self._in_doubt: list[tuple[int, int]] = []

    def accept(self, url: Url, outcome: Outcome) -> bool:
        """Note what the outcome means for who holds the URL. Returns whether it is to be written."""
        held, site_id = self.by_url[url.id], outcome.site_id
        if outcome.state == State.UNKNOWN:
            self.by_url[url.id] = {pk: out for pk, out in held.items() if site_id not in (pk, None)}
            return not self.by_url[url.id]
        if site_id is None:
            return True
        if self.sites.keeps_out(site_id, url.address):
            return False  # it was on its way when the address became another site's
        others = [pk for pk in held if pk != site_id and not held[pk] and not self.sites.keeps_out(pk, url.address)]
        keepers = list(filter(self.sites.is_listed, others)) if url.state in STORED else []
        if keepers and outcome.hides and not Site.objects.filter(HAS_CREDENTIALS, id__among=[site_id, *keepers]):
            return True  # they all get the same answers, and hiding loses nothing
        if keepers and outcome.takes_the_page_away:
            if held.pop(site_id, None) is not None:
                self._in_doubt += ((pk, url.id) for pk in keepers)
            return False
        if outcome.is_an_answer or url.state not in STORED:
            self.by_url[url.id] = dict.fromkeys([*others, site_id], False)
        return True

    def save(self) -> None:
        now = {(url_id, *holder) for url_id, held in self.by_url.items() for holder in held.items()}
        if ended := [row_id for row, row_id in self._stored.items() if row not in now]:
            bulk.delete(Holding.objects.filter(id__among=ended))
        bulk.insert_missing(Holding, ("url_id", "site_id", "left_out"), sorted(now - self._stored.keys()))
        read_again_soon(self._in_doubt)


def _take_down(documents: Mapping[Url, Document | None], writer: PageWriter) -> None:
    """In the transaction that has shown them, so nobody sees them. They are stored so that their links are followed,
    and so that they can come back."""
    if takedowns := Takedowns():
        covered = [url for url in documents if url.state in SHOWN and takedowns.covering(url, documents[url])]
        writer.write(covered, {url: hiding(url) for url in covered})


def _assign_access(holders: Holders, urls: Collection[Url], readers: Readers) -> list[Url]:
    changed = grants.assign(holders.sites, urls, holders.by_url, readers)
    if in_the_index := [url for url in changed if url.state in SHOWN]:
        changes.log((url.id for url in in_the_index), urgent=True)
    for url in in_the_index:
        url.links_pending = True  # whom its links speak for depends on who sees it
    return changed


def _drop_older_removals(url_ids: Collection[int]) -> None:
    """Another site that holds the page may still have an earlier answer waiting to be written."""
    waiting = PendingRemoval.objects.filter(url__among=url_ids)
    if site_ids := set(waiting.values_list("site", flat=True)):
        locking.lock_sites(site_ids)
        bulk.delete(waiting)
