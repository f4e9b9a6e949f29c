"""Folding: one form for the ways of writing a letter that readers take for the same."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Final

BEYOND_ASCII: Final = re.compile("[^\0-\x7f]+")
# Accents, Hebrew and Arabic vowel signs, the tatweel, the nukta, and apostrophes that Unicode calls letters.
DROPPED: Final = re.compile(
    "[\u0300-\u036f\u0591-\u05bd\u05bf-\u05c7\u0610-\u061a\u064b-\u065f\u0670\u06d6-\u06ed\u0640"
    "\u093c\u09bc\u0a3c\u0abc\u0b3c\u02b9\u02bb\u02bc]"
)
SAME_LETTER: Final = {
    "ø": "o", "đ": "d", "ł": "l", "ı": "i", "æ": "ae", "œ": "oe", "ð": "d", "þ": "th", "ħ": "h", "ς": "σ", "ґ": "г",
    "ٱ": "ا", "ة": "ه", "ہ": "ه", "ە": "ه", "ھ": "ه", "ى": "ي", "ی": "ي", "ک": "ك",
    "\u0901": "\u0902",  # Hindi's two signs for a nasal vowel
    "\u2010": "-", "\u2011": "-", "\u2212": "-",  # typeset manuals have these in their flags
    "ヴ": "ぶ", "ヶ": "け", "ヵ": "か", "ァ": "あ", "ィ": "い", "ゥ": "う", "ェ": "え", "ォ": "お",
    "ぁ": "あ", "ぃ": "い", "ぅ": "う", "ぇ": "え", "ぉ": "お", "ゔ": "ぶ",
}  # fmt: skip
KATAKANA_TO_HIRAGANA: Final = ord("あ") - ord("ア")
# These two also read characters with spaces between, as the index has them.
V_SOUND: Final = re.compile("ヴ ?([ァィェォ])")
B_SOUND: Final = {"ァ": "バ", "ィ": "ビ", "ェ": "ベ", "ォ": "ボ"}
# サーバー is サーバ, but カー is not カ.
FINAL_LONG_VOWEL: Final = re.compile("((?:[ァ-ー] ?){2}[ァ-ヺ]) ?ー(?! ?[ァ-ヺ])")


def fold(text: str) -> str:
    """Lower-case text without accents, with one form of each letter and digit."""
    if text.isascii():
        return text
    if "ヴ" in text:
        text = V_SOUND.sub(lambda match: B_SOUND[match[1]], text)
    if "ー" in text:
        text = FINAL_LONG_VOWEL.sub(r"\1", text)
    return BEYOND_ASCII.sub(lambda match: "".join(map(_folded, match[0])), text)


@lru_cache(maxsize=20_000)
def _folded(character: str) -> str:
    if character in SAME_LETTER:
        return SAME_LETTER[character]
    category = unicodedata.category(character)
    if category == "Nd":
        return str(int(character))
    if "ァ" <= character <= "ヶ":
        return chr(ord(character) + KATAKANA_TO_HIRAGANA)
    if "\u3400" <= character <= "\u9fff":
        return _to_simplified()(character)
    if category[0] not in "LM":  # ≠ would lose its stroke
        return character
    bare = unicodedata.normalize("NFC", DROPPED.sub("", unicodedata.normalize("NFD", character)))
    return SAME_LETTER.get(bare, bare)


@cache
def _to_simplified() -> Callable[[str], str]:
    from opencc import OpenCC  # only Chinese characters need it

    convert: Callable[[str], str] = OpenCC("t2s").convert
    return convert
