"""The dashboard's form, which adds a site or crawls a known one."""

from typing import Any

from django import forms

from searchsite.corpus.models.sites import MAX_CONCURRENCY
from searchsite.corpus.sites import options, source_types
from searchsite.corpus.sites.seeds import parse_seed
from searchsite.corpus.states import CRAWLED, Noindex, Permissions, Render, SiteKind
from searchsite.errors import InputError
from searchsite.web.dashboard.visible_field import VisibleField

SCOPES = {"path": "The seed's folder", "host": "The whole host", "domain": "The whole domain", "web": "The web"}
FOLDED = ("auth", "login", "login_as", "render", "content", "ignore", "noindex", *source_types.OPTIONS)


def _text(label: str, placeholder: str) -> forms.CharField:
    return forms.CharField(label=label, required=False, widget=forms.TextInput({"placeholder": placeholder}))


def _secret(label: str, placeholder: str) -> forms.CharField:
    """Without `autocomplete`, the browser would fill in the operator's own password."""
    widget = forms.PasswordInput({"placeholder": placeholder, "autocomplete": "new-password"})
    return forms.CharField(label=label, required=False, widget=widget)


class CrawlForm(forms.Form):
    seed = forms.CharField(
        label="Seed URL", widget=forms.TextInput({"placeholder": "https://docs.example.org/", "list": "seeds"})
    )
    kind = forms.ChoiceField(choices=[(kind, kind.label) for kind in CRAWLED], initial=SiteKind.GENERAL)
    scope = forms.ChoiceField(choices=SCOPES.items(), initial="path")
    depth = forms.IntegerField(min_value=0, max_value=1_000_000, initial=20)
    pages = forms.IntegerField(label="Most pages", min_value=1, max_value=10**9, initial=100_000)
    concurrency = forms.IntegerField(
        min_value=1, max_value=MAX_CONCURRENCY, required=False, widget=forms.NumberInput({"placeholder": "polite"})
    )
    name = _text("Source's name", "from the seed")
    visible = VisibleField("The default")
    boost = _text("Boost", "1")
    login = _text("Sign-in form", "https://wiki.example.org/login")
    auth = _secret("Basic auth, or a source's account", "user:password, user:token, or env:NAME")
    login_as = _secret("Sign in as", "user:password, or env:NAME")
    # Django moves fields out of the class, so this does not hide Form.render().
    render = forms.ChoiceField(label="Render", choices=Render.choices, initial=Render.AUTO, required=False)  # type: ignore[assignment]
    content = _text("Main text (CSS selector)", "article")
    ignore = _text("Leave out (CSS selector)", ".comments, .toc")
    noindex = forms.ChoiceField(label="Pages marked noindex", choices=Noindex, initial=Noindex.OBEY, required=False)
    link = _text("A source's files open at", "https://files.example.org/team/")
    permissions = forms.ChoiceField(
        label="A document's readers", choices=Permissions.choices, initial=Permissions.SITE, required=False
    )
    branch = _text("Git branch", "the default")
    endpoint = _text("S3 server", "Amazon's")
    ssh_key = forms.CharField(label="SSH key", required=False, widget=forms.Textarea({"rows": 1}))
    confirmed = forms.CharField(required=False, widget=forms.HiddenInput)

    def clean(self) -> dict[str, Any]:
        chosen: dict[str, Any] = self.cleaned_data
        parsers = {name: options.FORM_PARSERS[name] for name in (*options.SOURCE, *FOLDED)}
        for name, parse in {"seed": parse_seed, **parsers}.items():
            try:
                if chosen.get(name):
                    chosen[name] = parse(chosen[name])
            except InputError as error:
                self.add_error(name, str(error))
        return chosen

    @property
    def chosen_options(self) -> dict[str, Any]:
        """Only what was changed in the form, so that its defaults never replace a known site's own options."""
        chosen = {name: self.cleaned_data[name] for name in self.changed_data if name not in ("seed", "confirmed")}
        chosen["auth"] = self.cleaned_data["auth"] or self.cleaned_data["seed"].auth
        return {name: value for name, value in chosen.items() if value not in ("", None)}

    @property
    def main_fields(self) -> list[forms.BoundField]:
        return [field for field in self.visible_fields() if field.name not in FOLDED]

    @property
    def folded_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in FOLDED]

    @property
    def is_unfolded(self) -> bool:
        return self.is_bound and any(self[name].value() not in (None, "", self[name].initial) for name in FOLDED)
