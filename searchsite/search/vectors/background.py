"""Embedding beside a worker, in a process of its own, so that it can have a low priority."""

import logging
import os
import threading
import time
from contextlib import suppress

from django.db import close_old_connections, connection

from searchsite.corpus.writing import changes
from searchsite.search.vectors.encoders import Model, NoModelError, chosen_models
from searchsite.search.vectors.progress import model_rows, served_pages
from searchsite.startup import as_fault

logger = logging.getLogger(__name__)

NICENESS = 10  # no lower a priority: for moments it holds SQLite's write lock
SECONDS_BETWEEN_ROUNDS, SECONDS_BETWEEN_CLEANUPS = 1, 3600
FIRST_WAIT, LONGEST_WAIT = 2, 600  # seconds, after a failure
REST_FOR_EACH_SECOND_OF_LOOKING = 20  # on a large index, finding the pages that wait takes a while


def keep_embedding() -> None:
    """Never returns. Each model has a thread, so that one that is behind, or cannot be had, holds up no other."""
    os.nice(NICENESS)
    *others, last = chosen_models()
    for model in others:
        threading.Thread(target=_keep_following, args=(model,), daemon=True).start()
    _keep_following(last)


def _keep_following(model: Model) -> None:
    """A fault is logged once, and tried again less and less often."""
    complaint, wait = "", FIRST_WAIT
    while True:
        started = time.monotonic()
        try:
            _follow(model)
        except Exception as error:
            fault = as_fault(error)
            if complaint != (complaint := str(fault or repr(error))):
                prefix = "Vectors cannot be made: " if isinstance(error, NoModelError) else ""
                logger.warning("%s%s", prefix, complaint, exc_info=fault is None)
            with suppress(Exception):
                connection.close()
        wait = FIRST_WAIT if time.monotonic() - started > LONGEST_WAIT else min(2 * wait, LONGEST_WAIT)
        time.sleep(wait)


def _follow(model: Model) -> None:
    while not served_pages(model).exists():  # until then, the model is not needed
        close_old_connections()
        time.sleep(SECONDS_BETWEEN_ROUNDS)
    from searchsite.search.vectors.embedding import Embedder

    embedder, seen, cleaned_at = Embedder(model), None, -float("inf")
    while True:
        started, row = time.monotonic(), model_rows().get(model.name)
        state, pages = (changes.head(), row and row.generation), 0
        if state != seen:
            pages, seen = sum(embedder.embed()), state
        rest = 0 if pages else REST_FOR_EACH_SECOND_OF_LOOKING * (time.monotonic() - started)
        if time.monotonic() - cleaned_at > SECONDS_BETWEEN_CLEANUPS:
            embedder.remove_unused()
            cleaned_at = time.monotonic()
        close_old_connections()
        time.sleep(SECONDS_BETWEEN_ROUNDS + min(rest, 60))
