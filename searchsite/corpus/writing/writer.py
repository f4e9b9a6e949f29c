"""The one way to write a page, for every spider and for an owner's file."""

from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

import orjson
from django.utils import timezone

from searchsite.corpus.access import claim_changes
from searchsite.corpus.db import bulk, locking
from searchsite.corpus.models import Installation, Page, Site, SiteUrl, Url
from searchsite.corpus.states import STORED, State
from searchsite.corpus.wordlists.dictionary import Dictionary
from searchsite.corpus.wordlists.ranks import RankedPage
from searchsite.corpus.writing import content, copies, hosts, links
from searchsite.corpus.writing.backlog_worker import BacklogWorker
from searchsite.corpus.writing.derived_data import DerivedData, Turnover
from searchsite.corpus.writing.outcomes import Edges, Outcome
from searchsite.text.analysis import similarity
from searchsite.text.documents import MAX_TITLE_LENGTH, Document
from searchsite.text.ids import stable_id

KEPT = "kept, though the last visit failed"
URL_FIELDS = (
    "state", "reason", "status", "target_id", "title", "children", "fetched_at", "failures", "etag", "last_modified",
    "extractor", "body_digest", "digest", "barren", "links_pending", "reason_code",
)  # fmt: skip


class PageRow(NamedTuple):
    url_id: int
    kind: str
    lang: str
    author: str
    published: datetime | None
    first_stored_at: datetime
    stored_at: datetime
    length: int
    canonical_id: int | None
    unavailable_after: datetime | None
    heading: str
    sketch: bytes
    content: bytes


PAGE_FIELDS = PageRow._fields


class PageWriter:
    """Call its methods under the write lock, and make a new one after a rollback: it remembers what it wrote."""

    def __init__(self) -> None:
        self._derived = DerivedData()

    def dictionary(self, installation: Installation) -> Dictionary:
        return self._derived.dictionary(installation)

    def write(self, installation: Installation, outcomes: Sequence[Outcome]) -> dict[str, Url]:
        """Store pages with their links and ranks. Returns their rows as they now are, by address."""
        if not locking.is_shared():  # this write skips the backlog, so it must not overtake it
            BacklogWorker().catch_up()
        by_url = {outcome.url: outcome for outcome in outcomes}
        ids = hosts.ensure_urls(by_url)
        urls = {url.address: url for url in locking.locked(Url.objects.filter(id__among=ids.values()))}
        now = timezone.now()
        changed = _Changed()
        for address, outcome in by_url.items():
            _apply(outcome, urls[address], now, changed)
        links.replace(changed.edges)
        bulk.save(Url, URL_FIELDS, urls.values())
        if changed.pages.left or changed.came:
            self._replace_pages(installation, changed, now, {url.id: url for url in urls.values()})
        _drop_older_losses(outcome for outcome in by_url.values() if outcome.state != State.FAILED)
        return urls

    def forget(self, installation: Installation, addresses: Iterable[str]) -> None:
        """Remove all that is known of these pages but their addresses, which links may still name."""
        for batch in bulk.batches(addresses, 500):
            self.write(installation, [Outcome(address, State.UNKNOWN) for address in batch])

    def rank_stored(self, installation: Installation, url_ids: Collection[int]) -> None:
        self._derived.rank(installation, (), self._derived.recount(installation, url_ids))

    def _replace_pages(
        self, installation: Installation, changed: "_Changed", now: datetime, urls: dict[int, Url]
    ) -> None:
        old_pages = Page.objects.filter(url__among=changed.pages.left)
        first_stored = dict(old_pages.values_list("url_id", "first_stored_at"))
        old_pages.delete()
        pages, keys, ranked = [], {}, changed.pages.came
        for url_id, (outcome, document, encoded) in changed.came.items():
            ranked[url_id] = self._ranked(installation, outcome, document)
            sketch = similarity.sketch_of(document.main_text())
            keys[url_id] = copies.keys_of(document, sketch)
            row = PageRow(
                url_id=url_id,
                kind=document.kind,
                lang=document.lang,
                author=document.author,
                published=document.published,
                first_stored_at=first_stored.get(url_id, now),
                stored_at=now,
                length=ranked[url_id].tally.length,
                canonical_id=stable_id(document.canonical) if document.canonical else None,
                unavailable_after=document.unavailable_after,
                heading=document.first_heading()[:MAX_TITLE_LENGTH],
                sketch=similarity.pack(sketch),
                content=encoded,
            )
            pages.append(row)
        bulk.insert(Page, PAGE_FIELDS, pages)

        regrouped = copies.regroup(changed.pages.left, keys)
        found = Url.objects.filter(id__among=regrouped.keys() & urls.keys()) if regrouped else ()
        for now_stored in found:
            url = urls[now_stored.id]
            url.state, url.target_id = now_stored.state, now_stored.target_id
            url.reason, url.reason_code = now_stored.reason, now_stored.reason_code
        self._derived.update(installation, changed.pages, regrouped)

    def _ranked(self, installation: Installation, outcome: Outcome, document: Document) -> RankedPage:
        if outcome.tally and outcome.ranks is not None and outcome.dictionary_stamp == installation.dictionary_stamp:
            return RankedPage(outcome.tally, outcome.ranks)
        return self._derived.count(installation, document, document.children(outcome.url))


