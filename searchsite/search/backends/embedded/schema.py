"""The index's fields. Text arrives already cut into terms by `text.tokens`, with spaces between."""

from functools import cache
from pathlib import Path

import tantivy

from searchsite.text.languages import DEFAULT

VERSION = 1  # raise it when the fields or the terms in them change: every index then rebuilds itself
GAP = "|"  # takes a position but is not indexed, so that no phrase runs from one block into the next

STEMMED = ("text", "title", "headings", "link_text")
TEXT_FIELDS = {
    "text": "freq",
    "title": "position",
    "headings": "freq",
    "link_text": "freq",
    "exact": "position",  # the title and the main text, folded but not stemmed
    "aside": "position",  # the same for menus, footers, keywords, and what only a page's copies say
    "identifier": "freq",
    # Names, each as one term: see `names`.
    "definition": "freq",
    "link_name": "freq",
    "whole_title": "freq",
    "tally": "basic",  # "otter:3": tantivy does not tell how often a term stands in a page, so the terms do
}
MEASURED = tuple(name for name in TEXT_FIELDS if name != "tally")
LABELS = ("address", "domain")
FACETS = ("site", "lang", "kind")
NUMBERS = ("host", "length", "children", "inbound", "depth", *(f"{field}_length" for field in MEASURED))


@cache
def schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    for name in ("id", "published"):
        builder.add_integer_field(name, indexed=True, fast=True)
    for name, detail in TEXT_FIELDS.items():
        builder.add_text_field(name, tokenizer_name="spaced", index_option=detail)
    for name in (*LABELS, *FACETS):
        builder.add_text_field(name, tokenizer_name="raw", index_option="basic", fast=name in FACETS)
    for name in NUMBERS:
        builder.add_integer_field(name, fast=True)
    return builder.build()


def open_index(folder: Path | None, *, create: bool = False) -> tantivy.Index:
    """With no folder, an empty index in memory."""
    if folder is None or create:
        index = tantivy.Index(schema(), str(folder) if folder else None)
    else:
        index = tantivy.Index.open(str(folder))
    index.config_reader(reload_policy="manual")
    spaced = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.whitespace()).filter(tantivy.Filter.custom_stopword([GAP]))
    index.register_tokenizer("spaced", spaced.build())
    return index


def in_language(stems: str, language: str) -> str:
    """Stems are marked with their language, so that a German stem never meets an English word that looks like it."""
    if language == DEFAULT or not stems:
        return stems
    return " ".join(f"{language}:{stem}" for stem in stems.split())


def is_index_fault(error: BaseException) -> bool:
    """tantivy reports a damaged file as a ValueError, or by a Rust panic, which is no Exception."""
    return isinstance(error, ValueError | OSError) or type(error).__name__ == "PanicException"
