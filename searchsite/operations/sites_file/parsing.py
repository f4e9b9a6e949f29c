"""From the file to checked values. Nothing is stored here."""

import difflib
import re
import tomllib
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeGuard

from searchsite.config import parse_switch
from searchsite.corpus.sites import options, registry
from searchsite.corpus.sites.seeds import parse_seed
from searchsite.corpus.states import TYPED_KINDS, SiteKind
from searchsite.errors import InputError
from searchsite.search.models import Pin
from searchsite.search.query.pins import check_pinned_query, pin_key
from searchsite.text.inputs.curation import check_pinned_url, check_synonyms
from searchsite.text.inputs.files import read_text
from searchsite.text.inputs.groups import quoted
from searchsite.text.urls import parts_of

PARSERS: dict[str, Callable[[str], Any]] = {
    "kind": lambda text: options.choice("kind", text, TYPED_KINDS),
    **options.PARSERS,
    "blocked": lambda text: parse_switch("blocked", text),
}
LISTS = ("include", "exclude", "visible", "content", "ignore")  # an array stands for text with commas
NUMBERS, SWITCHES = ("depth", "pages", "delay", "concurrency", "boost"), ("check_external", "blocked")
SECTIONS = ("synonyms", "site", "pin")

Table = dict[str, Any]


@dataclass
class SitesFile:
    sites: dict[str, Table]  # each seed's options
    synonyms: list[str] | None  # None if the file does not mention them
    pins: list[Pin] | None
    is_blank: bool


def read(path: str) -> SitesFile:
    return _Reader(path).read()


def seed_for(url: str, kind: str | None) -> str:
    """An owner's site is a folder."""
    return parts_of(url).origin + parts_of(url).folder if kind == SiteKind.OWNER and url.startswith("http") else url


class _Reader:
    def __init__(self, path: str) -> None:
        self._path, self._text = path, read_text(path)

    def read(self) -> SitesFile:
        try:
            document = tomllib.loads(self._text)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{self._path} is not valid TOML: {error}") from None
        for key in document:
            with self._at(key=key):
                _check_key(key, SECTIONS)
        return SitesFile(
            self._sites(self._tables(document, "site")),
            self._synonyms(document["synonyms"]) if "synonyms" in document else None,
            self._pins(self._tables(document, "pin")) if "pin" in document else None,
            is_blank=not document,
        )

    def _tables(self, document: Table, section: str) -> list[Table]:
        tables = document.get(section, [])
        with self._at(key=section):
            if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
                raise InputError(f"each {section} starts with a line [[{section}]], in double brackets")
        return tables

    def _sites(self, tables: list[Table]) -> dict[str, Table]:
        found: dict[str, Table] = {}
        for number, table in enumerate(tables, 1):
            chosen = {}
            for key, value in table.items():
                with self._at("site", number, key):
                    _check_key(key, ("seed", *PARSERS))
                    if key != "seed":
                        chosen[key] = self._option(key, value)
            with self._at("site", number, "seed"):
                typed = _required(table, "seed")
                seed = registry.with_known_scheme(parse_seed(self._beside(typed) if typed.startswith(".") else typed))
                if (url := seed_for(seed.url, chosen.get("kind"))) in found:
                    raise InputError(f"{url} is also the seed of site {list(found).index(url) + 1}")
            found[url] = ({"auth": seed.auth} if seed.auth else {}) | chosen
        return found

    def _option(self, key: str, value: object) -> Any:
        text = _as_text(key, value)
        if key in ("ca", "ssh_key") and "-----BEGIN" not in text and text and not options.variable_of(text):
            return PARSERS[key](self._beside(text))
        return (PARSERS | options.FORM_PARSERS)[key](text)

    def _beside(self, path: str) -> str:
        return str(Path(self._path).absolute().parent / Path(path).expanduser())

    def _synonyms(self, groups: object) -> list[str]:
        checked = []
        for number, group in enumerate(groups if isinstance(groups, list) else [groups], 1):
            with self._at(key="synonyms", detail=f"group {number} of synonyms"):
                if not _are_texts(group):
                    raise InputError('write each group in its own brackets: synonyms = [["2FA", "multi-factor"]]')
                checked.append(check_synonyms(group))
        return list(dict.fromkeys(checked))

    def _pins(self, tables: list[Table]) -> list[Pin]:
        pins: dict[tuple[str, str], Pin] = {}
        for number, table in enumerate(tables, 1):
            for key in table:
                with self._at("pin", number, key):
                    _check_key(key, ("query", "url"))
            with self._at("pin", number, "query"):
                query = check_pinned_query(_required(table, "query"))
            with self._at("pin", number, "url"):
                url = check_pinned_url(_required(table, "url"))
            pins.setdefault((pin_key(query), url), Pin(query=query, key=pin_key(query), url=url))
        return list(pins.values())

    @contextmanager
    def _at(self, section: str = "", number: int = 0, key: str = "", detail: str = "") -> Iterator[None]:
        """Puts the place before the message of any error."""
        try:
            yield
        except InputError as error:
            line = _line_of(self._text, section, number, key)
            place = [self._path, line and f"line {line}", section and f"{section} {number}", detail]
            raise InputError(f"{', '.join(str(part) for part in place if part)}: {error}") from None


def _line_of(text: str, section: str, number: int, key: str) -> int:
    """tomllib keeps no places. This is the key's line, or else that of its table; 0 for a table written inline."""
    lines = text.split("\n")
    is_key = re.compile(rf"""\s*\[*\s*["']?{re.escape(key)}["']?\s*[=.\]]""").match
    if not section:
        return next((n for n, line in enumerate(lines, 1) if is_key(line)), 0)
    headers = [n for n, line in enumerate(lines, 1) if re.match(r"\s*\[\[\s*\w+\s*\]\]", line)]
    own = [n for n in headers if section in lines[n - 1].partition("]")[0]]
    if number > len(own):
        return 0
    start = own[number - 1]
    end = next((n for n in headers if n > start), len(lines) + 1)
    return next((n for n in range(start + 1, end) if is_key(lines[n - 1])), start)


def _check_key(key: str, known: Collection[str]) -> None:
    if key in known:
        return
    if key == "synonyms":
        raise InputError("synonyms must stand at the top, above the first [[site]] or [[pin]]")
    close = difflib.get_close_matches(key.lower(), known, 1)
    hint = f"did you mean {close[0]}?" if close else f"the keys here are {', '.join(known)}"
    raise InputError(f"there is no key {key[:40]!r}; {hint}")


def _required(table: Table, key: str) -> str:
    if key not in table:
        raise InputError(f"{key} is missing")
    return _as_text(key, table[key])


def _as_text(key: str, value: Any) -> str:
    """The value as it would be typed in a terminal. An error never repeats it, since it may be a secret."""
    if key in LISTS and _are_texts(value):
        if not value and key == "visible":
            raise InputError('visible must be "public", "users", "private" or the names of groups, and cannot be empty')
        value = ", ".join(quoted(each) if key == "visible" and "," in each else each for each in value)
    if isinstance(value, str):
        if "\0" in value:
            raise InputError(f"{key} has a NUL character")
        return value.strip()
    if (key in SWITCHES and isinstance(value, bool)) or (key in NUMBERS and type(value) in (int, float)):
        return str(value)
    expected = "true or false" if key in SWITCHES else "a number" if key in NUMBERS else "text in quotes"
    raise InputError(f"{key} must be {expected}")


def _are_texts(value: object) -> TypeGuard[list[str]]:
    return isinstance(value, list) and all(isinstance(each, str) for each in value)
