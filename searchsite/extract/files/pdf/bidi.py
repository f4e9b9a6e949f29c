"""Arabic and Hebrew: a PDF has their letters as they stand on the page, from left to right."""

import re
import unicodedata
from functools import cache

RIGHT_TO_LEFT = re.compile(
    "[\u05d0-\u05f4\u0620-\u064a\u066e-\u06d5\u06fa-\u07b1\u08a0-\u08c9\ufb1d-\ufdfb\ufe70-\ufefc]"
)
# In these, a letter stands for a character's class: Left to right, Right to left, Number, its Separator, its unit (T).
CLASSES = {"L": "L", "R": "R", "AL": "R", "EN": "N", "AN": "N", "CS": "S", "ES": "S", "ET": "T"}
NUMBER = "T*N+(?:SN+)*T*"
LEFT_RUN = re.compile(f"(?:{NUMBER})?L(?:[^R]*L)?(?:[ S]?{NUMBER})?|{NUMBER}")
RIGHT_RUN = re.compile("R(?:[^L]*R)?")
MARKS = "\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u064b-\u065f\u0670"  # accents and vowels
CLUSTER = re.compile(f"(?s).[{MARKS}]*")
BRACKET = re.compile(r"(?<!\S)([])}»])(?=\w)|(?<=\S)([\[({«])(?!\w)")
MIRRORED = str.maketrans("()[]{}«»", ")(][}{»«")


def is_right_to_left(text: str) -> bool:
    return not text.isascii() and 2 * len(RIGHT_TO_LEFT.findall(text)) > sum(map(str.isalpha, text))


def reordered(text: str, *, on_a_right_to_left_page: bool = False) -> str:
    """From the order on the page to that of reading, or back. Numbers and Latin words run left to right in both."""
    if text.isascii() or not RIGHT_TO_LEFT.search(text):
        return text
    clusters = CLUSTER.findall(text)
    classes = "".join(CLASSES.get(unicodedata.bidirectional(each[0]), " ") for each in clusters)
    is_all = on_a_right_to_left_page or is_right_to_left(text)
    for start, end in [(0, len(classes))] if is_all else (run.span() for run in RIGHT_RUN.finditer(classes)):
        for run in LEFT_RUN.finditer(classes, start, end):
            clusters[run.start() : run.end()] = reversed(clusters[run.start() : run.end()])
        clusters[start:end] = reversed(clusters[start:end])
    # Some files name a bracket by its shape and some by its meaning, so its place must tell.
    return BRACKET.sub(lambda match: match[0].translate(MIRRORED), "".join(clusters))


def ligature_as_drawn(letters: list[str]) -> str:
    """The letters of one glyph, from left to right. pdfium gives them so, unless Unicode has the glyph itself."""
    text = "".join(letters)
    return "".join(reversed(letters)) if text in _ligatures() and text[::-1] not in _ligatures() else text


@cache
def _ligatures() -> frozenset[str]:
    return frozenset(unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB4F, 0xFEFD))
