"""The fields: what the index holds of a page, and what a query can filter and count by.

Both back ends' schemas, the query language, the facets, the help page, the API and MCP follow from `FIELDS`.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from datetime import date
from functools import cache, partial
from operator import attrgetter
from typing import Annotated, NamedTuple
from zlib import crc32

from django.conf.locale import LANG_INFO

from searchsite.text.analysis import versions
from searchsite.text.analysis.languages import DEFAULT, declared_language
from searchsite.text.documents import KINDS, MAX_TITLE_LENGTH, Document
from searchsite.text.urls import canonical, parts_of
from searchsite.text.urls.editions import edition_address
from searchsite.text.urls.keys import is_key
from searchsite.text.urls.locales import language_named_by

REVISION = 5  # raise it when a field's terms or values change: every index then rebuilds itself
GAP = "|"  # takes a position but is not indexed, so that no phrase runs from one block into the next
EVERYONE = "everyone"  # the reader of a page that leaves it to its site
CUSTOM, FOLDED = "custom", "folded"  # their terms are NAME:value: for facets, and for filters that ignore case
NO_DATE = -(2**62)
DATE = re.compile(r"(\d{4})(?:[-/](\d\d?)(?:[-/](\d\d?))?)?")
CUSTOM_NAME = re.compile(r"[a-zA-Z]\w{0,39}", re.ASCII)
QUOTATION_MARKS = re.compile('["“”„‟«»＂「」]')  # a filter's value ends at one
LANGUAGE_TAG = re.compile(r"[a-zA-Z]{2,3}(?:-\w+)?")
LANGUAGES = {code.partition("-")[0]: str(info["name"]) for code, info in reversed(LANG_INFO.items()) if "name" in info}
LANGUAGES["zh"] = "Chinese"


class Texts(NamedTuple):
    """The text fields, each with what the index keeps of a term. They arrive cut into terms, with spaces between."""

    text: Annotated[str, "freq"]
    title: Annotated[str, "position"]
    headings: Annotated[str, "freq"]
    link_text: Annotated[str, "freq"]
    parts: Annotated[str, "freq"]  # of camelCase names and of compounds
    exact: Annotated[str, "position"]  # the title and the main text, folded but not stemmed
    aside: Annotated[str, "position"]  # the same for menus, footers and keywords
    identifier: Annotated[str, "freq"]
    # Names, each as one term: see indexing/names.
    definition: Annotated[str, "freq"]
    link_name: Annotated[str, "freq"]
    whole_title: Annotated[str, "freq"]
    label: Annotated[str, "basic"]  # whole titles and headings, for suggestions
    tally: Annotated[str, "basic"]  # "otter:3": an index does not tell exactly how often a term stands in a page


TEXT_FIELDS: dict[str, str] = {name: hint.__metadata__[0] for name, hint in Texts.__annotations__.items()}
STEMMED = Texts._fields[: Texts._fields.index("exact")]
MEASURED = tuple(name for name, detail in TEXT_FIELDS.items() if detail != "basic")
Passages = list[tuple[int, int, str]]  # the first block, the end and the stems of each


class Entry(NamedTuple):
    """A page, as a back end is given it."""

    id: int
    address: str
    document: Document
    texts: Texts
    passages: Passages
    length: int  # in words
    group: int  # a page, its copies and its editions are one result, and have the id of one of them
    is_grouped: bool
    host_id: int
    children: int
    inbound: int
    depth: int
    site_id: int  # 0 for none
    grants: Mapping[str, bool]  # whether each principal is required
    link: str = ""
    is_copy: bool = False
    has_editions: bool = False
    version: str = ""  # as its address names it


def _unless_code(value: str) -> str:
    return "" if value.startswith(":") else value.strip()  # source::name


@dataclass(frozen=True)
class Field:
    """One that is no Keyword or Number has no values of its own, and query/matching answers it from another."""

    name: str
    _: KW_ONLY
    label: str = ""  # makes it a facet
    finds: str = ""  # makes it a filter, and ends the sentence "It finds pages …"
    example: str = ""
    parse: Callable[[str], str] = _unless_code  # what was typed; empty for no value, which is then searched as words
    many: bool = False  # a page may meet several values, so a query that names two asks for both, not for either
    ignores_case: bool = False
    value_names: Mapping[str, str] = field(default_factory=dict)  # what the facet shows in place of a code


@dataclass(frozen=True)
class Keyword(Field):
    values: Callable[[Entry], list[str]]
    is_counted: bool = False  # by the back ends, even if it has no label


@dataclass(frozen=True)
class Number(Field):
    value: Callable[[Entry], int]
    is_searched: bool = False  # else it is only read, from the pages that are found


def _day(value: str) -> str:
    try:
        return date(*map(int, parts.groups("1"))).isoformat() if (parts := DATE.fullmatch(value)) else ""
    except ValueError:
        return ""


def _domains(page: Entry) -> list[str]:
    place = parts_of(_place(page))
    labels = place.hostname.split(".")
    starts = range(1 if labels[-1].isdigit() else len(labels))
    return [place.host, *(".".join(labels[start:]) for start in starts)]


def _typable(values: Iterable[str]) -> list[str]:
    return [typable for value in values if (typable := QUOTATION_MARKS.sub("'", value[:MAX_TITLE_LENGTH]).strip())]


def _custom(page: Entry) -> list[str]:
    named = page.document.fields.items()
    return [f"{name}:{value}" for name, values in named if is_custom(name) for value in _typable(values)]


def _folded(page: Entry) -> list[str]:
    own = (each for each in FIELDS if each.ignores_case and isinstance(each, Keyword))
    named = [f"{each.name}:{value}" for each in own for value in each.values(page)]
    return [term.casefold() for term in (*named, *_custom(page))]


def _place(page: Entry) -> str:
    """The URL that it is opened at. A source's document may have none."""
    return (canonical(page.link) or "") if is_key(page.address) else page.address


