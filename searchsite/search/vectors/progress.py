"""How far the embedding is."""

from dataclasses import dataclass

from django.db import DEFAULT_DB_ALIAS
from django.db.models import Exists, OuterRef, QuerySet

from searchsite.corpus.db.compiled_queries import compiled, integer
from searchsite.corpus.models import Page, Url
from searchsite.corpus.states import State
from searchsite.search.models import EmbeddedPage, EmbeddingModel
from searchsite.search.vectors.encoders import model_name, served_languages
from searchsite.text.ids import stable_id

_FIELDS = [field.attname for field in EmbeddingModel._meta.fields]
_models = compiled(lambda: EmbeddingModel.objects.filter(id=integer(0)).values_list(*_FIELDS))


@dataclass
class Progress:
    model: str = ""  # empty if meaning is off
    languages: tuple[str, ...] = ()
    embedded: int = 0
    pages: int = 0  # in those languages, without copies
    problem: str = ""


def model_row() -> EmbeddingModel | None:
    rows = _models(stable_id(model_name())) if model_name() else []
    return EmbeddingModel.from_db(DEFAULT_DB_ALIAS, _FIELDS, rows[0]) if rows else None


def served_pages() -> QuerySet[Page]:
    return Page.objects.filter(lang__in=served_languages()) if served_languages() else Page.objects.all()


def has_vectors(generation: int) -> Exists:
    rows = EmbeddedPage.objects.filter(generation=generation)
    return Exists(rows.filter(url_id=OuterRef("url_id"), stored_at=OuterRef("stored_at")))


def progress(among: QuerySet[Url] | None = None) -> Progress:
    if not model_name():
        return Progress()
    pages, row = served_pages().filter(url__state=State.INDEXED), model_row()
    if among is not None:
        pages = pages.filter(url__in=among)
    embedded = pages.filter(has_vectors(row.generation)).count() if row else 0
    return Progress(model_name(), served_languages(), embedded, pages.count(), row.problem if row else "")