def finish_writing() -> None:
    """Do what was put off because it is cheaper in bulk. Every job that writes pages ends with this."""
    links.log_link_text_changes()
    if claim_changes.any_among(Site.objects.all()):
        with locking.writing():
            claim_changes.log(Site.objects.all())
    backlog_worker = BacklogWorker()
    backlog_worker.elect_and_log(final=True)
    backlog_worker.catch_up()


class _Changed:
    def __init__(self) -> None:
        self.edges: dict[Url, Edges] = {}
        self.came: dict[int, tuple[Outcome, Document, bytes]] = {}
        self.pages = Turnover()


def _apply(outcome: Outcome, url: Url, now: datetime, changed: _Changed) -> None:
    """Bring the row up to date, and note what else must change."""
    failed = outcome.state == State.FAILED
    url.failures = url.failures + 1 if failed else 0
    if failed and url.digest and url.state != State.FAILED and outcome.passing:
        # The stored answer stays; only the failure is noted.
        if url.state == State.INDEXED:
            url.reason, url.status = f"{KEPT}: {outcome.reason}", outcome.status
            url.reason_code = str(outcome.code)
        return
    url.fetched_at = None if outcome.state == State.UNKNOWN else now
    url.etag, url.last_modified = outcome.etag, outcome.last_modified
    url.extractor, url.body_digest = outcome.extractor, outcome.body_digest

    document = outcome.document
    encoded = content.encode(document) if document and outcome.state == State.INDEXED else b""
    edges = outcome.edges()
    digest = url.digest if outcome.unchanged else _digest(outcome, encoded, edges)
    if digest == url.digest and outcome.state != State.UNKNOWN:
        if url.state == State.INDEXED:
            url.reason = url.reason_code = ""
        url.status = 200 if outcome.unchanged else outcome.status
        return

    if url.state in STORED:
        changed.pages.left.add(url.id)
    if url.state == State.INDEXED:
        changed.pages.was_shown.add(url.id)
    elif url.state == State.DUPLICATE and url.target_id:
        changed.pages.lost_a_copy.add(url.target_id)
    if document and encoded:
        changed.came[url.id] = (outcome, document, encoded)
    changed.edges[url] = edges
    url.digest = 0 if outcome.state == State.UNKNOWN else digest
    url.state, url.reason, url.status, url.barren = outcome.state, outcome.reason, outcome.status, outcome.barren
    url.reason_code = str(outcome.code)
    url.target_id = stable_id(outcome.target) if outcome.state == State.REDIRECT else None
    url.title = document.title if document else ""
    url.children = document.children(url.address) if document else 0


def _drop_older_losses(answers: Iterable[Outcome]) -> None:
    """Another site that holds the page may still have an earlier answer waiting to be written."""
    url_ids = [stable_id(answer.url) for answer in answers]
    waiting = SiteUrl.objects.filter(loss__isnull=False, url__among=url_ids)
    if site_ids := set(waiting.values_list("site", flat=True)):
        locking.lock_sites(site_ids)
        waiting.update(loss=None)


def _digest(outcome: Outcome, encoded: bytes, edges: Edges) -> int:
    facts: list[object] = [str(outcome.state), outcome.reason, [(url, str(e[0]), e[1]) for url, e in edges.items()]]
    if page := outcome.document:
        facts += (page.title, page.kind, page.lang, page.author, str(page.published), page.canonical)
    return stable_id(orjson.dumps(facts, default=tuple) + encoded)
