"""Counts of pages, words and runs, without what is hidden from a viewer."""

from functools import lru_cache

from django.db.models import Exists, OuterRef, Q, QuerySet

from searchsite.corpus.access.visibility import Access, access_of
from searchsite.corpus.models import SiteUrl, Word, WordUrl
from searchsite.corpus.sites import registry
from searchsite.corpus.viewers import Viewer
from searchsite.corpus.writing import changes
from searchsite.crawls import reports, runs
from searchsite.crawls.models import CrawlRun
from searchsite.search.backends.interface import Reader, Search
from searchsite.search.backends.queries import EVERYTHING
from searchsite.search.indexing.opening import with_index
from searchsite.search.vectors.progress import progress


def size(viewer: Viewer) -> tuple[int, int]:
    """Pages, and the hosts that they are on."""
    return with_index(_size, viewer) if access_of(viewer).is_limited else reports.size()


@lru_cache(maxsize=1)
def _size(reader: Reader) -> tuple[int, int]:
    [found] = reader.search(Search(EVERYTHING, total=True, facets=("site",), facet_values=10_000, collapse=True))
    return found.total, len(found.facets["site"])


def active_runs(viewer: Viewer) -> QuerySet[CrawlRun]:
    """Passes that visit a site that the viewer sees, and on-demand crawls that visit no other."""
    if not (hidden := access_of(viewer).hidden_sites):
        return runs.active()
    own = CrawlRun.sites.through.objects.filter(crawlrun=OuterRef("id"))
    is_a_visible_pass = Exists(own.exclude(site__among=hidden)) & ~Q(spider=CrawlRun.LOOKUP)
    return runs.active().filter(is_a_visible_pass | ~Exists(own.filter(site__among=hidden)))


def is_crawling(viewer: Viewer) -> bool:
    return active_runs(viewer).exclude(spider=CrawlRun.LOOKUP).exists()


def totals(viewer: Viewer) -> dict[str, int]:
    access = access_of(viewer)
    pages, hosts = size(viewer)
    listed = Word.objects.filter(listed=True)
    return {
        "embedded": progress(access.urls() if access.is_limited else None).embedded,
        "pages": pages,
        "words": _words(access, changes.head(), listed.count()) if access.is_limited else Word.objects.count(),
        "hosts": hosts,
        "sites": registry.listed().exclude(id__among=access.hidden_sites).count(),
        "queued": SiteUrl.objects.filter(queued=True).exclude(site__among=access.hidden_sites).count(),
        "runs": active_runs(viewer).count(),
    }


@lru_cache(maxsize=32)
def _words(access: Access, *until_these_change: object) -> int:
    """A word is missed if hidden pages fill its whole stored list."""
    ranks = WordUrl.objects.filter(word=OuterRef("id"))
    return Word.objects.filter(
        Exists(ranks.filter(Exists(access.urls().filter(id=OuterRef("url"))))) | ~Exists(ranks)
    ).count()
