"""Groups. Sites and documents name them by text, so a rename or a deletion reaches further than Django knows."""

from collections.abc import Iterator
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.auth import admin as auth_admin
from django.contrib.auth.models import Group
from django.http import HttpRequest

from searchsite.accounts.admission import allow_list
from searchsite.accounts.identities import with_groups_from_signing_in
from searchsite.corpus.access import groups
from searchsite.corpus.models import Site
from searchsite.corpus.states import SiteKind
from searchsite.corpus.viewers import Viewer
from searchsite.errors import InputError
from searchsite.text.inputs.groups import is_in_any
from searchsite.text.wording import counted
from searchsite.web.admin.base import CurrentFormAdmin, GuardedAdmin, RefreshingAdmin
from searchsite.web.dashboard.confirmation import require_confirmation
from searchsite.web.viewers import viewer_of

SITES_NAMED = 5

admin.site.unregister(Group)


class GroupForm(forms.ModelForm):  # type: ignore[type-arg]
    viewer: Viewer
    confirmed = forms.CharField(required=False, widget=forms.HiddenInput)

    def clean(self) -> Any:
        if self.instance.id and "name" in self.changed_data and not self.errors:
            require_confirmation(self, list(_not_following_a_rename(self.instance, self.viewer)))
        return super().clean()


def _not_following_a_rename(group: Group, viewer: Viewer) -> Iterator[str]:
    sources = groups.sources_naming(group.name)
    if read := [site for site in sources if site.kind != SiteKind.PUSH]:
        yield f"The members lose the documents of {_named(read, viewer)}, whose permissions keep the name “{group}”."
    if pushed := [site for site in sources if site.kind == SiteKind.PUSH]:
        yield f"The documents of {_named(pushed, viewer)} follow, but whatever pushes them must send the new name."
    if members := with_groups_from_signing_in().filter(groups=group).count():
        yield f"Signing in moves {counted(members, 'member')} back to “{group}”, unless the provider renames it too."
    if is_in_any(allow_list().groups, {group.name}):
        yield f"ORBWEAVE_OIDC_ALLOW still admits “{group}”, and not the new name."


def _named(sites: list[Site], viewer: Viewer) -> str:
    seeds = [site.seed for site in sites if viewer.may_see(site.visible)][:SITES_NAMED]
    others = len(sites) - len(seeds)
    return ", ".join([*seeds, counted(others, "other site")] if others else seeds)


@admin.register(Group)
class GroupAdmin(GuardedAdmin, CurrentFormAdmin, RefreshingAdmin, auth_admin.GroupAdmin):
    form = GroupForm

    def save_model(self, request: HttpRequest, group: Group, form: Any, change: bool) -> None:
        if change and (old := form.initial["name"]) != group.name:
            if sites := groups.sites_visible_to(old):
                named = _named(sites, viewer_of(request))
                notice = f"“Visible to” has the new name for {named}. If you keep a file of sites, change it there too."
                self.message_user(request, notice)
            groups.follow_rename(old, group.name)
        group.save()

    def check_deletion(self, request: HttpRequest, chosen: list[Group]) -> None:
        for group in chosen:
            if sites := groups.sites_visible_to(group.name):
                raise InputError(f"First take “{group}” out of “Visible to” for {_named(sites, viewer_of(request))}.")
        for group in chosen if "post" not in request.POST else ():  # on the page that asks for a confirmation
            if sources := groups.sources_naming(group.name):
                named = _named(sources, viewer_of(request))
                notice = f"Documents of {named} have “{group}” among their readers. Its members would lose them."
                self.message_user(request, notice, messages.WARNING)
            if is_in_any(allow_list().groups, {group.name}):
                notice = f"ORBWEAVE_OIDC_ALLOW admits “{group}”. Its members would have to sign in again."
                self.message_user(request, notice, messages.WARNING)
