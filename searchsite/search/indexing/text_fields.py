"""A page's text, as the terms of each field."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

from searchsite.search.backends.fields import GAP
from searchsite.search.indexing.labels import labels_of
from searchsite.search.indexing.names import defined_by, name_of, readings_of, without_joiners
from searchsite.search.indexing.terms import Terms, counted_terms_in, terms_in
from searchsite.text.documents import HEADINGS, NAMING, Document
from searchsite.text.tokens import MAX_WORD_LENGTH


def text_fields_of(document: Document, link_texts: Sequence[str]) -> dict[str, Any]:
    language = document.lang

    def cut(texts: Iterable[str]) -> Terms:
        return terms_in(texts, language)

    blocks = document.blocks
    naming = [block for block in blocks if block.kind in NAMING and block.main]
    visible = [block for block in blocks if block.kind != "alt"]
    counts: Counter[str] = Counter()
    title = counted_terms_in([document.title], language, counts)
    main = counted_terms_in([block.text for block in visible if block.main], language, counts)
    frame = counted_terms_in([block.text for block in visible if not block.main], language, counts)
    unseen = cut([document.description, *(block.text for block in blocks if block.kind == "alt" and block.main)])
    images = (block.text for block in blocks if block.kind == "alt" and not block.main)
    extra = cut([*document.keywords, *images])

    titles = {*readings_of(document.title), *readings_of(document.first_heading())}

    def names(labels: Iterable[str], is_title: bool = False) -> str:
        return " ".join(filter(None, (_name(label, language, is_title) for label in labels)))

    texts = {
        "text": f"{main.all_stems} {unseen.all_stems}".strip(),
        "title": title.all_stems,
        "headings": cut(block.text for block in naming).all_stems,
        "link_text": cut(link_texts).all_stems,
        "parts": " ".join(filter(None, (title.parts, title.parts, main.parts, unseen.parts))),  # a title counts twice
        "exact": f"{title.folded} {GAP} {main.folded} {GAP} {unseen.folded}",
        "aside": f"{frame.folded} {GAP} {extra.folded}",
        "identifier": f"{title.identifiers} {main.identifiers} {unseen.identifiers}",
        "definition": names(label for block in blocks if block.main for label in defined_by(block)),
        "link_name": names(link_texts),
        "whole_title": names({*titles, *map(without_joiners, titles)}, is_title=True),
    }
    return {
        **texts,
        **{f"{name}_length": _length(text) for name, text in texts.items()},
        "label": " ".join(labels_of(document.title, *(block.text for block in naming if block.kind in HEADINGS))),
        "tally": " ".join([f"{word}:{count}" for word, count in counts.items() if len(word) <= MAX_WORD_LENGTH]),
        "length": counts.total(),
    }


def _length(terms: str) -> int:
    """Their number, without cutting them apart. A space too many, where a part was empty, matters little."""
    return terms.count(" ") + 1 - terms.count(f" {GAP} ") if terms else 0


_name = lru_cache(maxsize=20_000)(name_of)
