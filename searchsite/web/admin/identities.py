from django.contrib import admin
from django.http import HttpRequest

from searchsite.accounts.models import Identity


@admin.register(Identity)
class IdentityAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    """Only a superuser may edit these: whoever can could tie their own sign-on to any account."""

    list_display = ("user", "issuer", "subject")
    search_fields = ("user__username", "subject")
    autocomplete_fields = ("user",)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return request.user.is_superuser

    def has_change_permission(self, request: HttpRequest, obj: Identity | None = None) -> bool:
        return request.user.is_superuser
