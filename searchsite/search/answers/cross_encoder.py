"""The model that reads a question and an excerpt together. A search uses it only once it is fetched and built."""

import logging
import threading
import time
from typing import TYPE_CHECKING

from cachetools import TTLCache, cached
from django.db import DatabaseError, connection

from searchsite.config import config
from searchsite.corpus.models import Page
from searchsite.errors import OrbweaveError
from searchsite.search.vectors.encoders import NoModelError

if TYPE_CHECKING:
    from searchsite.search.vectors.inference.transformer import Transformer

logger = logging.getLogger(__name__)

DEFAULT_MODEL, SETTING = "cross-encoder/ms-marco-MiniLM-L6-v2", "ORBWEAVE_CROSS_ENCODER"
SECONDS_BETWEEN_LOOKS, SECONDS_BETWEEN_FETCHES = 5, 600

_loaded: dict[object, "Transformer"] = {}


def model_name() -> str:
    """Empty for none. Whoever names a sentence model, or none, gets no other download unasked."""
    name = config().cross_encoder or ("" if config().embeddings else DEFAULT_MODEL)
    return "" if "off" in (name.lower(), config().embeddings.lower()) else name


def ready_model() -> "Transformer | None":
    name = model_name()
    return _loaded.get((config().home, name)) or _look_for((config().home, name), name) if name else None


@cached(TTLCache(1, SECONDS_BETWEEN_LOOKS), condition=threading.Condition())
def _look_for(key: object, name: str) -> "Transformer | None":
    try:
        model = _load(name, may_wait=False)
    except NoModelError:  # `prepare` says why
        return None
    _loaded.clear()
    return _loaded.setdefault(key, model)


def prepare() -> bool:
    """Fetches and builds the model. False while there is no English page for it to read."""
    if not (name := model_name()) or not Page.objects.filter(lang="en").exists():
        return not name
    try:
        _load(name, may_wait=True)
    except NoModelError as error:
        raise NoModelError(f"Answers are chosen without the cross-encoder: {error}.") from None
    return True


def keep_preparing() -> None:
    """Returns once it is done. A failure is logged once."""
    complaint = ""
    while True:
        wait = SECONDS_BETWEEN_LOOKS
        try:
            if prepare():
                return
        except (OrbweaveError, OSError, DatabaseError) as error:
            wait = SECONDS_BETWEEN_FETCHES if isinstance(error, NoModelError) else wait
            if complaint != (complaint := str(error)):
                logger.warning("%s", complaint)
        finally:
            connection.close()
        time.sleep(wait)


def _load(name: str, *, may_wait: bool) -> "Transformer":
    from searchsite.search.vectors.inference.model_files import folder_of

    folder = folder_of(name, fetch=may_wait, setting=SETTING)
    from searchsite.search.vectors.inference.transformer import Transformer, naming_failures  # slow to import

    model = Transformer(folder, may_build=may_wait)
    with naming_failures(folder):
        [_] = model.logits("a first try", "of a model with one label")
    return model
