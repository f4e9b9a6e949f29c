from typing import Any

from django.contrib import admin
from django.contrib.auth import admin as auth_admin
from django.contrib.auth.models import Group, User
from django.http import HttpRequest

from searchsite.accounts.models import Identity, ReaderName
from searchsite.web.admin.base import CurrentFormAdmin

admin.site.unregister([Group, User])


@admin.register(Group)
class GroupAdmin(CurrentFormAdmin, auth_admin.GroupAdmin):
    pass


class ReaderNameInline(admin.StackedInline):  # type: ignore[type-arg]
    model = ReaderName
    verbose_name = "name in sources, if not the username"


@admin.register(User)
class UserAdmin(CurrentFormAdmin, auth_admin.UserAdmin):  # type: ignore[type-arg]
    def get_inlines(self, request: HttpRequest, user: User | None) -> Any:
        return [ReaderNameInline] if user and request.user.is_superuser else []

    def get_deleted_objects(self, users: Any, request: HttpRequest) -> Any:
        """Django would list each of their searches, results and watches."""
        _, counts, lacking_permissions, protected = super().get_deleted_objects(users, request)
        return list(map(str, users)), counts, lacking_permissions, protected


@admin.register(Identity)
class IdentityAdmin(CurrentFormAdmin):
    """Only a superuser may edit these: whoever can could tie their own sign-on to any account."""

    list_display = ("user", "issuer", "subject")
    search_fields = ("user__username", "subject")
    autocomplete_fields = ("user",)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return request.user.is_superuser

    def has_change_permission(self, request: HttpRequest, obj: Identity | None = None) -> bool:
        return request.user.is_superuser
