"""The language of a text that does not declare one.

py3langid knows more languages, but costs each process a second and 100 MB; pycld2 has no wheel for Linux on ARM.
"""

import re
from collections import Counter
from collections.abc import Sequence
from math import fsum, sqrt

from searchsite.text.analysis.languages import DEFAULT, FUNCTION_WORDS, declared_language
from searchsite.text.analysis.tokens import words_of
from searchsite.text.documents import Document

SCRIPTS = {  # kana before Han: Japanese has both
    "ja": "\u3041-\u30ff", "ko": "\uac00-\ud7a3", "zh": "\u4e00-\u9fff", "uk": "іїєґ", "ru": "а-я",
    "el": "α-ω", "ar": "\u0621-\u064a", "he": "\u05d0-\u05ea", "hi": "\u0900-\u097f", "th": "\u0e00-\u0e7f",
}  # fmt: skip
TELLING = {code: frozenset(words.split()) for code, words in FUNCTION_WORDS.items()}
ANY_TELLING = frozenset[str]().union(*TELLING.values())
BEYOND_LATIN = re.compile("[^\0-\u024f]+")


def language_of(document: Document, declared: str) -> str:
    return declared_language(declared) or detect_language(words_of(f"{document.title} {document.main_text()[:2000]}"))


def detect_language(words: Sequence[str]) -> str:
    sample = words[:400]
    letters = "".join(sample)
    if foreign := BEYOND_LATIN.findall(letters):
        for language, script in SCRIPTS.items():
            share = 0.02 if language in ("ja", "uk") else 0.2
            if len(re.findall(f"[{script}]", "".join(foreign))) > share * len(letters):
                return language
    counts = Counter(filter(ANY_TELLING.__contains__, sample))
    # Repeats count less, since a repeated word may be a variable's name.
    scores = {code: fsum(sqrt(counts[word]) for word in known.intersection(counts)) for code, known in TELLING.items()}
    best = max(scores, key=scores.__getitem__)
    return best if scores[best] >= 2 else DEFAULT
