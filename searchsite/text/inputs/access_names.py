"""Names that say who may see something. Input that has one where it would be ignored is refused: whoever wrote it
would believe that the text is protected."""

import re
from collections.abc import Container, Iterator
from difflib import get_close_matches
from functools import lru_cache

WORD = re.compile(r"[A-Z]?[^\W\dA-Z_]+|[A-Z]+(?:s\b|(?![a-z]))")
STEMS = re.compile(
    r".*(?:visib|permission|privat|restrict|confiden[tc]ia|sichtbar|berechtig|vertraulich).*"
    r"|(?:acl|audience|principal|reader|viewer|zugriff)s?|allow(?:ed|list)?|deny(?:list)?|denied|privacy|viewable"
    r"|authori[sz](?:ed|ation)|clearance|sensitiv(?:e|ity)|security|sharing|shared|protected|unlisted|noindex"
)
OFTEN_MISTYPED = ("visible", "visibility", "readers", "permissions")
# These have other meanings too, as in "last access" or "product group", so they count only among their like.
ALONE = frozenset(
    "access accès acceso group groups gruppe gruppen role roles users public hidden hide internal secret blocked "
    "classification rights see view read".split()
)
FILLERS = frozenset("is only to for by who can may it level control list user ad ldap id ids name names".split())


@lru_cache(maxsize=1024)
def means_access(name: str) -> bool:
    words = {word.lower() for word in WORD.findall(name[:200])} - FILLERS
    return bool(words) and (words <= ALONE or any(STEMS.fullmatch(word) or _is_mistyped(word) for word in words))


def _is_mistyped(word: str) -> bool:
    return bool(get_close_matches(word, [each for each in OFTEN_MISTYPED if each[0] == word[0]], cutoff=0.85))


def access_keys(value: object, not_names: Container[str] = ()) -> Iterator[str]:
    """At any level of a JSON value. The objects called `not_names` have text as their keys."""
    waiting = [value]
    while waiting:
        if isinstance(each := waiting.pop(), dict):
            yield from filter(means_access, each)
            waiting += (inner for key, inner in each.items() if key not in not_names)
        elif isinstance(each, list):
            waiting += each
