from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from searchsite.corpus.access.visibility import Access
from searchsite.crawls import visible_counts
from searchsite.crawls.models import CrawlRun, MissedWord
from searchsite.search.query_counts import FEWEST_VISITORS
from searchsite.web.admin.base import ReadOnlyAdmin


@admin.register(CrawlRun)
class RunAdmin(ReadOnlyAdmin):
    list_display = ("id", "spider", "state", "machine", "created_at", "finished_at", "fetched", "summary")
    list_filter = ("state", "spider")
    search_fields = ("machine", "sites__seed")
    fields = (*list_display[1:-1], "sites", "worker", "heartbeat_at", "rate", "report")
    ordering = ("-id",)

    def visible_rows(self, access: Access) -> QuerySet[CrawlRun]:
        return visible_counts.reported_runs(access.viewer)

    @admin.display(description="outcome")
    def report(self, run: CrawlRun) -> str:
        """That of an on-demand crawl would repeat one visitor's query."""
        return run.outcome if run.spider != CrawlRun.LOOKUP or run.state == CrawlRun.State.FAILED else ""

    def summary(self, run: CrawlRun) -> str:
        return self.report(run).partition("\n")[0]


@admin.register(MissedWord)
class MissedWordAdmin(ReadOnlyAdmin):
    list_display = fields = sortable_by = ("word", "times", "last_missed")
    search_fields = ("word",)
    ordering = ("-times",)

    def visible_rows(self, access: Access) -> QuerySet[MissedWord]:
        """Nothing says which sites a word was meant for. A word that was seldom missed is too much one person's."""
        return MissedWord.objects.none() if access.is_limited else MissedWord.objects.filter(times__gte=FEWEST_VISITORS)

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.has_perm("crawls.delete_missedword")
