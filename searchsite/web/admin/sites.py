from collections.abc import Iterable
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.html import format_html

from searchsite.corpus.access.visibility import Access, visible_sites
from searchsite.corpus.models import Site, SiteStatus
from searchsite.corpus.models.sites import SECRETS, is_secret
from searchsite.corpus.sites import options, registry, reporting, source_rules, source_types
from searchsite.corpus.sites.seeds import parse_seed
from searchsite.corpus.states import SCHEDULED, TYPED_KINDS, SiteKind, State
from searchsite.corpus.viewers import Viewer
from searchsite.crawls import runs
from searchsite.crawls.models import PushToken
from searchsite.errors import InputError
from searchsite.text.urls import parts_of
from searchsite.text.wording import counted
from searchsite.web.admin.base import CurrentFormAdmin, RefreshingAdmin, ViewerAdmin
from searchsite.web.dashboard.confirmation import require_confirmation
from searchsite.web.dashboard.option_labels import LABELS, add_error, with_labels
from searchsite.web.dashboard.visible_field import VisibleField
from searchsite.web.viewers import viewer_of

ONE_LINE = {*SECRETS, *source_types.OPTIONS, "login", "include", "exclude", "also", "content", "ignore"}
ONE_LINE -= {"permissions", "ssh_key"}
MAY_BE_LEFT_EMPTY = ("permissions", "render", "noindex", "visible", "boost")  # they then stay as they were
CHECKED = (*SECRETS, *options.SOURCE, *options.READING, *source_types.OPTIONS, "ca", "login", "depth", "pages", "also")
CHECKS = {name: options.FORM_PARSERS[name] for name in CHECKED}
STATUS = ("landing", "last_success_at", "due_at", "changes_pending", "problem")
OWNERS_FIELDSETS = (
    (None, {"fields": ("seed", "kind", "exclude", "blocked", "confirmed")}),
    ("Source", {"fields": options.SOURCE}),
    ("Status", {"fields": ("last_success_at", "changes_pending")}),
)
NO_WEB_SITE = "For a folder, a repository or a forge"
HELP_TEXTS = {"paused": "As Stop on the dashboard: its crawl ends, its pages stay, and no crawl starts by itself."}
KEPT = "(kept)"
ABOUT_ACCESS = (
    f"Credentials are sent to the seed's own origin only. A stored one shows as {KEPT}. "
    "Write env:NAME to have it read from the variable ORBWEAVE_CREDENTIAL_NAME instead."
)


class SiteForm(forms.ModelForm):  # type: ignore[type-arg]
    viewer: Viewer
    visible = VisibleField()
    confirmed = forms.CharField(required=False, widget=forms.HiddenInput)

    class Meta:
        labels = LABELS
        help_texts = HELP_TEXTS
        widgets = dict.fromkeys(ONE_LINE, forms.TextInput({"size": 60, "autocomplete": "off"}))

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._secrets = {name for name in SECRETS if is_secret(name, self.initial.get(name))}
        self.initial |= dict.fromkeys(self._secrets, KEPT)  # type: ignore[operator]
        if self.instance.has_default_visibility and "visible" in self.fields:  # so that only picking one is a choice
            self.initial["visible"] = ""
            default = self.instance.visible if self.instance.id else "public; with credentials, private"
            self.fields["visible"] = VisibleField(f"The default: {default}")
        for name in self.fields.keys() & MAY_BE_LEFT_EMPTY:
            self.fields[name].required = False
        if "kind" in self.fields and self.instance.kind != SiteKind.LOOKUP:
            self.fields["kind"].choices = [each for each in SiteKind.choices if each[0] in TYPED_KINDS]  # type: ignore[attr-defined]

    def clean(self) -> dict[str, Any]:
        chosen: dict[str, Any] = self.cleaned_data
        self._kept = {name for name in self._secrets if chosen.get(name) == KEPT}
        self._kept |= {name for name in MAY_BE_LEFT_EMPTY if chosen.get(name, 1) in ("", None)}
        chosen |= {name: getattr(self.instance, name) for name in self._kept}
        for name, check in (CHECKS | {"seed": self._seed}).items():
            try:
                if name in chosen and name not in self._kept:
                    chosen[name] = check(str(chosen[name]))
            except InputError as error:
                add_error(self, name, error)
        if not self.errors:
            site = self.instance if self.instance.id else Site(seed=chosen["seed"])
            try:
                source_rules.check_from_the_web(site, self.changed_options)
                require_confirmation(self, registry.preview(site, self.changed_options, self.viewer))
            except InputError as error:
                add_error(self, None, error)
        return super().clean() or chosen

    @property
    def changed_options(self) -> dict[str, Any]:
        names = {*self.changed_data, *(() if self.instance.id else ("auth",))} - {"seed", "confirmed", *self._kept}
        return {name: self.cleaned_data[name] for name in names}

    def _seed(self, text: str) -> str:
        seed = parse_seed(text)
        self.cleaned_data["auth"] = seed.auth or self.cleaned_data.get("auth", "")
        if self.cleaned_data.get("kind") == SiteKind.OWNER and seed.url.startswith("http"):
            return parts_of(seed.url).origin + parts_of(seed.url).folder
        return registry.with_known_scheme(seed).url


