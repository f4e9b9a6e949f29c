"""Languages: their codes, stop words and stems, and which one a text is in."""

import re
import threading
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache
from math import fsum, sqrt
from typing import Final

import Stemmer

from searchsite.text.analysis.tokens import MAX_WORD_LENGTH, Memo, fold, pieces_of, words_of
from searchsite.text.documents import Document

# One list of stop words serves every page, so words that mean something in English text are left out of it.
FUNCTION_WORDS: Final = {
    "en": "a about an and any are as at be been but by can could did do does for from had has have he her his how i if"
    " in into is it its me my no not of on or our s she should so such t than that the their them then there these"
    " they this those to us was we were what when where which who why will with would you your",
    "de": "der das und ist nicht ein eine einen mit von zu auf für sich auch dem im wird sind aus bei oder wir sie",
    "fr": "le les des et est une du dans qui que pas sur au avec ce il sont nous vous aux elle la de un en l",
    "es": "el los las y es una del que por para como su al se más pero lo la de un en",
    "it": "il gli della che di è una con non del sono nel alla anche più le la un degli",
    "pt": "uma não com da em que para são dos mais ao na um é de se pelo também",
    "nl": "het een en van niet dat zijn voor ook naar aan er de bij worden wordt maar",
    "sv": "och att det som är på för inte av ett jag har från också en",
    "da": "og det som er på af ikke til har jeg fra også hvad være en efter",
    "no": "og det som er på av ikke til har jeg fra også hva være en etter å",
    "fi": "ja ei että oli hän ovat mutta kun myös tai joka kanssa sekä",
    "tr": "ve bir bu için ile çok daha gibi olarak değil ama olan",
    "pl": "się nie jest że na w z oraz przez dla jak od są",
    "ru": "и в не на что с по это как для из но мы он она",
    "vi": "và của là có không được trong với các những một này đã để khi nào gì",
    "th": "ที่ และ ของ ใน เป็น ได้ การ มี ว่า ไม่ จะ ให้ กับ คือ อะไร ใด",
}
ALSO_ENGLISH: Final = "com con del des dos du em er est jest l mit na non para par se su van w y z"
STOP_WORDS: Final = frozenset(" ".join(FUNCTION_WORDS.values()).split()) - frozenset(ALSO_ENGLISH.split())
TAG: Final = re.compile(r"([a-z]{2,3})(?:[-_,;]|$)")
DEFAULT: Final = "en"
TONE: Final = re.compile("[\u0300\u0301\u0303\u0309\u0323]")
# British spellings get the stems of American ones. A false match, such as "contour", only makes an odd stem.
BRITISH: Final = re.compile(
    r"our(?<=\w{6})(?=(?:s|ed|ing|ful|al|abl[ey]|ites?|hoods?)?$)"
    r"|is(?<=\w{2}(?:al|an|ar|at|en|er|et|gn|ic|il|im|it|om|on|or)is)(?=(?:e[sdr]?|ers|ing|able|ations?)$)"
    r"|ys(?<=alys)(?=(?:e[dr]?|ers|ing)$)"
    r"|(?:re(?<=(?:ent|met|lit|eat|fib)re)|ce(?<=(?:lic|def|off)ence)|ue(?<=alogue))(?=s?$)"
    r"|ll(?<=(?:ance|labe|mode|rave|igna)ll)(?=ed$|ing$)"
)
AMERICAN: Final = {"our": "or", "is": "iz", "ys": "yz", "re": "er", "ce": "se", "ue": "", "ll": "l"}
SCRIPTS: Final = {  # kana before Han: Japanese has both
    "ja": "\u3041-\u30ff", "ko": "\uac00-\ud7a3", "zh": "\u4e00-\u9fff", "uk": "іїєґ", "ru": "а-я",
    "el": "α-ω", "ar": "\u0621-\u064a", "he": "\u05d0-\u05ea", "hi": "\u0900-\u097f", "th": "\u0e00-\u0e7f",
}  # fmt: skip
TELLING: Final = {code: frozenset(words.split()) for code, words in FUNCTION_WORDS.items()}
ANY_TELLING: Final = frozenset[str]().union(*TELLING.values())
BEYOND_LATIN: Final = re.compile("[^\0-\u024f]+")


def declared_language(tag: str) -> str:
    """ "de" for "de-CH"; empty for what is no language."""
    match = TAG.match(tag.strip().lower())
    language = match[1] if match else ""
    return {"nb": "no", "nn": "no", "und": "", "mul": "", "zxx": ""}.get(language, language)


@lru_cache(maxsize=32)
def stems_in(language: str) -> Memo[str]:
    """Maps a word to its folded stem, or to the stems of its pieces with spaces between."""
    stem = _stemmer(language)

    def stems(word: str) -> str:
        is_one_piece = "_" not in word and len(word) <= MAX_WORD_LENGTH
        return stem(word) if is_one_piece else " ".join(map(stem, pieces_of(word)))

    return Memo(stems)


def _stemmer(language: str) -> Callable[[str], str]:
    if language == "vi":
        return _with_tone_last
    try:
        stemmer = Stemmer.Stemmer(language, 0)
    except KeyError:
        return fold
    one_at_a_time = threading.Lock()  # a stemmer keeps its state between calls

    def stem(word: str) -> str:
        if language == "en" and BRITISH.search(word):
            word = BRITISH.sub(lambda match: AMERICAN[match[0]], word)
        with one_at_a_time:
            return fold(stemmer.stemWord(word) or word)

    return stem


def _with_tone_last(word: str) -> str:
    """Vietnamese accents tell words apart, so they stay. But hòa and hoà are one word."""
    letters = unicodedata.normalize("NFD", word)
    return unicodedata.normalize("NFC", TONE.sub("", letters) + "".join(TONE.findall(letters)))


def language_of(document: Document, declared: str) -> str:
    return declared_language(declared) or detect_language(words_of(f"{document.title} {document.main_text()[:2000]}"))


def detect_language(words: Sequence[str]) -> str:
    """py3langid knows more, but costs each process a second and 100 MB; pycld2 has no wheel for Linux on ARM."""
    sample = words[:400]
    letters = "".join(sample)
    if foreign := BEYOND_LATIN.findall(letters):
        for language, script in SCRIPTS.items():
            share = 0.02 if language in ("ja", "uk") else 0.2
            if len(re.findall(f"[{script}]", "".join(foreign))) > share * len(letters):
                return language
    counts = Counter(filter(ANY_TELLING.__contains__, sample))
    # Repeats count less, since a repeated word may be a variable's name.
    scores = {
        code: fsum([sqrt(counts[word]) for word in known.intersection(counts)]) for code, known in TELLING.items()
    }
    best = max(scores, key=scores.__getitem__)
    return best if scores[best] >= 2 else DEFAULT