def _release(page: Entry) -> list[str]:
    return [f"{edition_address(page.address).manual} {page.version}"] if page.version else []


def _published(page: Entry) -> int:
    return int(page.document.published.timestamp()) if page.document.published else NO_DATE


def _length(name: str, page: Entry) -> int:
    """Its terms, counted without cutting them apart. A space too many, where a part was empty, matters little."""
    terms: str = getattr(page.texts, name)
    return terms.count(" ") + 1 - terms.count(f" {GAP} ") if terms else 0


FIELDS = [
    Field("source", label="Source", example='"Staff handbook"', finds="of the source with that name"),
    Keyword(
        "site",
        lambda page: [parts_of(_place(page)).host],
        label="Site",
        example="example.org",
        finds="on a host, or under the start of a URL such as example.org/docs/",
        parse=str,
    ),
    Keyword(
        "lang",
        lambda page: [page.document.lang],
        label="Language",
        example="de",
        finds="in a language",
        parse=lambda value: declared_language(value) if LANGUAGE_TAG.fullmatch(value) else "",
        value_names=LANGUAGES | {"none": "Unknown"},
    ),
    Keyword(
        "kind",
        lambda page: [page.document.kind],
        label="Kind",
        example="pdf",
        finds=f"of a kind: {', '.join(KINDS)}",
        parse=lambda value: value.lower() if value.lower() in KINDS else "",
    ),
    Keyword(
        "author",
        lambda page: _typable([page.document.author]),
        label="Author",
        example='"Help Desk"',
        finds="by an author",
        ignores_case=True,
    ),
    Keyword(
        "tag",
        lambda page: _typable(page.document.tags),
        label="Tag",
        example="printer",
        finds="with a tag or a label",
        many=True,
        ignores_case=True,
    ),
    Keyword(
        "version",
        lambda page: [page.version, versions.name_of(page.document.version)],
        label="Version",
        example="2.0",
        finds="of that version of a manual",
        parse=lambda value: versions.name_of(_unless_code(value)),
    ),
    Field("after", many=True, example="2025-04-01", finds="that say they were published then or later", parse=_day),
    Field("before", many=True, example="2026", finds="that say they were published before then", parse=_day),
    Keyword(CUSTOM, _custom, many=True, is_counted=True),
    Keyword(FOLDED, _folded, many=True),
    Keyword("address", lambda page: [(_place(page) or page.address).partition("://")[2]]),
    Keyword("domain", _domains, many=True),
    Keyword("locale", lambda page: [language_named_by(page.address, LANGUAGES) or page.document.lang]),
    Keyword("is_copy", lambda page: ["yes" if page.is_copy else "no"]),
    Keyword("has_editions", lambda page: ["yes" if page.has_editions else ""]),
    Keyword("release", _release, is_counted=True),
    Keyword("is_grouped", lambda page: ["yes" if page.is_grouped else "no"]),
    Keyword("site_key", lambda page: [str(page.site_id)], is_counted=True),
    Keyword("required", lambda page: [name for name in page.grants if page.grants[name]], many=True, is_counted=True),
    Keyword("readers", lambda page: [name for name in page.grants if not page.grants[name]] or [EVERYONE], many=True),
    Number("published", _published, is_searched=True),
    *(Number(name, attrgetter(name), is_searched=True) for name in ("id", "group")),
    *(Number(name, attrgetter(name)) for name in ("site_id", "host_id", "length", "children", "inbound", "depth")),
    *(Number(f"{name}_length", partial(_length, name)) for name in MEASURED),
]


def keywords() -> dict[str, bool]:
    """Each with whether a back end must be able to count its values."""
    return {each.name: each.is_counted or bool(each.label) for each in FIELDS if isinstance(each, Keyword)}


def numbers() -> dict[str, bool]:
    """Each with whether it can be searched for."""
    return {each.name: each.is_searched for each in FIELDS if isinstance(each, Number)}


def feature_names() -> list[str]:
    """The numbers by which candidates are rescored."""
    return ["host_id", "inbound", "depth", *(f"{name}_length" for name in MEASURED)]


def facets() -> list[Field]:
    return [each for each in FIELDS if each.label]


def filters() -> dict[str, Field]:
    return {each.name: each for each in FIELDS if each.finds}


def is_custom(name: str) -> bool:
    """Whether a source may give a field of its own this name."""
    return bool(CUSTOM_NAME.fullmatch(name)) and name.lower() not in (*filters(), "title", "http", "https")


def custom(name: str) -> Field:
    return Field(name, label=name.replace("_", " ").capitalize(), finds=f"with that {name}", ignores_case=True)


def named(name: str) -> Field:
    return filters().get(name) or custom(name)


@cache
def version() -> int:
    """An index of another version rebuilds itself."""
    return crc32(repr((REVISION, TEXT_FIELDS, keywords(), numbers())).encode())


def keywords_of(page: Entry) -> dict[str, list[str]]:
    return {each.name: sorted(set(each.values(page)) - {""}) for each in FIELDS if isinstance(each, Keyword)}


def numbers_of(page: Entry) -> dict[str, int]:
    return {each.name: each.value(page) for each in FIELDS if isinstance(each, Number)}


def in_language(stems: str, language: str) -> str:
    """Stems are marked with their language, so that a German stem never meets an English word that looks like it."""
    if language == DEFAULT or not stems:
        return stems
    return " ".join(f"{language}:{stem}" for stem in stems.split())