def _of_its_status(name: str) -> Any:
    field = SiteStatus._meta.get_field(name)

    @admin.display(description=field.verbose_name, ordering=f"status__{name}", boolean=name == "changes_pending")  # type: ignore[union-attr]
    def value(self: admin.ModelAdmin, site: Site) -> Any:  # type: ignore[type-arg]
        found = getattr(site.status, name) if site.id else None
        return with_labels(found) if isinstance(found, str) else found

    return value


@admin.register(Site)
class SiteAdmin(ViewerAdmin, CurrentFormAdmin, RefreshingAdmin):
    form = SiteForm
    list_display = (
        "seed",
        "name",
        "visible",
        "kind",
        "scope",
        "depth",
        "last_success_at",
        "due_at",
        "blocked",
        "problem",
    )
    list_filter = ("kind", "blocked", "paused")
    search_fields = ("seed", "name")
    ordering = ("-id",)
    actions = ("crawl_now",)
    fieldsets = (
        (None, {"fields": ("seed", "kind", *options.RULES, "pages", "blocked", "paused", "confirmed")}),
        ("Source", {"fields": options.SOURCE}),
        ("Crawling", {"fields": ("delay", "concurrency", "check_external", "topic")}),
        ("Reading pages", {"fields": options.READING}),
        ("Access", {"fields": options.CONNECTION, "description": ABOUT_ACCESS}),
        (NO_WEB_SITE, {"fields": source_types.OPTIONS}),
        ("Status", {"fields": STATUS}),
    )

    list_select_related = ("status",)
    last_success_at, due_at, changes_pending, problem = map(_of_its_status, STATUS[1:])

    def get_readonly_fields(self, request: HttpRequest, site: Site | None = None) -> tuple[str, ...]:
        return (*STATUS, *(("seed",) if site else ()))

    def get_fieldsets(self, request: HttpRequest, site: Site | None = None) -> Any:
        """Only what has an effect on the site. A view-only page leaves out the credentials, as it would print them."""
        if site and site.kind == SiteKind.OWNER:
            return OWNERS_FIELDSETS
        may_edit = site is None or self.has_change_permission(request, site)
        fieldsets = _fieldsets_of_a_source(site) if site and site.is_a_source else self.fieldsets
        return [
            each for each in fieldsets if (may_edit or each[0] != "Access") and (each[0] != NO_WEB_SITE or not site)
        ]

    def visible_rows(self, access: Access) -> QuerySet[Site]:
        return visible_sites(Site.objects.all(), access.viewer)

    @admin.action(description="Crawl now", permissions=["change"])
    def crawl_now(self, request: HttpRequest, chosen: QuerySet[Site]) -> None:
        crawlable = list(chosen.filter(kind__in=SCHEDULED, blocked=False))
        runs.request_pass(crawlable)
        self.message_user(request, f"Crawling {counted(len(crawlable), 'site')}.")
        if others := len(chosen) - len(crawlable):
            self.message_user(request, f"Left out {others:,}: blocked, or not of a crawled kind.", messages.WARNING)

    def save_model(self, request: HttpRequest, site: Site, form: Any, change: bool) -> None:
        if change:
            site = registry.change(site, form.changed_options, confirmed=True)
            if form.changed_options.get("paused"):
                runs.request_stop(site)
        else:
            site.visible_chosen = "visible" in form.changed_options
            registry.add(site)
        for notice in reporting.notices(site, viewer_of(request)):
            self.message_user(request, with_labels(notice), messages.WARNING)
        if site.status.changes_pending and form.changed_data:
            self.message_user(request, _when_changes_apply(site), messages.WARNING)
        if "pages" in form.changed_data and site.holdings.filter(url__state=State.INDEXED).count() > site.pages:
            notice = "The limit is on what one pass fetches, so the pages that are already stored stay."
            self.message_user(request, notice, messages.WARNING)

    def get_deleted_objects(self, chosen: Any, request: HttpRequest) -> Any:
        """Django would list every URL of the site."""
        return [f"{site}, with the pages that no other site holds" for site in chosen], {}, set(), []

    def delete_model(self, request: HttpRequest, site: Site) -> None:
        registry.remove(site)

    def delete_queryset(self, request: HttpRequest, chosen: Iterable[Site]) -> None:
        for site in chosen:
            registry.remove(site)


