"""Keeps the index in step with the database."""

import logging
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import tantivy

from searchsite import memory
from searchsite.corpus import changes, rows
from searchsite.corpus.models import Url
from searchsite.corpus.states import State
from searchsite.errors import OrbweaveError
from searchsite.search.backends.embedded import storage
from searchsite.search.backends.embedded.schema import is_index_fault, open_index, schema
from searchsite.search.backends.embedded.storage import Pointer
from searchsite.search.indexing.entries import entries_of

logger = logging.getLogger(__name__)

WRITER_MEMORY = 64_000_000
WORDS_A_SEGMENT = 1_800_000  # somewhat fewer than fill that memory
PAGES_AT_ONCE = 100
# Replaced pages still count in tantivy's word statistics, so past this share a rebuild is better, and no dearer.
SHARE_WORTH_A_REBUILD = 0.5


def is_current() -> bool:
    pointer = storage.read_pointer()
    return pointer is not None and pointer.position == changes.head()


def catch_up(*, verify: bool = False) -> None:
    """Return once the index has every change that was committed before the call."""
    if not verify and is_current():
        return
    with storage.lock():
        pointer, head = storage.read_pointer(), changes.head()
        if pointer and verify and not storage.checksums_hold(pointer.folder):
            logger.warning("The index is damaged, and is being rebuilt.")
            pointer = None
        try:
            if pointer is None or not _followed(pointer, head):
                _rebuild(head)
        except BaseException as error:
            if not is_index_fault(error):
                raise
            raise OrbweaveError(f"cannot write the index in {storage.root()}: {error}") from error


def _followed(pointer: Pointer, head: changes.Position) -> bool:
    """Apply the changes since the pointer. False if the index must be rebuilt instead."""
    if pointer.position != head and not changes.continues_from(pointer.position):
        return False
    try:
        index = open_index(pointer.folder)
        size = index.searcher().num_docs
        if pointer.position != head:
            url_ids = list(changes.urls_between(pointer.position, head))
            if len(url_ids) > SHARE_WORTH_A_REBUILD * size:
                return False
            _replace(index, url_ids)
            storage.write_pointer(Pointer(pointer.folder, head))
    except BaseException as error:
        if not is_index_fault(error):
            raise
        logger.warning("The index is being rebuilt: %s", error)
        return False
    return True


def _rebuild(head: changes.Position) -> None:
    old = storage.read_pointer()
    storage.remove_all_but(old and old.folder)
    folder: Path = storage.new_folder()
    url_ids = list(Url.objects.filter(state=State.INDEXED).order_by("id").values_list("id", flat=True))
    _fill(open_index(folder, create=True), url_ids)
    storage.write_pointer(Pointer(folder, head))
    storage.remove_all_but(folder)


def _replace(index: tantivy.Index, url_ids: Iterable[int]) -> None:
    with _writer(index) as writer:
        for batch in rows.batches(url_ids, PAGES_AT_ONCE):
            for url_id in batch:
                writer.delete_documents_by_term("id", url_id)
            _add(writer, batch)


def _fill(index: tantivy.Index, url_ids: Iterable[int]) -> None:
    """With a new writer for each segment, so that no merge needs its memory while a segment is being filled."""
    batches = deque(rows.batches(url_ids, PAGES_AT_ONCE))
    while batches:
        with _writer(index) as writer:
            words = 0
            while batches and words < WORDS_A_SEGMENT:
                words += _add(writer, batches.popleft())


def _add(writer: tantivy.IndexWriter, url_ids: list[int]) -> int:
    """Returns the number of words."""
    words = 0
    for entry in entries_of(url_ids):
        writer.add_document(tantivy.Document.from_dict(entry, schema()))
        words += entry["length"]
    return words


@contextmanager
def _writer(index: tantivy.Index) -> Iterator[tantivy.IndexWriter]:
    writer = index.writer(WRITER_MEMORY, 1)
    try:
        yield writer
        writer.commit()
        memory.give_back()
    finally:
        with suppress(ValueError):  # a failed merge leaves the commit whole
            writer.wait_merging_threads()
        memory.give_back()
