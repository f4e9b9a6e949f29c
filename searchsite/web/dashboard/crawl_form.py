"""The dashboard's form, which adds a site or crawls a known one."""

from typing import Any

from django import forms

from searchsite.corpus.models.sites import MAX_CONCURRENCY
from searchsite.corpus.sites import options
from searchsite.corpus.sites.seeds import parse_seed
from searchsite.corpus.states import CRAWLED, Noindex, Render, SiteKind
from searchsite.errors import InputError

SCOPES = {"path": "The seed's folder", "host": "The whole host", "domain": "The whole domain", "web": "The web"}
FOLDED = ("login", "login_as", "render", "content", "ignore", "noindex")


def _text(label: str, placeholder: str) -> forms.CharField:
    return forms.CharField(label=label, required=False, widget=forms.TextInput({"placeholder": placeholder}))


class CrawlForm(forms.Form):
    seed = forms.CharField(label="Seed URL", widget=forms.TextInput({"placeholder": "https://docs.example.org/"}))
    kind = forms.ChoiceField(choices=[(kind, kind.label) for kind in CRAWLED], initial=SiteKind.GENERAL)
    scope = forms.ChoiceField(choices=SCOPES.items(), initial="path")
    depth = forms.IntegerField(min_value=0, max_value=1_000_000, initial=20)
    pages = forms.IntegerField(label="Most pages", min_value=1, max_value=10**9, initial=100_000)
    concurrency = forms.IntegerField(
        min_value=1, max_value=MAX_CONCURRENCY, required=False, widget=forms.NumberInput({"placeholder": "polite"})
    )
    name = _text("Source's name", "from the seed")
    visible = _text("Visible to", "public, users, private, or groups")
    boost = _text("Boost", "1")
    login = _text("Sign-in form", "https://wiki.example.org/login")
    login_as = forms.CharField(
        label="Sign in as",
        required=False,
        # Or the browser would fill in the operator's own password.
        widget=forms.PasswordInput({"placeholder": "user:password, or env:NAME", "autocomplete": "new-password"}),
    )
    # Django moves fields out of the class, so this does not hide Form.render().
    render = forms.ChoiceField(label="Render", choices=Render.choices, initial=Render.AUTO, required=False)  # type: ignore[assignment]
    content = _text("Main text (CSS selector)", "article")
    ignore = _text("Leave out (CSS selector)", ".comments, .toc")
    noindex = forms.ChoiceField(label="Pages marked noindex", choices=Noindex, initial=Noindex.OBEY, required=False)
    confirmed = forms.CharField(required=False, widget=forms.HiddenInput)

    def clean(self) -> dict[str, Any]:
        chosen: dict[str, Any] = self.cleaned_data
        parsers = {name: options.PARSERS[name] for name in (*options.SOURCE, *FOLDED)}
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
        chosen["auth"] = self.cleaned_data["seed"].auth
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
