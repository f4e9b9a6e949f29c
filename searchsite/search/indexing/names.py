"""Names: whole titles, headings, defined terms and link texts, each as one term that a whole query can equal."""

import re
from collections.abc import Iterable, Iterator
from typing import Final

from searchsite.search.fields import in_language
from searchsite.text.analysis.languages import STOP_WORDS, stems_in
from searchsite.text.analysis.tokens import ASCII_WORD, VERSION_MARK, WORD, fold, lower, tails_of
from searchsite.text.analysis.unspaced import regrouped
from searchsite.text.documents import NAMING, Block

MAX_NAME_WORDS: Final = 12
NUMBERING: Final = re.compile(r"^(?:\w+ )?(?:[A-Z]|\d+)(?:\.\d+)*\.\s+|^\d+(?:\.\d+)+\s+")
SIGNATURE: Final = re.compile(r"([\w.]{2,80}) ?\(")
BETWEEN_LETTERS: Final = re.compile(r"(?<=[^\W\d])[-.](?=\w)")
SEPARATOR: Final = re.compile(r"\s+[|—–·»:-]+\s+|:\s+")


def name_of(text: str, language: str, is_title: bool = False) -> str:
    """Neither the order of the words, nor their endings, nor the stop words between them matter.

    Those of a title do, since it decides so much: CREATE TABLE AS is not CREATE TABLE.
    """
    text = VERSION_MARK.sub("", lower(text))
    words = ASCII_WORD.findall(text) if text.isascii() else regrouped(WORD.findall(text))
    if len(words) > MAX_NAME_WORDS:
        return ""
    kept = [word for word in words if is_title or word not in STOP_WORDS] or words
    stems = set(fold(" ".join(map(stems_in(language).__getitem__, kept))).split())
    return in_language("+".join(sorted(stems)), language)


def without_joiners(text: str) -> str:
    """Nodejs for Node.js."""
    return BETWEEN_LETTERS.sub("", text)


def readings_of(label: str) -> Iterator[str]:
    """What a title or a heading may be called: without its number, its arguments, or its site's name."""
    has_spaces = " " in label  # most labels in a reference have none, and then neither pattern can match
    label = NUMBERING.sub("", label) if has_spaces else label
    yield label
    if has_spaces and len(parts := SEPARATOR.split(label)) > 1:
        yield from parts[:-1] if len(parts) > 2 else parts
    if head := label.partition("(")[0].strip() if "(" in label else "":
        yield head
        if " " in head or "." in head:
            yield from tails_of(head.split()[-1])


def defined_in(blocks: Iterable[Block]) -> Iterator[str]:
    """What they give definitions of: by a heading, a term or a table's one-word cell, or by a signature."""
    for kind, text, anchor, _ in blocks:
        if kind in NAMING:
            yield from {*readings_of(text), *tails_of(anchor)} - {""}
        elif kind != "code" and "(" in text and (signature := SIGNATURE.match(text)):
            yield from tails_of(signature[1])
        elif kind == "cell" and len(text) < 40 and len(text.split()) == 1 and text[0].isalpha():
            yield text
