"""Calendar days in a text, in any language. A day that could be read in two ways is none."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from functools import lru_cache
from typing import NamedTuple

MONTHS = (
    "january", "february", "march", "april", "may", "june", "july", "august", "september", "october", "november",
    "december",
)  # fmt: skip
# Feeds, and many pages, do not say what language their dates are in.
USUAL_LANGUAGES = (
    "ar", "bg", "ca", "cs", "da", "de", "el", "es", "fi", "fr", "he", "hi", "hu", "id", "it", "nb", "nl", "pl", "pt",
    "ro", "ru", "sv", "tr", "uk",
)  # fmt: skip
YEAR_FIRST_LANGUAGES = ("zh", "ja", "ko", "hu")
FIRST_SHORT_YEAR = 1970

_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|[.º°])?"
_NAME = r"(?P<month>[^\s\d.,:/|()-]{3,15})\.?"
_YEAR = r"(?P<year>\d{4}|\d\d(?! ?[^\W\d_]|%|:\d))"  # "4 March 25 comments" has none
FORMS = tuple(
    re.compile(rf"(?<!\d)(?<!\d[.:]){form}(?!\d|\.\d)", re.IGNORECASE)
    for form in (
        r"(?P<year>\d{4}) ?[-/.年년] ?(?P<month>\d\d?) ?[-/.月월] ?(?P<day>\d\d?)",
        r"(?P<day>\d\d?)(?P<mark>[-/]|\. ?)(?P<month>\d\d?)(?P=mark)(?P<year>\d{4}|\d\d)",
        rf"{_DAY}[ /-]?(?:(?:de|of) )?{_NAME},?[ /-]?(?:del? )?'?{_YEAR}",
        rf"{_NAME}[ /-]?{_DAY}(?: ?, ?|[ /-]| de )'?{_YEAR}",
        rf"(?P<year>\d{{4}})\.?[ /-]{_NAME}[ /-](?P<day>\d\d?)",
    )
)


class Day(NamedTuple):
    start: int
    end: int
    date: date | None  # None if it is ambiguous


def days_in(text: str, language: str = "") -> list[Day]:
    """In the order in which they stand. The language decides whether 03/04/2025 is in April."""
    return sorted((day for form in FORMS for day in _days_of(form, text, language)), key=lambda day: day.start)


def _days_of(form: re.Pattern[str], text: str, language: str) -> Iterator[Day]:
    for match in form.finditer(text):
        day, year = int(match["day"]), int(match["year"])
        month = int(match["month"]) if match["month"].isdecimal() else _month_named(match["month"].lower(), language)
        if is_short := len(match["year"]) == 2:
            year = FIRST_SHORT_YEAR + (year - FIRST_SHORT_YEAR) % 100
        if mark := match.groupdict().get("mark"):
            is_a_version = mark[0] == "." and len(match["day"] + match["month"]) < 4
            if is_short and (is_a_version or mark == "-" or language in YEAR_FIRST_LANGUAGES):
                continue
            if month > 12:
                day, month = month, day
            elif mark[0] != "." and month != day <= 12 and language in ("", "en", *YEAR_FIRST_LANGUAGES):
                yield Day(*match.span(), None)
                continue
        with suppress(ValueError):
            yield Day(*match.span(), date(year, month, day))


def _month_named(name: str, language: str) -> int:
    """0 if it is no month's name."""
    english = (number for number, month in enumerate(MONTHS, 1) if name in (month, month[:3], month[:4]))
    return next(english, 0) or _months_in((language,)).get(name) or _months_in(USUAL_LANGUAGES).get(name, 0)


@lru_cache(maxsize=64)
def _months_in(languages: tuple[str, ...]) -> dict[str, int]:
    """dateparser's names alone: its parser takes milliseconds for a text, and reads "3 comments" as a day."""
    from dateparser.languages.loader import default_loader  # type: ignore[import-untyped]

    months: dict[str, int] = {}
    for language in languages:
        with suppress(ValueError):  # a language that it does not know
            names = default_loader.get_locale(language).info
            for number, month in enumerate(MONTHS, 1):
                for name in map(str.lower, names[month]):
                    months[name] = number if months.get(name, number) == number else 0
    return months
