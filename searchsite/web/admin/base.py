from functools import cached_property
from typing import Any, ClassVar

from django.contrib import admin
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse

from searchsite.search.indexing import indexer
from searchsite.search.wordlists import refill

MOST_COUNTED = 10_000


class CappedPaginator(Paginator):  # type: ignore[type-arg]
    """Counting every row of a large table takes longer than showing a page of it."""

    @cached_property
    def count(self) -> int:
        return int(self.object_list.order_by().values("pk")[:MOST_COUNTED].count())  # type: ignore[attr-defined]


class LargeTableAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    paginator = CappedPaginator
    show_full_result_count = False
    show_facets = admin.ShowFacets.NEVER
    sortable_by: ClassVar[tuple[str, ...]] = ()


class ReadOnlyAdmin(LargeTableAdmin):
    """For rows that crawls write: a change by hand would put the index and the ranks out of step."""

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


class RefreshingAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    """After a change, brings the ranks and the index in step. That waits for the commit: an index must never
    follow changes that may yet be rolled back."""

    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        return _refreshed(request, super().changeform_view(request, *args, **kwargs))

    def delete_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        return _refreshed(request, super().delete_view(request, *args, **kwargs))

    def changelist_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        return _refreshed(request, super().changelist_view(request, *args, **kwargs))


def _refreshed(request: HttpRequest, response: HttpResponse) -> HttpResponse:
    if request.method == "POST" and response.status_code == 302:
        with indexer.postponed_if_unavailable():
            refill.refill()
            indexer.catch_up()
    return response
