"""The forms for a pin and for synonyms, which the dashboard and the admin share."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django import forms
from django.db.models import QuerySet

from searchsite.corpus.access.visibility import access_of
from searchsite.corpus.viewers import Viewer
from searchsite.errors import InputError
from searchsite.search.models import Pin, SynonymGroup
from searchsite.search.query.pins import check_pinned_query, pin_key
from searchsite.text.inputs.curation import check_pinned_url, check_synonyms

ONE_LINE = forms.TextInput({"size": 80, "autocomplete": "off"})


def visible_pins(pins: QuerySet[Pin], viewer: Viewer) -> QuerySet[Pin]:
    urls = set(pins.values_list("url", flat=True))
    return pins.exclude(url__in=urls - access_of(viewer).known_urls(urls))


@contextmanager
def _as_field_error() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise forms.ValidationError(f"{str(error)[0].upper()}{str(error)[1:]}.") from None


class PinForm(forms.ModelForm):  # type: ignore[type-arg]
    class Meta:
        model, fields = Pin, ("query", "url")
        widgets = dict.fromkeys(fields, ONE_LINE)

    def clean_query(self) -> str:
        with _as_field_error():
            query = check_pinned_query(self.cleaned_data["query"])
        self.instance.key = pin_key(query)
        return query

    def clean_url(self) -> str:
        with _as_field_error():
            return check_pinned_url(self.cleaned_data["url"])

    def clean(self) -> dict[str, Any]:
        others = Pin.objects.exclude(pk=self.instance.pk)
        if not self.errors and others.filter(key=self.instance.key, url=self.cleaned_data["url"]).exists():
            self.add_error("url", "This page is pinned for this query already.")
        return self.cleaned_data


class SynonymForm(forms.ModelForm):  # type: ignore[type-arg]
    class Meta:
        model, fields = SynonymGroup, ("terms",)
        widgets = dict.fromkeys(fields, ONE_LINE)

    def clean_terms(self) -> str:
        with _as_field_error():
            return check_synonyms(filter(str.strip, self.cleaned_data["terms"].split(",")))
