"""Scripts that put no spaces between words. They are counted by characters, and searched in one of two ways.

Thai, Lao, Khmer and Burmese spell a word with many letters, so ICU's dictionaries cut them into words. In the others
a character is a syllable or more, and each two in a row make a term.
"""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby, pairwise

from searchsite.text.analysis.folding import fold

HAN = "\u3005\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
HIRAGANA, KATAKANA, HANGUL = "\u3041-\u3096", "\u30a1-\u30fa\u30fc\uff66-\uff9d", "\uac00-\ud7a3"
BY_DICTIONARY = (  # without their digits and full stops
    "\u0e00-\u0e4f\u0e80-\u0ecf\u0edc-\u0eff"  # Thai, Lao
    "\u1000-\u103f\u104c-\u108f\u109a-\u109f\u1780-\u17d3\u17d7\u17dc\u17dd"  # Burmese, Khmer
)
RARER = (  # Tai Le, New Tai Lue, Buginese, Tai Tham, Balinese, Bopomofo, Yi, Javanese, Tai Viet
    "\u1950-\u19c9\u1a00-\u1a1b\u1a20-\u1a7f\u1b00-\u1b4c\u3105-\u312f\ua000-\ua48c\ua980-\ua9c0\uaa80-\uaadd"
)
UNSPACED = HAN + HIRAGANA + KATAKANA + HANGUL + BY_DICTIONARY + RARER  # each character is counted as a word
TIBETAN = "\u0f40-\u0f6c"  # its dots part syllables, not words; each syllable is counted
IS_UNSPACED = re.compile(f"[{UNSPACED}{TIBETAN}]")
IS_BY_DICTIONARY = re.compile(f"[{BY_DICTIONARY}]")
WORD_LENGTHS = (  # in characters: a little over the mean, so that a long word is still one
    (re.compile(f"[{HAN}]"), 2),
    (re.compile(f"[{HIRAGANA}]|\u0f0b"), 3),
    (re.compile(f"[{KATAKANA}{BY_DICTIONARY}{RARER}]"), 6),
)


def is_unspaced(word: str) -> bool:
    return bool(IS_UNSPACED.match(word))


def is_paired(word: str) -> bool:
    return is_unspaced(word) and not IS_BY_DICTIONARY.match(word)


def typed_words(text: str) -> int:
    """About how many words a person would count: the runs between spaces, or by length where a script has none."""
    return sum(
        max(1, int(sum(len(script.findall(chunk)) / length for script, length in WORD_LENGTHS)))
        for chunk in text.split()
    )


def segments_of(run: str) -> list[str]:
    """A run of characters, cut into words by dictionary."""
    from icu4py.breakers import WordBreaker  # only these scripts need it

    # NFKC splits the vowel AM in two, and the dictionaries have it whole.
    return list(WordBreaker(run.replace("\u0e4d\u0e32", "\u0e33").replace("\u0ecd\u0eb2", "\u0eb3"), "und"))


def regrouped(words: Iterable[str]) -> list[str]:
    """Counted words as they are searched: letters joined into dictionary words, and paired characters folded."""
    searched: list[str] = []
    for (unspaced, paired), group in groupby(words, lambda word: (is_unspaced(word), is_paired(word))):
        run = list(group)
        if paired:
            searched += fold(" ".join(run)).split()
        else:
            searched += segments_of("".join(run)) if unspaced else run
    return searched


def pairs_in(words: Sequence[str]) -> list[str]:
    return [one + other for one, other in pairwise(words) if is_paired(one) and is_paired(other)]