def _fieldsets_of_a_source(site: Site) -> list[Any]:
    own = known.options if (known := source_types.type_of(site.seed)) else ()
    shown, secret = [name for name in own if name not in SECRETS], [name for name in own if name in SECRETS]
    is_remote = site.kind == SiteKind.SOURCE and not source_types.local_path(site.seed)
    access = {"fields": ("auth", "header", "ca", "proxy", *secret), "description": ABOUT_ACCESS}
    return [
        (None, {"fields": ("seed", *shown, "include", "exclude", "blocked", "paused", "confirmed")}),
        ("Source", {"fields": options.SOURCE}),
        *[("Access", access)] * is_remote,
        ("Status", {"fields": STATUS[1:]}),
    ]


def _when_changes_apply(site: Site) -> str:
    if site.kind == SiteKind.OWNER:
        return "The change is pending: pages that were removed come back with the owner's next file."
    if site.paused:
        return "The change is pending: it takes effect when the site is resumed and crawled."
    return "The change is pending: it takes effect with the site's next crawl, which is now due."


@admin.register(PushToken)
class PushTokenAdmin(ViewerAdmin, CurrentFormAdmin):
    list_display = ("site", "label", "created_at", "used_at", "revoked")
    list_filter = ("revoked",)
    actions = ("revoke",)

    def visible_rows(self, access: Access) -> QuerySet[PushToken]:
        return PushToken.objects.exclude(site__in=access.hidden_sites)

    def formfield_for_foreignkey(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        sites = visible_sites(Site.objects.all(), viewer_of(request))
        return super().formfield_for_foreignkey(db_field, request, queryset=sites, **kwargs)

    def get_readonly_fields(self, request: HttpRequest, token: PushToken | None = None) -> tuple[str, ...]:
        return ("site",) if token else ()

    @admin.action(description="Revoke", permissions=["change"])
    def revoke(self, request: HttpRequest, chosen: QuerySet[PushToken]) -> None:
        self.message_user(request, f"Revoked {counted(chosen.update(revoked=True), 'token')}.")

    def save_model(self, request: HttpRequest, token: PushToken, form: Any, change: bool) -> None:
        if not change:
            notice = format_html(
                "The token is <code>{}</code>. Copy it now: it is not shown again.", token.new_secret()
            )
            self.message_user(request, notice, messages.WARNING)
        token.save()
