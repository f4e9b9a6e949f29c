"""Pins and synonyms as an operator types them, checked in one place for the file of sites and the admin."""

from collections.abc import Iterable

from searchsite.errors import InputError
from searchsite.text.analysis.tokens import clean, terms_of
from searchsite.text.urls import MAX_URL_LENGTH, canonical, keys

MAX_LENGTH = 200
MOST_SYNONYMS = 20


def key_of(text: str) -> str:
    """What makes two texts the same: their words in order, whatever the case, accents and punctuation."""
    return " ".join(terms_of(text))


def check_words(text: str) -> str:
    text = clean(text)
    if len(text) > MAX_LENGTH:
        raise InputError(f"{text[:30]!r}… is longer than {MAX_LENGTH} characters")
    if not key_of(text):
        raise InputError(f"{text!r} has no letter or digit")
    return text


def check_synonyms(texts: Iterable[str]) -> str:
    """The group as it is stored: its words and phrases, with commas between."""
    terms: dict[str, str] = {}
    for text in map(check_words, texts):
        if "," in text:
            raise InputError(f"{text!r} has a comma; give each word or phrase by itself")
        terms.setdefault(key_of(text), text)
    if not 2 <= len(terms) <= MOST_SYNONYMS:
        raise InputError(f"a group needs from 2 to {MOST_SYNONYMS} different words or phrases, not {len(terms)}")
    return ", ".join(terms.values())


def check_pinned_url(text: str) -> str:
    if (url := keys.key_in(text.strip()) or canonical(text.strip())) is None or len(url) > MAX_URL_LENGTH:
        raise InputError("the pinned page needs a whole URL, like https://docs.example.org/mfa")
    return url
