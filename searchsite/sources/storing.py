"""Writes a source's outcomes. Call these under the write lock."""

from collections.abc import Sequence

from searchsite.corpus.db import bulk
from searchsite.corpus.models import Site, SiteUrl
from searchsite.corpus.states import Via
from searchsite.corpus.writing.ingest import ingest
from searchsite.corpus.writing.outcomes import Outcome
from searchsite.corpus.writing.writer import PageWriter


def store(site: Site, outcomes: Sequence[Outcome], writer: PageWriter | None = None) -> None:
    """Each gets a row like that of a sitemap's entry, by which the dashboard and Why know it."""
    rows = ((site.id, url.id, url.host_id, Via.LISTING.value, 1, 0) for url in ingest(outcomes, writer).values())
    bulk.insert_missing(SiteUrl, ("site_id", "url_id", "host_id", "via", "depth", "pass_number"), rows)
