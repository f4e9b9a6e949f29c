"""The dashboard's form, which adds a site or crawls a known one."""

from collections.abc import Iterable
from typing import Any

from django import forms

from searchsite.corpus.models import Site
from searchsite.corpus.models.sites import MAX_CONCURRENCY
from searchsite.corpus.sites import options, source_types
from searchsite.corpus.sites.seeds import parse_seed
from searchsite.corpus.states import CRAWLED, Noindex, Permissions, Render
from searchsite.errors import InputError
from searchsite.web.dashboard.option_labels import LABELS, add_error
from searchsite.web.dashboard.visible_field import VisibleField

SCOPES = {"path": "The seed's folder", "host": "The whole host", "domain": "The whole domain", "web": "The web"}
GROUPS = (
    (
        "Signing in",
        "A site with a sign-in form needs the first two. The third is for a browser's password prompt, or a source.",
        ("login", "login_as", "auth"),
    ),
    (
        "Reading pages",
        "By default a page is rendered if it needs scripts, its main text is detected, and noindex is obeyed.",
        options.READING,
    ),
    ("Folders, buckets and repositories", "For a seed that is no web site.", source_types.OPTIONS),
)
FOLDED = tuple(name for _, _, names in GROUPS for name in names)


def _text(placeholder: str) -> forms.CharField:
    return forms.CharField(required=False, widget=forms.TextInput({"placeholder": placeholder}))


def _secret(placeholder: str) -> forms.CharField:
    """Without `autocomplete`, the browser would fill in the operator's own password."""
    widget = forms.PasswordInput({"placeholder": placeholder, "autocomplete": "new-password"}, render_value=True)
    return forms.CharField(required=False, widget=widget)


def _number(least: int, most: int) -> forms.IntegerField:
    widget = forms.NumberInput({"placeholder": "default"})
    return forms.IntegerField(min_value=least, max_value=most, required=False, widget=widget)


def _choice(choices: Iterable[tuple[str, Any]]) -> Any:
    return forms.ChoiceField(choices=[("", "Default"), *choices], required=False)


class CrawlForm(forms.Form):
    """Every option starts empty, so that a known site takes whatever is given, and keeps the rest."""

    seed = forms.CharField(
        label="Seed URL", widget=forms.TextInput({"placeholder": "https://docs.example.org/", "list": "seeds"})
    )
    kind = _choice((kind, kind.label) for kind in CRAWLED)
    scope = _choice(SCOPES.items())
    depth = _number(0, 1_000_000)
    pages = _number(1, 10**9)
    concurrency = _number(1, MAX_CONCURRENCY)
    name = _text("from the seed")
    visible = VisibleField("The default")
    boost = _text("1")
    login = _text("https://wiki.example.org/login")
    login_as = _secret("user:password, or env:NAME")
    auth = _secret("user:password, or env:NAME")
    render = _choice(Render.choices)  # Django moves fields out of the class, so this does not hide Form.render()
    content = _text("CSS, like article")
    ignore = _text("CSS, like .comments")
    noindex = _choice(Noindex.choices)
    link = _text("https://files.example.org/team/")
    permissions = _choice(Permissions.choices)
    branch = _text("the default")
    endpoint = _text("Amazon's")
    ssh_key = forms.CharField(required=False, widget=forms.Textarea({"rows": 1}))
    confirmed = forms.CharField(required=False, widget=forms.HiddenInput)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.usual = Site()
        for name in self.fields.keys() & LABELS:
            self.fields[name].label = LABELS[name]

    def clean(self) -> dict[str, Any]:
        chosen: dict[str, Any] = self.cleaned_data
        parsers = {name: options.FORM_PARSERS[name] for name in (*options.SOURCE, *FOLDED)}
        for name, parse in {"seed": parse_seed, **parsers}.items():
            try:
                if chosen.get(name):
                    chosen[name] = parse(chosen[name])
            except InputError as error:
                add_error(self, name, error)
        return chosen

    @property
    def chosen_options(self) -> dict[str, Any]:
        chosen = {name: self.cleaned_data[name] for name in self.changed_data if name not in ("seed", "confirmed")}
        chosen["auth"] = self.cleaned_data["auth"] or self.cleaned_data["seed"].auth
        return {name: value for name, value in chosen.items() if value not in ("", None)}

    @property
    def main_fields(self) -> list[forms.BoundField]:
        return [field for field in self.visible_fields() if field.name not in FOLDED]

    @property
    def groups(self) -> list[tuple[str, str, list[forms.BoundField]]]:
        return [(legend, hint, [self[name] for name in names]) for legend, hint, names in GROUPS]

    @property
    def is_unfolded(self) -> bool:
        return any(self[name].value() or self[name].errors for name in FOLDED)

    def kept_by(self, site: Site) -> list[str]:
        """The known site's own limits that stay in force, as they are not given here."""
        own = {name: getattr(site, name) for name in ("scope", "depth", "pages") if name not in self.chosen_options}
        return [f"{self[name].label} ({value})" for name, value in own.items() if value != getattr(self.usual, name)]
