from typing import Any
from urllib.parse import urlencode

from django.contrib import admin
from django.db.models import OuterRef, Q, QuerySet, Subquery
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html

from searchsite.corpus.access.visibility import Access, access_of, visible_to
from searchsite.corpus.models import Host, SiteUrl, Url
from searchsite.corpus.states import SHOWN
from searchsite.search import engine
from searchsite.search.query.parser import MAX_QUERY_LENGTH, parse
from searchsite.text.analysis.tokens import clean
from searchsite.text.ids import stable_id
from searchsite.text.urls import canonical
from searchsite.web.admin.base import ReadOnlyAdmin
from searchsite.web.dashboard.staff import sites_for
from searchsite.web.viewers import viewer_of
from searchsite.web.views.parameters import whole_number

MOST_FOUND = 1000


class SiteFilter(admin.SimpleListFilter):
    title = parameter_name = "site"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(str(site.id), site.seed) for site in sites_for(request)[:100]]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Url]) -> QuerySet[Url]:
        known = SiteUrl.objects.filter(site=whole_number(self.value() or ""), site__in=sites_for(request))
        return queryset.filter(id__in=known.values("url")) if self.value() else queryset


@admin.register(Url)
class UrlAdmin(ReadOnlyAdmin):
    list_display = ("address", "state", "status", "title", "children", "fetched_at", "why")
    list_filter = ("state", SiteFilter)
    fields = ("address", "state", "reason", "status", "leads_to", "title", "children", "fetched_at", "failures", "why")
    search_fields = ("address",)
    search_help_text = "A whole URL, words of the page, or a part of a URL."
    ordering = ("id",)

    def visible_rows(self, access: Access) -> QuerySet[Url]:
        urls = visible_to(access.viewer)
        if not access.viewer.sees_all:  # an address that no site has read may be known from a hidden page's link alone
            urls = urls.filter(Q(site__isnull=False) | Q(state__in=SHOWN))
        return urls.annotate(target_address=Subquery(urls.filter(id=OuterRef("target")).values("address")))

    @admin.display(description="Target")
    def leads_to(self, url: Any) -> str:
        return url.target_address or "-"

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Url], term: str
    ) -> tuple[QuerySet[Url], bool]:
        """By key or through the index. The table is scanned only if both find nothing."""
        if not (term := clean(term)[:MAX_QUERY_LENGTH]):
            return queryset, False
        if url := canonical(term):
            ids = [stable_id(url)]
        else:
            tree = parse(term if "/" not in term else "")
            ids = [] if tree.is_empty else engine.matching_ids(tree, MOST_FOUND, viewer=viewer_of(request))
        found = queryset.filter(id__among=ids)
        return found if found.exists() else queryset.filter(address__icontains=term), False

    def why(self, url: Url) -> str:
        return format_html('<a href="{}?{}">Why?</a>', reverse("why"), urlencode({"url": url.address}))


@admin.register(Host)
class HostAdmin(ReadOnlyAdmin):
    list_display = fields = ("name", "pages", "hosts_in", "links_in", "hosts_out", "links_out")
    search_fields = ("name",)
    ordering = ("-hosts_in",)
    sortable_by = list_display

    def visible_rows(self, access: Access) -> QuerySet[Host]:
        if not access.is_limited:
            return Host.objects.all()
        return Host.objects.filter(id__in=visible_to(access.viewer).filter(state__in=SHOWN).values("host"))

    def get_list_display(self, request: HttpRequest, obj: Host | None = None) -> Any:
        """The counts include hidden pages and their links."""
        return ("name",) if access_of(viewer_of(request)).is_limited else self.list_display

    get_fields = get_list_display

    def get_ordering(self, request: HttpRequest) -> Any:
        return self.ordering if "hosts_in" in self.get_list_display(request) else ("name",)
