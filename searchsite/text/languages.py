"""Language codes, stop words and stems."""

import re
import threading
from functools import lru_cache

import Stemmer

from searchsite.text.tokens import Memo, fold, pieces_of

# One list of stop words serves every page, so words that mean something in English text are left out of it.
FUNCTION_WORDS = {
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
}
ALSO_ENGLISH = "com con del des dos du em er est jest l mit na non para par se su van w y z"
STOP_WORDS = frozenset(" ".join(FUNCTION_WORDS.values()).split()) - frozenset(ALSO_ENGLISH.split())
TAG = re.compile(r"([a-z]{2,3})(?:[-_,;]|$)")
DEFAULT = "en"


def declared_language(tag: str) -> str:
    """ "de" for "de-CH"; empty for what is no language."""
    match = TAG.match(tag.strip().lower())
    language = match[1] if match else ""
    return {"nb": "no", "nn": "no", "und": "", "mul": "", "zxx": ""}.get(language, language)


@lru_cache(maxsize=16)
def stems_in(language: str) -> Memo[str]:
    """Maps a word to its folded stem, or to the stems of its pieces with spaces between."""
    try:
        stemmer = Stemmer.Stemmer(language, 0)
    except KeyError:
        return Memo(lambda word: " ".join(map(fold, pieces_of(word))))
    one_at_a_time = threading.Lock()  # a stemmer keeps its state between calls

    def stem(word: str) -> str:
        with one_at_a_time:
            return " ".join(fold(stemmer.stemWord(piece) or piece) for piece in pieces_of(word))

    return Memo(stem)
