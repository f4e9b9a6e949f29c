"""Users and their identities. No change here may leave the installation without an admin who can sign in."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.auth import admin as auth_admin
from django.contrib.auth.forms import AdminPasswordChangeForm, UserChangeForm
from django.contrib.auth.models import User
from django.http import HttpRequest

from searchsite.accounts.first_admin import are_the_last_admins
from searchsite.accounts.identities import with_groups_from_signing_in
from searchsite.accounts.models import Identity, ReaderName
from searchsite.errors import InputError
from searchsite.web.admin.base import CurrentFormAdmin, GuardedAdmin

LAST_ADMIN = "This would leave no superuser who can sign in to the admin. Make another one first."
GROUPS_ARE_REPLACED = (
    "This user's groups come from the provider or the proxy. A change here lasts only until they next sign in or visit."
)

admin.site.unregister(User)


class UserForm(UserChangeForm):  # type: ignore[type-arg]
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if "groups" in self.fields and with_groups_from_signing_in().filter(id=self.instance.id).exists():
            self.fields["groups"].help_text = GROUPS_ARE_REPLACED

    def clean(self) -> Any:
        stays_admin = all(self.cleaned_data.get(flag) for flag in ("is_active", "is_staff", "is_superuser"))
        if not stays_admin and are_the_last_admins([self.instance]):
            raise forms.ValidationError(LAST_ADMIN)
        return super().clean()


class PasswordForm(AdminPasswordChangeForm):  # type: ignore[type-arg]
    def clean(self) -> Any:
        chosen: Any = super().clean()
        has_a_way_in = chosen["set_usable_password"] or hasattr(self.user, "identity")
        if not has_a_way_in and are_the_last_admins([self.user]):
            self.add_error("usable_password", LAST_ADMIN)
        return chosen


class ReaderNameInline(admin.StackedInline):  # type: ignore[type-arg]
    model = ReaderName
    verbose_name = "name in sources, if not the username"


@admin.register(User)
class UserAdmin(GuardedAdmin, CurrentFormAdmin, auth_admin.UserAdmin):  # type: ignore[type-arg]
    form, change_password_form = UserForm, PasswordForm

    def get_inlines(self, request: HttpRequest, user: User | None) -> Any:
        return [ReaderNameInline] if user and request.user.is_superuser else []

    def save_model(self, request: HttpRequest, user: User, form: Any, change: bool) -> None:
        user.save()
        if "groups" in form.changed_data and with_groups_from_signing_in().contains(user):
            self.message_user(request, GROUPS_ARE_REPLACED, messages.WARNING)

    def check_deletion(self, request: HttpRequest, chosen: list[User]) -> None:
        if are_the_last_admins(chosen):
            raise InputError(LAST_ADMIN)

    def get_deleted_objects(self, users: Any, request: HttpRequest) -> Any:
        """Django would list each of their searches, results and watches."""
        _, counts, lacking_permissions, protected = super().get_deleted_objects(users, request)
        return list(map(str, users)), counts, lacking_permissions, protected


class IdentityForm(forms.ModelForm):  # type: ignore[type-arg]
    def clean(self) -> Any:
        if self.instance.id and {"user", "issuer", "subject"} & {*self.changed_data} and _lock_out([self.instance]):
            raise forms.ValidationError(LAST_ADMIN)
        return super().clean()


def _lock_out(lost: list[Identity]) -> bool:
    return are_the_last_admins([each.user for each in lost if not each.user.has_usable_password()])


@admin.register(Identity)
class IdentityAdmin(GuardedAdmin, CurrentFormAdmin):
    """Only a superuser may edit these: whoever can could tie their own sign-on to any account."""

    form = IdentityForm
    list_display = ("user", "issuer", "subject")
    search_fields = ("user__username", "subject")
    autocomplete_fields = ("user",)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return request.user.is_superuser

    def has_change_permission(self, request: HttpRequest, obj: Identity | None = None) -> bool:
        return request.user.is_superuser

    def check_deletion(self, request: HttpRequest, chosen: list[Identity]) -> None:
        if _lock_out(chosen):
            raise InputError(LAST_ADMIN)
