"""“Visible to”, for the dashboard and the admin: a keyword, or a choice among the groups."""

from typing import Any

from django import forms

from searchsite.corpus.access import groups
from searchsite.corpus.states import PRIVATE, PUBLIC, USERS
from searchsite.text.inputs.groups import KEYWORDS, groups_in, join_groups, split_groups

GROUPS = ","  # no value of `visible`, so a program may send any of those in its place
CHOICES = ((PUBLIC, "Everyone"), (USERS, "Anyone signed in"), (PRIVATE, "Superusers"), (GROUPS, "Chosen groups"))


class VisibleWidget(forms.MultiWidget):
    template_name = "dashboard/_visible.html"
    use_fieldset = False

    class Media:
        css = {"all": ("web/visible.css",)}  # noqa: RUF012

    def __init__(self, default: str) -> None:
        keywords = forms.Select(choices=[("", default), *CHOICES] if default else CHOICES)
        super().__init__({"": keywords, "groups": forms.CheckboxSelectMultiple, "new": forms.TextInput})

    def id_for_label(self, id_: str) -> str:
        return f"{id_}_0"

    def decompress(self, visible: str | None) -> list[Any]:
        return [GROUPS, named, ""] if visible and (named := groups_in(visible)) else [visible, [], ""]

    def get_context(self, name: str, value: Any, attrs: Any) -> dict[str, Any]:
        choice, ticked, typed = value if isinstance(value, list) else self.decompress(value)
        if choice and choice not in dict(CHOICES):  # as a program sends it
            choice, ticked = GROUPS, split_groups(choice)
        unknown = groups.unknown_among(ticked)
        names = sorted({*groups.names(), *ticked}, key=lambda each: (each not in ticked, each.casefold()))
        self.widgets[1].choices = [(each, each + " (no such group yet)" * (each in unknown)) for each in names]  # type: ignore[attr-defined]
        return super().get_context(name, [choice, ticked, typed], attrs)


class VisibleField(forms.Field):
    """Gives the option `visible` as it would be typed. `default` labels a first choice that is empty."""

    def __init__(self, default: str = "") -> None:
        super().__init__(label="Visible to", required=False, widget=VisibleWidget(default))

    def to_python(self, value: Any) -> str:
        choice, ticked, typed = value
        if choice != GROUPS:
            return (choice or "").strip()
        for name, meant in groups.unknown_among(new := split_groups(typed or "")).items():
            if set(meant).difference(KEYWORDS):
                raise forms.ValidationError(
                    f"There is no group “{name}”. Choose {' and '.join(meant)} instead, or add “{name}” in the admin."
                )
        if not (names := [*ticked, *new]):
            raise forms.ValidationError("Choose at least one group.")
        if not all(name.isprintable() for name in names):
            raise forms.ValidationError("A group's name cannot have invisible characters.")
        return join_groups(names)
