"""A page's text, as the terms of each field."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache, partial
from typing import Final

import orjson

from searchsite.search.fields import GAP, Passages, Texts
from searchsite.search.indexing.labels import labels_of
from searchsite.search.indexing.names import defined_in, name_of, readings_of, without_joiners
from searchsite.search.indexing.terms import CutText, word_counts
from searchsite.text.analysis.tokens import MAX_WORD_LENGTH, Memo
from searchsite.text.documents import HEADINGS, NAMING, Document
from searchsite.text.documents.passages import passages_of

NAMES_REMEMBERED: Final = 50_000
COMMA_TO_SPACE: Final = bytes.maketrans(b",", b" ")


def text_fields_of(document: Document, link_texts: Sequence[str]) -> tuple[Texts, Passages, int]:
    """And its length in words."""
    language = document.lang
    cut = partial(CutText, language=language)
    main_blocks = [block for block in document.blocks if block.main]
    frame_blocks = [block for block in document.blocks if not block.main]
    naming = [block for block in main_blocks if block.kind in NAMING]
    main_texts = [block.text for block in main_blocks if block.kind != "alt"]

    title, main = cut([document.title]), cut(main_texts)
    frame = cut([block.text for block in frame_blocks if block.kind != "alt"])
    unseen = cut([document.description, *[block.text for block in main_blocks if block.kind == "alt"]])
    extra = cut([*document.keywords, *[block.text for block in frame_blocks if block.kind == "alt"]])
    counts = word_counts(title, main, frame)
    titles = {*readings_of(document.title), *readings_of(document.first_heading())}

    texts = Texts(
        text=f"{main.all_stems()} {unseen.all_stems()}".strip(),
        title=title.all_stems(),
        headings=cut([block.text for block in naming]).all_stems(),
        link_text=cut(link_texts).all_stems(),
        parts=" ".join(filter(None, map(CutText.parts, (title, title, main, unseen)))),  # a title counts twice
        exact=f"{title.folded()} {GAP} {main.folded()} {GAP} {unseen.folded()}",
        aside=f"{frame.folded()} {GAP} {extra.folded()}",
        identifier=f"{title.identifiers()} {main.identifiers()} {unseen.identifiers()}",
        definition=_names(defined_in(main_blocks), language),
        link_name=_names(link_texts, language),
        whole_title=_names({*titles, *map(without_joiners, titles)}, language, is_title=True),
        label=" ".join(labels_of(document.title, *[block.text for block in naming if block.kind in HEADINGS])),
        tally=_tally(counts),
    )
    return texts, list(_passages(document, zip(main_texts, main.stems_by_block, strict=True))), counts.total()


def _tally(counts: dict[str, int]) -> str:
    """By way of JSON, which is quicker than formatting each. No word has a quote, a comma or a brace."""
    if max(map(len, counts), default=0) > MAX_WORD_LENGTH:
        counts = {word: count for word, count in counts.items() if len(word) <= MAX_WORD_LENGTH}
    return orjson.dumps(counts).translate(COMMA_TO_SPACE, b'{}"').decode()


def _passages(document: Document, stems_of_blocks: Iterable[tuple[str, str]]) -> Iterator[tuple[int, int, str]]:
    """Each is led by the title and its section's heading, which its own sentences seldom repeat."""
    stems = Memo(lambda text: CutText([text], document.lang).stems_by_block[0])
    stems.update(stems_of_blocks)
    title = stems[document.title]
    for start, end, _, section, texts in passages_of(document.blocks):
        yield start, end, " ".join([title, stems[section], *map(stems.__getitem__, texts)])


def _names(labels: Iterable[str], language: str, *, is_title: bool = False) -> str:
    return " ".join(filter(None, map(_names_in(language, is_title).__getitem__, labels)))


@lru_cache(maxsize=8)
def _names_in(language: str, is_title: bool) -> Memo[str]:
    return Memo(lambda label: name_of(label, language, is_title), NAMES_REMEMBERED)
