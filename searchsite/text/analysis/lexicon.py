"""The words of each language, whatever the pages have. A list is loaded when it is first needed."""

from collections.abc import Container
from functools import cache, lru_cache
from heapq import nlargest

COMMON_WORDS = 1500
LISTED_AS = {"no": "nb", "hr": "hbs", "sr": "hbs", "bs": "hbs"}


@lru_cache(maxsize=8)
def forms_of(language: str) -> Container[str]:
    """Every inflected form, with the capital that it has in mid-sentence. simplemma has about fifty languages."""
    from simplemma.strategies.dictionaries import LOW_MEMORY_DICTIONARY_FACTORY, dictionary_factory

    language = LISTED_AS.get(language, language)
    is_known = language in dictionary_factory.SUPPORTED_LANGUAGES
    return LOW_MEMORY_DICTIONARY_FACTORY.get_dictionary(language) if is_known else ()


def is_listed(word: str, language: str) -> bool:
    return word in forms_of(language) or word.capitalize() in forms_of(language)


def is_standard_english(word: str) -> bool:
    """simplemma knows newer words, but also takes "occured" and "supercede" for English. This list does not."""
    return f" {word} " in _english()[0]


def is_common_english(word: str) -> bool:
    return word in _english()[1]


@cache
def _english() -> tuple[str, frozenset[str]]:
    """All words, and the commonest. One string takes a twentieth of the memory of the spell checker."""
    from spellchecker import SpellChecker

    words = SpellChecker("en")
    return f" {' '.join(words)} ", frozenset(nlargest(COMMON_WORDS, words, key=words.__getitem__))
