"""Which pages are editions of one page: the same page in another version of its manual, or in another language.

A page's editions are its family. Pages meet by the keys that they share, and are then compared.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

from searchsite.text.analysis import similarity, versions
from searchsite.text.analysis.tokens import words_of
from searchsite.text.ids import connected, stable_id
from searchsite.text.urls import parts_of
from searchsite.text.urls.editions import EditionAddress, edition_address

REVISED = 0.3  # the similarity of a text to one that it may have been edited from
NEIGHBOURS = 3  # a page is compared with the newest versions, and with those just after its own


class Edition(NamedTuple):
    """What a page is compared by."""

    id: int
    address: str
    title: str
    heading: str
    lang: str
    declared_version: str
    sketch: bytes

    @property
    def place(self) -> EditionAddress:
        return edition_address(self.address)

    @property
    def version(self) -> str:
        return self.place.version or self.declared_version


def keys_of(address: str, title: str = "", declared_version: str = "", translations: Iterable[str] = ()) -> set[int]:
    """A page whose address names no version or language has none for that: it is found by `plain_ids`.

    Two pages share a key for hreflang only if each names the other, since many a template names the home pages.
    """
    place = edition_address(address)
    keys = {_pair_key(address, other) for other in translations}
    if place.version or place.locale:
        keys.add(address_key(address))
    if declared_version and title and not place.version:
        keys.add(_title_key(address, title))
    return keys


def address_key(address: str) -> int:
    return stable_id(f"editions of {edition_address(address).common}")


def plain_ids(address: str) -> set[int]:
    """Of the addresses that this page may have with no version and no language."""
    common, *parameters = edition_address(address).common.split("?")
    query, scheme = "?" + "&".join(parameters) if parameters else "", parts_of(address).scheme
    starts = (f"{scheme}://{www}{common.rstrip('/')}" for www in ("", "www."))
    return {stable_id(f"{start}{slash}{query}") for start in starts for slash in ("", "/")}


def _pair_key(one: str, other: str) -> int:
    return stable_id(f"translations {sorted(each.partition('://')[2].rstrip('/') for each in (one, other))}")


def _title_key(address: str, title: str) -> int:
    return stable_id(f"versions on {parts_of(address).host} of {sorted(_words(title))}")


def arranged(pages: Mapping[int, Edition], keys: Mapping[int, Collection[int]]) -> dict[int, tuple[int | None, str]]:
    """Each page's family, if it has other editions, and the version that its address names, if that is one.

    `keys` has the pages that share each. A family has its lowest id, which seldom changes as it grows.
    """
    by_address: dict[int, list[Edition]] = defaultdict(list)
    for page in pages.values():
        by_address[address_key(page.address)].append(page)
    revised = [pair for alike in by_address.values() for pair in _revisions(alike)]
    translated = [pair for alike in by_address.values() for pair in _in_language_folders(alike)]
    for key in keys.keys() - by_address.keys():
        if len(sharing := [pages[pk] for pk in keys[key] if pk in pages]) < 2:
            continue
        if key == _pair_key(sharing[0].address, sharing[1].address):
            translated += ((sharing[0].id, page.id) for page in sharing[1:])
        elif key == _title_key(sharing[0].address, sharing[0].title):
            revised += _revisions(sharing)
    families = {pk: min(ids) for ids in connected(revised + translated) for pk in ids}
    with_versions = {families[pk] for pk, _ in revised}
    return {
        pk: (families.get(pk), page.place.version if page.place.is_sure or families.get(pk) in with_versions else "")
        for pk, page in pages.items()
    }


def _in_language_folders(pages: list[Edition]) -> Iterator[tuple[int, int]]:
    """Some page must be in the language that its folder names: /it/ and /hr/ may be departments."""
    by_version: dict[str, list[Edition]] = defaultdict(list)
    for page in pages:
        by_version[page.place.version].append(page)
    for same in by_version.values():
        languages = {page.place.language or page.lang for page in same}
        if len(languages) > 1 and any(page.place.language == page.lang for page in same):
            yield from ((same[0].id, page.id) for page in same[1:])


def _revisions(pages: list[Edition]) -> Iterator[tuple[int, int]]:
    by_locale: dict[str, list[Edition]] = defaultdict(list)
    for page in sorted(pages, key=lambda page: (versions.standing(page.version), page.address), reverse=True):
        by_locale[page.place.locale].append(page)
    for newest_first in by_locale.values():
        for place, page in enumerate(newest_first):
            newer = {*newest_first[: min(place, NEIGHBOURS)], *newest_first[max(0, place - NEIGHBOURS) : place]}
            yield from ((page.id, other.id) for other in newer if _are_versions(page, other))


def _are_versions(one: Edition, other: Edition) -> bool:
    """The less the addresses prove, the more the pages must be alike."""
    pair = one, other
    if one.version == other.version:
        return False
    sure = sum(page.place.is_sure or bool(page.declared_version) for page in pair)
    if not sure and all(page.version.isdecimal() or not page.version for page in pair):
        return False  # /shop/12/reviews
    names = [page.heading if one.heading and other.heading else page.title for page in pair]
    same_name = _words(names[0]) <= _words(names[1]) or _words(names[1]) <= _words(names[0])
    is_about_it = any(_names_its_version(name, page.version) for name, page in zip(names, pair, strict=True))
    if sure and same_name and not (is_about_it and one.heading):  # as release notes are
        return True
    alike = similarity.similarity(*(similarity.unpack(page.sketch) for page in pair))
    return alike >= REVISED and bool(same_name or sure)


def _words(name: str) -> set[str]:
    """Without the numbers of versions and chapters."""
    return {word for word in words_of(name) if not re.search(r"\d", word) and word not in versions.CURRENT}


def _names_its_version(name: str, version: str) -> bool:
    return any(versions.covers(version, number) for number in re.findall(r"\d+(?:\.\d+)+", name))
