from django.contrib import admin

from searchsite.search.models import Pin, SynonymGroup
from searchsite.web.dashboard.curation_forms import PinForm, SynonymForm


@admin.register(Pin)
class PinAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    form = PinForm
    list_display = search_fields = ("query", "url")
    ordering = ("key", "id")


@admin.register(SynonymGroup)
class SynonymGroupAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    form = SynonymForm
    search_fields = ordering = ("terms",)
