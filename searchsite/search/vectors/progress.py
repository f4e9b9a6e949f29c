"""How far the embedding is."""

from dataclasses import dataclass
from functools import lru_cache

from django.db import DEFAULT_DB_ALIAS
from django.db.models import Exists, OuterRef, Q, QuerySet

from searchsite.corpus.db.compiled_queries import compiled
from searchsite.corpus.models import Page, Url
from searchsite.corpus.states import State
from searchsite.search.models import EmbeddedPage, EmbeddingModel
from searchsite.search.vectors.encoders import ENGLISH_MODEL, Model, chosen_models, is_a_server

_FIELDS = [field.attname for field in EmbeddingModel._meta.fields]
_models = compiled(lambda: EmbeddingModel.objects.values_list(*_FIELDS))


@dataclass
class Progress:
    model: str = ""  # empty if meaning is off
    languages: tuple[str, ...] = ()
    embedded: int = 0  # by every model that serves them
    pages: int = 0  # in those languages, without copies
    problem: str = ""
    searched_by: str = ""  # the models whose vectors can be searched meanwhile


def model_rows() -> dict[str, EmbeddingModel]:
    """By name. An earlier model has one until every page has its new vectors."""
    rows = (EmbeddingModel.from_db(DEFAULT_DB_ALIAS, _FIELDS, row) for row in _models())
    return {row.name: row for row in rows}


def searchable_rows(*, for_english: bool = True) -> list[EmbeddingModel]:
    """The models that have vectors, the best to search by first. A server that is no longer named gets no query."""
    if not (chosen := {model.name for model in chosen_models()}):
        return []

    def preference(row: EmbeddingModel) -> tuple[bool, int, bool]:
        is_english = row.name == ENGLISH_MODEL
        earlier_pages = 0 if row.name in chosen else _pages_of(row.generation, row.stamp)
        return for_english or not is_english, earlier_pages, is_english

    rows = (row for name, row in model_rows().items() if row.stamp and (name in chosen or not is_a_server(name)))
    return sorted(rows, key=preference, reverse=True)


@lru_cache(maxsize=8)
def _pages_of(generation: int, stamp: int) -> int:
    return EmbeddedPage.objects.filter(generation=generation).count()


def served_pages(model: Model) -> QuerySet[Page]:
    """A hidden page's text is sent to no model."""
    pages = Page.objects.exclude(url__state=State.HIDDEN)
    return pages.filter(lang__in=model.languages) if model.languages else pages


def has_vectors(generation: int) -> Exists:
    rows = EmbeddedPage.objects.filter(generation=generation)
    return Exists(rows.filter(url_id=OuterRef("url_id"), stored_at=OuterRef("stored_at")))


def progress(among: QuerySet[Url] | None = None) -> Progress:
    if not (models := chosen_models()):
        return Progress()
    pages, rows = served_pages(models[-1]).filter(url__state=State.INDEXED), model_rows()
    if among is not None:
        pages = pages.filter(url__in=among)
    embedded = pages
    for model in models:
        is_done = Q(has_vectors(rows[model.name].generation)) if model.name in rows else Q(pk__in=[])
        embedded = embedded.filter(is_done | ~Q(lang__in=model.languages) if model.languages else is_done)
    return Progress(
        model=" and ".join(model.name for model in models),
        languages=models[-1].languages,
        embedded=embedded.count(),
        pages=pages.count(),
        problem=next((row.problem for model in models if (row := rows.get(model.name)) and row.problem), ""),
        searched_by=" and ".join(row.name for row in searchable_rows() if not row.problem),
    )
