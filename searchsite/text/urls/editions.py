"""The version and the language that an address names: /en/2.0/setup, v2.example.org/setup, /setup?lang=de."""

import re
from functools import lru_cache
from typing import NamedTuple

from searchsite.text.analysis.languages import declared_language
from searchsite.text.analysis.versions import CURRENT, NUMBER, UNRELEASED
from searchsite.text.urls import parts_of
from searchsite.text.urls.locales import LANGUAGE_CODES

TAG = re.compile(r"[a-z]{2}(?:[-_][a-z]{2,4}){0,2}", re.IGNORECASE)
TAG_IN_NAME = re.compile(r"(?P<stem>.+)\.(?P<tag>[a-z]{2}(?:[-_][a-z]{2,4})?)(?P<suffix>\.\w{3,4})", re.IGNORECASE)
# With the product's name before it, as in kite-1.4, it needs a dot or a v.
VERSION = re.compile(rf"(?P<product>[a-z][a-z_-]*[-_](?=v|\d+\.))?(?P<version>{NUMBER})", re.IGNORECASE)
LANGUAGE_PARAMETERS, VERSION_PARAMETERS = ("lang", "language", "locale", "hl"), ("version", "release")
MANUAL = re.compile(r"(?:docs?|documentation|manuals?|reference|help|handbook|versions?)\d?", re.IGNORECASE)
NUMBERED_PARTS = re.compile(r"(?:chapter|section|lesson|exercise|page|part|step|unit|week|item)s?|\d+", re.IGNORECASE)


class EditionAddress(NamedTuple):
    common: str  # the address without its scheme, version and language: what a page's editions share
    locale: str = ""  # such as pt-br
    version: str = ""
    manual: str = ""  # the part of `common` before the version
    is_sure: bool = False  # else only another version of the page shows that it is one: /dev/ may be a department

    @property
    def language(self) -> str:
        return declared_language(self.locale)


@lru_cache(maxsize=4096)
def edition_address(url: str) -> EditionAddress:
    _, host, path, query = parts_of(url)
    labels, folders, parameters = host.split("."), path.split("/")[1:], query.split("&") if query else []
    subdomain = labels.pop(0) if len(labels) > 2 and _is_dropped(labels[0]) else ""
    locale = _take_locale(folders) or _take(parameters, LANGUAGE_PARAMETERS) or subdomain
    locale = locale.lower().replace("_", "-") if _is_a_locale(locale) else ""
    host = ".".join(labels)
    version, before, is_sure = _take_version(folders, is_a_manual="docs" in labels or "readthedocs" in labels)
    if not version and (named := _take(parameters, VERSION_PARAMETERS) or subdomain) and _is_a_version(named):
        version, is_sure = named, True
    rest = "/".join(folders).rstrip("/") + "".join(f"?{each}" for each in parameters) + "".join(url.partition("#")[1:])
    manual = "/".join([host, *before]) if version else ""
    return EditionAddress(f"{host}/{rest}", locale, version.lower(), manual, is_sure)


def are_in_two_versions(*urls: str) -> bool:
    one, other = map(edition_address, urls)
    return one.common == other.common and one.version != other.version and one.is_sure and other.is_sure


def _is_dropped(label: str) -> bool:
    return label == "www" or _is_a_locale(label) or (not label.isdecimal() and _is_a_version(label))


def _is_a_locale(text: str) -> bool:
    return bool(TAG.fullmatch(text)) and declared_language(text) in LANGUAGE_CODES


def _is_a_version(text: str) -> bool:
    return text in CURRENT or text in UNRELEASED or bool(VERSION.fullmatch(text))


def _take(parameters: list[str], names: tuple[str, ...]) -> str:
    """The value of the first parameter of such a name, which is removed."""
    found = (place for place, each in enumerate(parameters) if each.partition("=")[0] in names)
    return "" if (place := next(found, None)) is None else parameters.pop(place).partition("=")[2]


def _take_locale(folders: list[str]) -> str:
    for place, name in enumerate(folders):
        if _is_a_locale(name):
            return folders.pop(place)
    if (file := TAG_IN_NAME.fullmatch(folders[-1])) and _is_a_locale(file["tag"]):
        folders[-1] = file["stem"] + file["suffix"]
        return file["tag"]
    return ""


def _take_version(folders: list[str], is_a_manual: bool) -> tuple[str, list[str], bool]:
    """The first sure version or else the first possible one, which is removed; and the folders before it."""
    found = []
    for place, name in enumerate(folders):
        before, numbered = folders[place - 1] if place else "", VERSION.fullmatch(name)
        version = numbered["version"] if numbered else name if name in CURRENT or name in UNRELEASED else ""
        if not version or NUMBERED_PARTS.fullmatch(before) or (version.isdecimal() and len(version) > 2):
            continue
        in_a_manual = bool(MANUAL.fullmatch(before)) or (is_a_manual and not place)
        has_pages = any(each and not each.startswith("index.") for each in folders[place + 1 :])
        if numbered and not version.isdecimal():
            is_sure = has_pages or in_a_manual  # /releases/1.2/ is a page about that version
        else:
            is_sure = in_a_manual and (version in CURRENT or (version.isdecimal() and has_pages))
        if has_pages or in_a_manual or not version.isdecimal():
            found.append((not is_sure, place, version, numbered and numbered["product"]))
    if not found:
        return "", [], False
    is_unsure, place, version, product = min(found)
    folders[place : place + 1] = [product] if product else []
    return version, folders[: place + bool(product)], not is_unsure
