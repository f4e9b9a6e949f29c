"""Entries into a folder of the embedded index."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path

import tantivy

from searchsite.process import memory
from searchsite.search.backends.embedded.collapsing import member_terms
from searchsite.search.backends.embedded.schema import MEMBER, PASSAGES, open_index, passage_schema, schema
from searchsite.search.fields import Entry, keywords_of, numbers_of

WRITER_MEMORY, PASSAGE_MEMORY = 64_000_000, 24_000_000
WORDS_A_SEGMENT = 1_800_000  # somewhat fewer than fill that memory


def replace(folder: Path, removed: Collection[int], entries: Iterable[Entry]) -> None:
    with (
        _writer(open_index(folder), WRITER_MEMORY) as pages,
        _writer(open_index(folder / PASSAGES), PASSAGE_MEMORY) as passages,
    ):
        for url_id in removed:
            pages.delete_documents_by_term("id", url_id)
            passages.delete_documents_by_term("id", url_id)
        for entry in entries:
            for start, end, stems in entry.passages:
                passage = {"id": entry.id, "start": start, "end": end, "text": stems}
                passages.add_document(tantivy.Document.from_dict(passage, passage_schema()))
            fields = {**entry.texts._asdict(), **keywords_of(entry), **numbers_of(entry), MEMBER: member_terms(entry)}
            pages.add_document(tantivy.Document.from_dict(fields, schema()))


def fill(folder: Path, entries: Iterable[Entry]) -> None:
    """With a new writer for each segment, so that no merge needs its memory while a segment is being filled."""
    (folder / PASSAGES).mkdir()
    tantivy.Index(schema(), str(folder))
    tantivy.Index(passage_schema(), str(folder / PASSAGES))
    rest = iter(entries)
    for first in rest:
        replace(folder, (), _one_segment(chain([first], rest)))


def _one_segment(entries: Iterator[Entry]) -> Iterator[Entry]:
    words = 0
    while words < WORDS_A_SEGMENT and (entry := next(entries, None)):
        words += entry.length
        yield entry


@contextmanager
def _writer(index: tantivy.Index, memory_budget: int) -> Iterator[tantivy.IndexWriter]:
    writer = index.writer(memory_budget, 1)
    try:
        yield writer
        writer.commit()
        memory.give_back()
    finally:
        with suppress(ValueError):  # a failed merge leaves the commit whole
            writer.wait_merging_threads()
        memory.give_back()
