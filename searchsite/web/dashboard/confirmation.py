from collections.abc import Sequence

from django import forms

CONFIRMED = "confirmed"


def require_confirmation(form: forms.BaseForm, effects: Sequence[str]) -> None:
    """For a form with the hidden field CONFIRMED. It comes back with the effects, and is valid once it is sent with
    the same ones."""
    if effects and form.data.get(CONFIRMED) != (preview := " ".join(effects)):
        form.data = form.data.copy()  # type: ignore[attr-defined]
        form.data[CONFIRMED] = preview
        form.add_error(None, f"Nothing has been changed yet. {preview} Send the form again to confirm that.")
