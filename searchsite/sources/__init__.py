"""Where documents come from. A crawl hands its changes to `ingest` batch by batch, since it cannot tell when it has
seen all there is. A source that can list its documents needs only the interface here."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import Protocol

from searchsite.corpus.db import bulk
from searchsite.corpus.db.locking import writing
from searchsite.corpus.models import Site
from searchsite.corpus.writing import retention
from searchsite.corpus.writing.ingest import ingest
from searchsite.corpus.writing.outcomes import Outcome
from searchsite.corpus.writing.writer import PageWriter
from searchsite.text.ids import stable_id

CHANGES_AT_ONCE = 200


class Source(Protocol):
    def changes(self) -> Iterable[Outcome]:
        """The documents that are new or have changed, each with its key, version, link and readers."""

    def keys(self) -> Collection[str]:
        """The keys of all documents that it has now."""


def synchronize(site: Site, source: Source) -> None:
    """Make the site hold what the source has. Each batch is a transaction, unless the caller has one open."""
    writer = PageWriter()
    for batch in bulk.batches(source.changes(), CHANGES_AT_ONCE):
        with writing():
            ingest([replace(change, site_id=site.id) for change in batch], writer)
    kept = set(map(stable_id, source.keys()))
    with writing():
        retention.release(site, [pk for pk in site.holdings.values_list("url", flat=True) if pk not in kept])
