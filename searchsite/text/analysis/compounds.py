"""The parts of compounds, in languages that write them as one word: Urlaub and Antrag for Urlaubsantrag."""

import re
from functools import lru_cache

from searchsite.text.analysis.lexicon import forms_of, is_listed

LINKS = {"de": ("s", "es", "n", "en"), "nl": ("s", "en"), "sv": ("s",), "da": ("s", "e"), "no": ("s", "e")}
SHORTEST_COMPOUND, LONGEST_COMPOUND = 7, 48
# Each of these is also a word, but seldom the word that it seems to be at the start or the end of another.
PREFIXES = frozenset(
    "sch ver ent zer vor auf aus ein bei mit nach über unter durch hin her dar miss wider wieder zurück zusammen"
    " gegen des den der die das kon pro per inter trans voor over onder door under över efter fore före".split()
)
BOUND_PREFIX = re.compile("ver|be|ge|ent|er|zer|for|för")
SUFFIXES = frozenset(
    "ion ionen gen gens ende enden sende schaft schaften innen tum bar bare los ling ern chen ten ren ist ismus ant"
    " ente enten elle ellen eller elles ette rung rungen tieren lich ate aten ale ischen lijk heid ning ningen else"
    " erne ande ingen inger".split()
)


def compound_parts(word: str, language: str) -> tuple[str, ...]:
    """Of a lower-case word. Every way of cutting it into known words counts, so the parts may overlap."""
    if language in LINKS and SHORTEST_COMPOUND <= len(word) <= LONGEST_COMPOUND and word.isalpha():
        return _parts(word, language)
    return ()


@lru_cache(maxsize=20_000)
def _parts(word: str, language: str) -> tuple[str, ...]:
    shortest = 3 if language == "de" else 4  # German marks its nouns with a capital, which rules out most false cuts
    parts: list[str] = []
    for cut in range(max(shortest, _end_of_prefix(word, language)), len(word) - shortest + 1):
        first, last = word[:cut], word[cut:]
        if last in SUFFIXES or last in PREFIXES or first in PREFIXES or not _is_noun(last, language):
            continue
        if leading := _leading_parts(first, language):
            parts += (*leading, last, *compound_parts(last, language))
    return tuple(dict.fromkeys(parts))


def _end_of_prefix(word: str, language: str) -> int:
    """Where a cut may first fall, if the word is a prefix and another word: Verbrauch is not Verb and Rauch."""
    prefix = BOUND_PREFIX.match(word)
    return prefix.end() + 3 if prefix and is_listed(word[prefix.end() :], language) else 0


def _leading_parts(first: str, language: str) -> tuple[str, ...]:
    """A noun, perhaps with a linking sound; an adjective or a verb's stem; or a compound itself."""
    bare = [first.removesuffix(link) for link in LINKS[language] if first.endswith(link) and len(first) > len(link) + 2]
    known = [word for word in (first, *bare) if _is_noun(word, language)]
    if not known and len(first) > 3 and first in forms_of(language):
        known = [first]
    return *known, *(part for word in known or (first, *bare) for part in compound_parts(word, language))


@lru_cache(maxsize=50_000)
def _is_noun(word: str, language: str) -> bool:
    forms = forms_of(language)
    if language != "de":
        return word in forms
    return word.capitalize() in forms or ("ss" in word and word.replace("ss", "ß").capitalize() in forms)
