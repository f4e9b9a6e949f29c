"""The fields as tantivy has them, and its faults."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import tantivy

from searchsite.search.backends.interface import PASSAGE, IndexFaultError
from searchsite.search.fields import GAP, TEXT_FIELDS, keywords, numbers

MEMBER = "member"  # see `collapsing`
PASSAGES = "passages"  # their index, in a folder inside that of the pages
ACCESS = ("site_key", "required", "readers")  # a passage has its page's, so that one filter fits both indexes
TOKENIZER = "whitespace"  # ours takes the name of tantivy's own, since an aggregation knows no others


@cache
def schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    for name, is_searched in numbers().items():
        builder.add_integer_field(name, indexed=is_searched, fast=True)
    for name, detail in TEXT_FIELDS.items():
        builder.add_text_field(name, tokenizer_name=TOKENIZER, index_option=detail)
    for name, is_counted in (keywords() | {MEMBER: False}).items():
        builder.add_text_field(name, tokenizer_name="raw", index_option="basic", fast=is_counted)
    return builder.build()


@cache
def passage_schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    for name in ("id", "start", "end"):
        builder.add_integer_field(name, indexed=name == "id", fast=True)
    builder.add_text_field(PASSAGE, tokenizer_name=TOKENIZER, index_option="freq")
    for name in ACCESS:
        builder.add_text_field(name, tokenizer_name="raw", index_option="basic")
    return builder.build()


def open_index(folder: Path) -> tantivy.Index:
    index = tantivy.Index.open(str(folder))
    index.config_reader(reload_policy="manual")
    if folder.name != PASSAGES:  # which have no gaps
        spaced = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.whitespace())
        index.register_tokenizer(TOKENIZER, spaced.filter(tantivy.Filter.custom_stopword([GAP])).build())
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
