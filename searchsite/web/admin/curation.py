from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from searchsite.corpus.access.visibility import Access
from searchsite.search.models import Pin, SynonymGroup
from searchsite.web.admin.base import ViewerAdmin
from searchsite.web.dashboard.curation_forms import PinForm, SynonymForm, visible_pins
from searchsite.web.viewers import viewer_of


@admin.register(Pin)
class PinAdmin(ViewerAdmin):
    form = PinForm
    list_display = search_fields = ("query", "url")
    ordering = ("key", "id")

    def get_form(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        return type("PinForm", (super().get_form(request, *args, **kwargs),), {"viewer": viewer_of(request)})

    def visible_rows(self, access: Access) -> QuerySet[Pin]:
        return visible_pins(Pin.objects.all(), access.viewer)


@admin.register(SynonymGroup)
class SynonymGroupAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    form = SynonymForm
    search_fields = ordering = ("terms",)
