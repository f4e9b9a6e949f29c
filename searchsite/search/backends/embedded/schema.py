"""The fields as tantivy has them, and its faults."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import tantivy

from searchsite.search.backends.interface import IndexFaultError
from searchsite.search.fields import GAP, TEXT_FIELDS, keywords, numbers

MEMBER = "member"  # see `collapsing`
PASSAGES = "passages"  # their index, in a folder inside that of the pages


@cache
def schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    for name, is_searched in numbers().items():
        builder.add_integer_field(name, indexed=is_searched, fast=True)
    for name, detail in TEXT_FIELDS.items():
        builder.add_text_field(name, tokenizer_name="spaced", index_option=detail)
    for name, is_counted in (keywords() | {MEMBER: False}).items():
        builder.add_text_field(name, tokenizer_name="raw", index_option="basic", fast=is_counted)
    return builder.build()


@cache
def passage_schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    for name in ("id", "start", "end"):
        builder.add_integer_field(name, indexed=name == "id", fast=True)
    builder.add_text_field("text", tokenizer_name="spaced", index_option="freq")
    return builder.build()


def open_index(folder: Path) -> tantivy.Index:
    index = tantivy.Index.open(str(folder))
    index.config_reader(reload_policy="manual")
    spaced = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.whitespace()).filter(tantivy.Filter.custom_stopword([GAP]))
    index.register_tokenizer("spaced", spaced.build())
    return index


@contextmanager
def reporting_faults() -> Iterator[None]:
    """tantivy reports a damaged file as a ValueError, or by a Rust panic, which is no Exception."""
    try:
        yield
    except BaseException as error:
        if not isinstance(error, ValueError | OSError) and type(error).__name__ != "PanicException":
            raise
        raise IndexFaultError(f"the index failed: {error}") from error
