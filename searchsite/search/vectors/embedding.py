"""Makes the vectors that are missing. Each few pages are a transaction, so a kill loses a second's work."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

import numpy as np
from django.db import transaction
from django.db.models import F, QuerySet

from searchsite.corpus.db import bulk
from searchsite.corpus.models import Page
from searchsite.corpus.models.installation import new_stamp
from searchsite.corpus.writing import content
from searchsite.search.models import EmbeddedPage, EmbeddingModel, Vector
from searchsite.search.vectors import storage
from searchsite.search.vectors.calibration import Calibration
from searchsite.search.vectors.encoders import Encoder, Model, NoModelError, chosen_models
from searchsite.search.vectors.pgvector_index import PgvectorIndex, remove_tables_except
from searchsite.search.vectors.progress import has_vectors, served_pages
from searchsite.search.vectors.texts import PageText, texts_of
from searchsite.text.ids import stable_id

logger = logging.getLogger(__name__)

PAGES_AT_ONCE = 16
# Unused vectors stay a while, since a page that was away may come back.
UNUSED_SHARE_KEPT, UNUSED_ALWAYS_KEPT = 0.25, 1000


@contextmanager
def noting_problems(model: Model) -> Iterator[None]:
    """For the dashboard, which may be on another machine."""
    row = EmbeddingModel.objects.get_or_create(id=stable_id(model.name), defaults={"name": model.name})[0]
    try:
        yield
    except NoModelError as error:
        EmbeddingModel.objects.filter(id=row.id).update(problem=str(error))
        raise


class Embedder:
    def __init__(self, model: Model, encoder: Encoder | None = None) -> None:
        self._model = model
        with noting_problems(self._model):
            self._encoder = encoder or model.load(fetch=True)
        self._check_model()

    def waiting(self) -> QuerySet[Page]:
        return served_pages(self._model).exclude(has_vectors(self._generation))

    def embed(self) -> Iterator[int]:
        """Yields each number of pages done. It starts anywhere, so that several embedders share the work."""
        if self.waiting().exists():
            self._check_model()
        self._shared_signs.follow()
        after = new_stamp()
        while True:
            # With `select_related`, a page and its URL would keep each other until a garbage collection.
            titled = self.waiting().filter(url__gt=after).annotate(title=F("url__title"))
            pages = list(titled.order_by("url")[:PAGES_AT_ONCE])
            if pages:
                with noting_problems(self._model):
                    self._embed({page: texts_of(content.decode(page.title, page.content)) for page in pages})
                self._shared_signs.follow()
                yield len(pages)
            elif after < 0:
                return
            after = pages[-1].url_id if pages else -1

    def remove_unused(self) -> None:
        """Those of removed pages, of old texts and of earlier models, which searches go by until `embed` is done."""
        with transaction.atomic():
            list(EmbeddingModel.objects.select_for_update().order_by("id"))  # no embedder adds vectors meanwhile
            if self._model == (chosen := chosen_models())[-1]:
                EmbeddingModel.objects.exclude(name__in=[model.name for model in chosen]).delete()
            generations = list(EmbeddingModel.objects.values_list("generation", flat=True))
            bulk.delete(EmbeddedPage.objects.exclude(generation__in=generations))
            own = EmbeddedPage.objects.filter(generation=self._generation)
            bulk.delete(own.exclude(url_id__in=served_pages(self._model).values("url")))
            passages = b"".join(EmbeddedPage.objects.values_list("passages", flat=True).iterator())
            used = np.unique(np.frombuffer(passages, storage.PASSAGE)["key"])
            if Vector.objects.count() > (1 + UNUSED_SHARE_KEPT) * len(used) + UNUSED_ALWAYS_KEPT:
                keys = np.fromiter(Vector.objects.values_list("id", flat=True).iterator(), np.int64)
                for batch in bulk.batches(np.setdiff1d(keys, used).tolist(), 10_000):
                    bulk.delete(Vector.objects.filter(id__among=batch))
        self._shared_signs.follow(thoroughly=True)
        remove_tables_except(generations)

    def _check_model(self) -> None:
        """A folder or a server may hold another model than it did. Its vectors are then a new generation."""
        with noting_problems(self._model):
            calibration = Calibration.of(self._encoder)
        with transaction.atomic():
            row = EmbeddingModel.objects.select_for_update().get(id=stable_id(self._model.name))
            if not row.probe or not Calibration(row.probe).is_like(calibration):
                row.probe, row.generation = calibration.probe, new_stamp()
            row.problem = ""
            row.save()
        self._calibration, self._generation = Calibration(row.probe), row.generation
        self._shared_signs = PgvectorIndex(row.generation, self._calibration.size)

    def _embed(self, texts: dict[Page, list[PageText]]) -> None:
        by_key = {self._key_of(each): each.text for own in texts.values() for each in own}
        values = storage.stored_values(by_key)
        if new := [key for key in by_key if key not in values]:
            vectors = self._encoder.encode_passages([by_key[key] for key in new])
            if vectors.shape[1] != self._calibration.size:
                raise NoModelError(f"{self._model.name} has become another model while it was in use")
            values |= {key: storage.packed(vector) for key, vector in zip(new, vectors, strict=True) if vector.any()}
        embedded = [self._row_of(page, own, values) for page, own in texts.items()]
        with self._writing():
            bulk.insert_missing(Vector, ("id", "values"), values.items())
            old = EmbeddedPage.objects.filter(generation=self._generation, url_id__among=[p.url_id for p in texts])
            bulk.delete(old)
            bulk.insert(EmbeddedPage, ("generation", "url_id", "stored_at", "passages", "signs"), embedded)

    def _row_of(
        self, page: Page, texts: list[PageText], values: dict[int, bytes | memoryview]
    ) -> tuple[int, int, datetime, bytes, bytes]:
        """A page whose texts were all refused gets a row too, so that it waits no longer. Searches pass over a row
        whose passages have no vectors."""
        passages = np.array([(self._key_of(each), each.start, each.end) for each in texts], storage.PASSAGE)
        taken, signs = passages[[key in values for key in passages["key"].tolist()]], b""
        if refused := len(passages) - len(taken):
            logger.warning("The model refuses %d of the %d passages of %s.", refused, len(passages), page.url.address)
        if len(taken):
            passages = taken
            signs = self._calibration.signs(storage.unpacked([values[key] for key in taken["key"].tolist()]))
        return self._generation, page.url_id, page.stored_at, passages.tobytes(), signs

    def _key_of(self, text: PageText) -> int:
        return stable_id(f"{self._generation} {text.text}")

    @contextmanager
    def _writing(self) -> Iterator[None]:
        """The update locks the model's row, so that the ids of EmbeddedPage rise in the order of their commits."""
        with transaction.atomic():
            own = EmbeddingModel.objects.filter(id=stable_id(self._model.name), generation=self._generation)
            if not own.update(stamp=new_stamp(), problem=""):
                raise NoModelError(f"the vectors of {self._model.name} were replaced while it was in use")
            yield


def embedders() -> Iterator[Embedder]:
    """One after the other. The English model is not fetched for pages that are all in other languages."""
    models = chosen_models()
    return (Embedder(model) for model in models if model == models[-1] or served_pages(model).exists())
