"""The fields as tantivy has them, and its faults."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import tantivy

from searchsite.search.backends.fields import FACETS, GAP, KEYS, LABELS, NUMBERS, TEXT_FIELDS
from searchsite.search.backends.interface import IndexFaultError

MEMBER = "member"  # see `collapsing`
PASSAGES = "passages"  # their index, in a folder inside that of the pages


@cache
def schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    for name in KEYS:
        builder.add_integer_field(name, indexed=True, fast=True)
    for name, detail in TEXT_FIELDS.items():
        builder.add_text_field(name, tokenizer_name="spaced", index_option=detail)
    for name in (*LABELS, *FACETS, MEMBER):
        builder.add_text_field(name, tokenizer_name="raw", index_option="basic", fast=name in FACETS)
    for name in NUMBERS:
        builder.add_integer_field(name, fast=True)
    return builder.build()


@cache
def passage_schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    for name in ("id", "group", "start", "end"):
        builder.add_integer_field(name, indexed=name == "id", fast=True)
    builder.add_text_field("text", tokenizer_name="spaced", index_option="freq")
    return builder.build()


def open_index(folder: Path | None, *, create: bool = False) -> tantivy.Index:
    """With no folder, an empty index in memory."""
    return _opened(folder, schema(), create)


def open_passages(folder: Path | None, *, create: bool = False) -> tantivy.Index:
    """`folder` is that of the pages."""
    if folder and create:
        (folder / PASSAGES).mkdir()
    return _opened(folder and folder / PASSAGES, passage_schema(), create)


def _opened(folder: Path | None, fields: tantivy.Schema, create: bool) -> tantivy.Index:
    if folder is None or create:
        index = tantivy.Index(fields, str(folder) if folder else None)
    else:
        index = tantivy.Index.open(str(folder))
    index.config_reader(reload_policy="manual")
    spaced = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.whitespace()).filter(tantivy.Filter.custom_stopword([GAP]))
    index.register_tokenizer("spaced", spaced.build())
    return index


def is_index_fault(error: BaseException) -> bool:
    """tantivy reports a damaged file as a ValueError, or by a Rust panic, which is no Exception."""
    return isinstance(error, ValueError | OSError) or type(error).__name__ == "PanicException"


@contextmanager
def reporting_faults() -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        if not is_index_fault(error):
            raise
        raise IndexFaultError(f"the index failed: {error}") from error
