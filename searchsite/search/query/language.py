"""Whether a query is in the language of the pages. It is too short for statistics, so its words decide."""

import re
from collections.abc import Collection, Sequence

from searchsite.search.backends.interface import Reader
from searchsite.search.backends.queries import Term
from searchsite.search.query.matching import Match
from searchsite.search.query.units import Unit
from searchsite.text.analysis.languages import ALSO_ENGLISH, FUNCTION_WORDS
from searchsite.text.analysis.lexicon import is_listed, is_standard_english

# What people ask with, and pages seldom say: pronouns, question words and auxiliaries.
ASKING_WORDS = {
    "de": "ich mich mir mein meine meinen meinem meiner unser unsere wie wo wann warum wer welche welcher welches kann"
    " muss darf gibt habe kein keine ohne nach",
    "fr": "je mes notre où quand quoi quel quelle quels quelles pourquoi combien puis peut faire être",
    "es": "mis nuestro qué cómo cuál cual cuándo cuando dónde donde quién cuánto cuántos puedo puede tengo está",
    "it": "mio mia miei cosa quale quali quando perché quanto quanti posso può devo",
    "pt": "meu minha meus nosso como qual quais quando onde quanto quantos posso pode tenho está",
    "nl": "ik mijn onze waar wanneer waarom welke hoeveel kan moet geen heb",
    "sv": "mina vad hur när varför vilken kan",
    "da": "hvor hvordan hvornår hvorfor hvilken kan",
    "no": "hvor hvordan når hvorfor hvilken kan",
    "fi": "minun mikä mitä miten kuinka missä milloin miksi voinko",
    "tr": "benim nasıl nerede neden hangi nedir kaç",
    "pl": "mój moja moje gdzie kiedy dlaczego czy ile mogę",
}
TELLING_WORDS = {
    language: set(f"{words} {ASKING_WORDS.get(language, '')}".split()) - set(ALSO_ENGLISH.split())
    for language, words in FUNCTION_WORDS.items()
}
LISTED_LANGUAGES = ("de", "es", "fr", "it", "pt", "nl")  # their lists take two seconds and 50 MB to load
IN_NO_LANGUAGE = re.compile(r"[\d_]")  # numbers and identifiers
FOREIGN_SHARE = 0.25  # low, since the multilingual model reads English far better than the English one reads others


def is_english_on_english_pages(match: Match, reader: Reader) -> bool:
    """Whether most pages are English, and nearly every word stands on one of them or in the dictionary."""
    filtered = {each.value for each in match.tree.filters if each.name == "lang" and not each.negated}
    if reader.languages[0] != "en" or filtered - {"en"}:
        return False
    terms = {unit: Term("text", unit.stems[0]) for unit in match.units if not IN_NO_LANGUAGE.search(unit.word)}
    pages = reader.frequencies(terms.values())
    foreign = [unit for unit, term in terms.items() if not pages[term] and not _is_english(unit.word)]
    function_words = (unit for unit in match.units if unit.is_stop_word and unit.word not in TELLING_WORDS["en"])
    return not foreign or len({*foreign, *function_words}) < FOREIGN_SHARE * len(match.units)


def unknown_share(units: Sequence[Unit], reader: Reader) -> float:
    """Of the words that no page has, in any language."""
    pages = reader.frequencies({term for unit in units for term in unit.counted_terms})
    return sum(not unit.pages_by(pages) for unit in units) / len(units)


def other_languages(words: Collection[str], unknown: Collection[str]) -> list[str]:
    """Those that a query seems to be in, by its words that no page has. As a rule, none.

    One such word is not enough unless it is a function word: many a typo is a word somewhere.
    """
    seen = ["en", *(language for language, own in TELLING_WORDS.items() if not own.isdisjoint(unknown))]
    votes = {language: len(TELLING_WORDS[language].intersection(words)) for language in seen}
    if (most := max(votes.values())) > votes["en"]:
        return [language for language in votes if votes[language] == most]
    if len(foreign := [word for word in unknown if word.isalpha() and not is_standard_english(word)]) < 2:
        return []
    listed = {language: sum(is_listed(word, language) for word in foreign) for language in LISTED_LANGUAGES}
    return [language for language, count in listed.items() if count > len(foreign) / 2]


def _is_english(word: str) -> bool:
    return word.isascii() and (is_standard_english(word) or is_listed(word, "en"))
