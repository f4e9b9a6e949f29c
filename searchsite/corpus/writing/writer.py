"""Stores what `ingest` has accepted: a URL's state, its text, its links and its ranks."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

import orjson
from django.utils import timezone

from searchsite.corpus.db import bulk
from searchsite.corpus.models import Page, Url
from searchsite.corpus.states import SHOWN, STORED, State
from searchsite.corpus.wordlists.ranks import RankedPage
from searchsite.corpus.writing import changes, content, copies, editions, links
from searchsite.corpus.writing.backlog_worker import BacklogWorker
from searchsite.corpus.writing.derived_data import DerivedData, Turnover
from searchsite.corpus.writing.outcomes import Edges, Outcome
from searchsite.text.analysis import similarity, versions
from searchsite.text.documents import MAX_TITLE_LENGTH, Document
from searchsite.text.ids import stable_id
from searchsite.text.urls import canonical

KEPT = "kept, though the last visit failed"
URL_FIELDS = (
    "state", "reason", "status", "target_id", "title", "children", "fetched_at", "failures", "etag", "last_modified",
    "extractor", "body_digest", "digest", "barren", "links_pending", "reason_code", "link", "link_id", "site_id",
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
    version: str
    sketch: bytes
    content: bytes


PAGE_FIELDS = PageRow._fields


class PageWriter:
    """Call its methods under the write lock, and make a new one after a rollback: it remembers what it wrote."""

    def __init__(self) -> None:
        self.derived = DerivedData()

    def write(self, urls: Collection[Url], outcomes: Mapping[Url, Outcome]) -> None:
        """All of `urls` are saved, and are left as they now are."""
        now, changed = timezone.now(), _Changed()
        for url, outcome in outcomes.items():
            _apply(outcome, url, now, changed)
        links.replace(changed.edges)
        bulk.save(Url, URL_FIELDS, urls)
        if changed.pages.left or changed.came:
            self._replace_pages(changed, now, {url.id: url for url in urls})

    def show_again(self, url_ids: Collection[int]) -> None:
        """Those that are hidden come back with the text that they had."""
        hidden = Url.objects.filter(id__among=url_ids, state=State.HIDDEN)
        pages = copies.comparables(list(hidden.values_list("id", flat=True)))
        hidden.update(state=State.INDEXED, reason="", reason_code="", links_pending=True)
        keys = {
            pk: copies.keys_of(replace(document, kind=pages[pk].kind, published=pages[pk].published), pages[pk].sketch)
            for pk, document in content.documents_of(pages)
        }
        self.derived.update(Turnover(came=self.derived.recount(pages)), copies.regroup((), keys))

    def _replace_pages(self, changed: "_Changed", now: datetime, urls: dict[int, Url]) -> None:
        old_pages = Page.objects.filter(url__among=changed.pages.left - changed.hidden)
        first_stored = dict(old_pages.values_list("url_id", "first_stored_at"))
        old_pages.delete()
        changes.log(changed.pages.left - changed.came.keys(), urgent=True)
        pages, keys, ranked = [], {}, changed.pages.came
        for url_id, (outcome, document, encoded) in changed.came.items():
            ranked[url_id] = self._ranked(outcome, document)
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
                version=versions.name_of(document.version),
                sketch=similarity.pack(sketch),
                content=encoded,
            )
            pages.append(row)
        bulk.insert(Page, PAGE_FIELDS, pages)
        came = {pk: (outcome.url, document) for pk, (outcome, document, _) in changed.came.items()}
        editions.store_keys(changed.pages.left - changed.hidden, came)

        regrouped = copies.regroup(changed.pages.left, keys)
        found = Url.objects.filter(id__among=regrouped.keys() & urls.keys()) if regrouped else ()
        for now_stored in found:
            url = urls[now_stored.id]
            url.state, url.target_id = now_stored.state, now_stored.target_id
            url.reason, url.reason_code = now_stored.reason, now_stored.reason_code
        self.derived.update(changed.pages, regrouped)

    def _ranked(self, outcome: Outcome, document: Document) -> RankedPage:
        if outcome.tally and outcome.ranks is not None and outcome.dictionary_stamp == self.derived.dictionary().stamp:
            return RankedPage(outcome.tally, outcome.ranks)
        return self.derived.count(document, document.children(outcome.url))


def finish_writing() -> None:
    """Do what was put off because it is cheaper in bulk. Every job that writes pages ends with this."""
    links.log_link_text_changes()
    backlog_worker = BacklogWorker()
    backlog_worker.elect_and_log(final=True)
    backlog_worker.catch_up()


class _Changed:
    def __init__(self) -> None:
        self.edges: dict[Url, Edges] = {}
        self.came: dict[int, tuple[Outcome, Document, bytes]] = {}
        self.hidden: set[int] = set()
        self.pages = Turnover()


def _apply(outcome: Outcome, url: Url, now: datetime, changed: _Changed) -> None:
    """Bring the row up to date, and note what else must change."""
    failed = outcome.state == State.FAILED
    url.failures = url.failures + 1 if failed else 0
    if url.state in STORED and outcome.hides:
        _hide(outcome, url, changed)
        return
    if url.state == State.HIDDEN and outcome.unchanged:  # it was asked for before it was hidden
        return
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
    if digest == url.digest and outcome.state != State.UNKNOWN and url.state != State.HIDDEN:
        if url.state == State.INDEXED:
            url.reason, url.reason_code = outcome.reason, str(outcome.code)
        url.status = 200 if outcome.unchanged else outcome.status
        return

    if url.state in STORED:
        url.links_pending |= url.state == State.HIDDEN
        _take_out(url, changed)
    if document and encoded:
        changed.came[url.id] = (outcome, document, encoded)
    changed.edges[url] = edges
    url.digest = 0 if outcome.state == State.UNKNOWN else digest
    url.state, url.reason, url.status, url.barren = outcome.state, outcome.reason, outcome.status, outcome.barren
    url.reason_code, url.link = str(outcome.code), outcome.link
    url.link_id = stable_id(canonical(url.link) or url.link) if url.link else None
    url.target_id = stable_id(outcome.target) if outcome.state == State.REDIRECT else None
    url.title = document.title if document else ""
    url.children = document.children(url.address) if document else 0


def _hide(outcome: Outcome, url: Url, changed: _Changed) -> None:
    """Its next visit is unconditional: a 304 would not show that this text is what the new reader may see."""
    if url.state in SHOWN:
        _take_out(url, changed)
        changed.hidden.add(url.id)
        url.links_pending = True
    url.state, url.reason, url.reason_code = State.HIDDEN, outcome.reason, str(outcome.code)
    url.status, url.target_id = outcome.status or url.status, None
    url.etag, url.last_modified, url.body_digest = "", "", 0


def _take_out(url: Url, changed: _Changed) -> None:
    changed.pages.left.add(url.id)
    if url.state == State.INDEXED:
        changed.pages.was_shown.add(url.id)
    elif url.target_id:
        changed.pages.lost_a_copy.add(url.target_id)


def _digest(outcome: Outcome, encoded: bytes, edges: Edges) -> int:
    facts: list[object] = [str(outcome.state), outcome.reason, [(url, str(e[0]), e[1]) for url, e in edges.items()]]
    if page := outcome.document:
        facts += (page.title, page.kind, page.lang, page.author, str(page.published), page.canonical)
    facts += [outcome.link] if outcome.link else ()
    return stable_id(orjson.dumps(facts, default=tuple) + encoded)
