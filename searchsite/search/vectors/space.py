"""The model and the vectors, as a searching process holds them."""

import logging
import threading
import time
from collections.abc import Collection
from pathlib import Path

from searchsite.config import config
from searchsite.search.models import EmbeddingModel
from searchsite.search.vectors.calibration import Calibration
from searchsite.search.vectors.encoders import Encoder, Model, NoModelError, chosen_models
from searchsite.search.vectors.pgvector_index import PgvectorIndex
from searchsite.search.vectors.sign_index import SignIndex
from searchsite.search.vectors.storage import Vectors

logger = logging.getLogger(__name__)

SECONDS_AFTER_A_FAILURE = 20


class Space:
    def __init__(self, row: EmbeddingModel, model: Model) -> None:
        self.generation, self.calibration = row.generation, Calibration(row.probe)
        self.stamp, self._model = row.stamp, model
        self._signs = SignIndex(row.generation, self.calibration.size)
        self._shared_signs = PgvectorIndex(row.generation, self.calibration.size)
        self._encoder: Encoder | None = None
        self._loading = threading.Lock()
        self._failed_at = -float("inf")

    def encode(self, *texts: str) -> Vectors | None:
        """None while the model is away, or is not the one that made the vectors."""
        if time.monotonic() - self._failed_at < SECONDS_AFTER_A_FAILURE:
            return None
        try:
            vectors = self._loaded().encode_queries(texts)
            if vectors.shape[1] != self.calibration.size:
                raise NoModelError("the model has changed, and its vectors are not made yet")
        except NoModelError as error:
            logger.warning("Searching without the vectors of %s: %s.", self._model.name, error)
            self._encoder, self._failed_at = None, time.monotonic()
            return None
        return vectors

    def spells_out(self, text: str) -> bool:
        return (encoder := self._encoder) is not None and encoder.spells_out(text)

    def has_model(self) -> bool:
        """Its files may be gone, or on another machine."""
        return bool(self._encoder) or self.encode("a first try") is not None

    def roughly_near(self, query: Vectors, limit: int, among: Collection[int] | None) -> list[int]:
        signs = self.calibration.signs(query[None])
        if self._shared_signs.exists():
            return self._shared_signs.nearest(signs, limit, among)
        self._signs.follow(self.stamp)
        return self._signs.nearest(signs, limit, among)

    def _loaded(self) -> Encoder:
        if encoder := self._encoder:
            return encoder
        with self._loading:
            if time.monotonic() - self._failed_at < SECONDS_AFTER_A_FAILURE:
                raise NoModelError("the model failed just now")
            if not (encoder := self._encoder):
                encoder = self._model.load()
                if not self.calibration.fits(encoder):
                    raise NoModelError("the model has changed, and its vectors are not made yet")
                self._encoder = encoder
        return encoder


_spaces: dict[tuple[Path, Model, int], Space] = {}
_choosing = threading.Lock()


def spaces_of(rows: list[EmbeddingModel]) -> list[Space]:
    """Those of any other rows are freed."""
    chosen = {model.name: model for model in chosen_models()}
    spaces = {}
    with _choosing:
        for row in rows:
            model = chosen.get(row.name) or Model(row.name)
            key = config().home, model, row.generation
            spaces[key] = _spaces.get(key) or Space(row, model)
            spaces[key].stamp = row.stamp
        _spaces.clear()
        _spaces.update(spaces)
    return list(spaces.values())
