"""The forms for a pin and for synonyms, which the dashboard and the admin share."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django import forms
from django.db.models import QuerySet

from searchsite.corpus.access.visibility import access_of, address_at
from searchsite.corpus.viewers import Viewer
from searchsite.errors import InputError
from searchsite.search.indexing.opening import with_index
from searchsite.search.models import Pin, SynonymGroup
from searchsite.search.query.custom_fields import with_custom_fields
from searchsite.search.query.flags import with_flags
from searchsite.search.query.parser import Tree, parse
from searchsite.search.query.pins import check_pinned_query, pin_key
from searchsite.search.ranking.pinning import allowed_among, is_indexed
from searchsite.text.inputs.curation import check_pinned_url, check_synonyms, key_of

ONE_LINE = forms.TextInput({"size": 80, "autocomplete": "off"})


def visible_pins(pins: QuerySet[Pin], viewer: Viewer) -> QuerySet[Pin]:
    urls = set(pins.values_list("url", flat=True))
    return pins.exclude(url__in=urls - access_of(viewer).known_urls(urls))


def as_searched(query: str, viewer: Viewer) -> Tree:
    """Only the index tells a custom field's filter from a word, and a command's flag from an exclusion."""
    return with_index(lambda reader: with_flags(with_custom_fields(parse(query), reader), reader), viewer)


@contextmanager
def _as_field_error() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise forms.ValidationError(f"{str(error)[0].upper()}{str(error)[1:]}.") from None


class PinForm(forms.ModelForm):  # type: ignore[type-arg]
    """Takes only a pin that shows."""

    viewer: Viewer
    searched = ""  # the whole query, where the field has only its words

    class Meta:
        model, fields = Pin, ("query", "url")
        help_texts = dict.fromkeys(
            ["url"], "An indexed page, or a source's document. It shows to those who may see it."
        )
        widgets = dict.fromkeys(fields, ONE_LINE)

    def clean_query(self) -> str:
        with _as_field_error():
            query = check_pinned_query(self.cleaned_data["query"])
        self.instance.key = pin_key(query)
        return query

    def clean_url(self) -> str:
        typed = self.cleaned_data["url"]
        with _as_field_error():
            url = check_pinned_url(typed)
        if (address := address_at(typed, self.viewer)) != address_at(url, self.viewer):
            url = address  # documents whose links differ only by a #fragment
        if not is_indexed(url, self.viewer):
            raise forms.ValidationError("No indexed page has this URL. Check it, or look it up under “Why not?”.")
        return url

    def clean(self) -> dict[str, Any]:
        if self.errors:
            return self.cleaned_data
        url, tree = self.cleaned_data["url"], as_searched(self.searched or self.cleaned_data["query"], self.viewer)
        if key_of(tree.words) != self.instance.key:
            self.add_error("query", "A pin's query is words alone, with no filter or exclusion.")
        elif not with_index(lambda reader: allowed_among([url], tree, reader), self.viewer):
            self.add_error("url", "This query's quotes, signs or filters leave that page out. Pin it without them.")
        elif Pin.objects.exclude(pk=self.instance.pk).filter(key=self.instance.key, url=url).exists():
            self.add_error("url", "This page is pinned for this query already.")
        return self.cleaned_data


class SynonymForm(forms.ModelForm):  # type: ignore[type-arg]
    class Meta:
        model, fields = SynonymGroup, ("terms",)
        widgets = dict.fromkeys(fields, ONE_LINE)

    def clean_terms(self) -> str:
        with _as_field_error():
            return check_synonyms(filter(str.strip, self.cleaned_data["terms"].split(",")))
