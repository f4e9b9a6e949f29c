"""Dates as pages write them, in any language. A date that could mean two days is no date."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, tzinfo
from functools import lru_cache
from typing import NamedTuple

from dateutil import parser, tz

HOUR = 3600
ZONES = {
    "UT": 0, "WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "MSK": 3, "JST": 9, "KST": 9,
    "AEST": 10, "AEDT": 11, "EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7,
}  # fmt: skip
SEASONAL_ZONES = {
    "ET": "America/New_York",
    "CT": "America/Chicago",
    "MT": "America/Denver",
    "PT": "America/Los_Angeles",
}
ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ][\d:.]+(?:Z|[+-][\d:]+)?)?")
COMPACT = re.compile(r"^((?:19|20)\d\d)(\d\d)(\d\d)[T ]?(?=\d\d:?\d\d|$)")  # 20250304, and perhaps a time
UNIX_TIME = re.compile(r"(1\d{9})(?:\d{3})?")
# Without the GMT of JavaScript's GMT+0200, which dateutil reads as POSIX does, with the opposite sign.
TIME = re.compile(
    r"(?<![\d:+])(?<!\d[.-])(?P<clock>\d\d?(?:[:h]\d\d(?::\d\d(?:[.,]\d+)?)?|(?= ?[AP]M\b| ?[ap]\.?m\b))"
    r"(?: ?(?i:[ap]\.?m\b\.?))?)"
    r"(?: ?(?:GMT|UTC)?(?P<offset>[+-]\d\d?(?::?\d\d)?)(?![\d/.-])| ?(?P<zone>[A-Z]{2,4}|Z)\b)?"
)
MAX_DATE_LENGTH = 200
IN_URL = re.compile(r"/((?:19|20)\d\d)[/-](\d\d?)[/-](\d\d?)(?:[/-]|\.\w+$|$)|/((?:19|20)\d\d)([01]\d)([0-3]\d)/")
EARLIEST = datetime(1700, 1, 1, tzinfo=UTC)
# A time without a zone is read as UTC, so one from further east seems to lie ahead.
AHEAD_BY_ZONE = timedelta(hours=14)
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


def parse_date(text: str, now: datetime, language: str = "") -> datetime | None:
    """The first day that the text names, with its time if it has one."""
    text = " ".join(text[: 10 * MAX_DATE_LENGTH].split())[:MAX_DATE_LENGTH]
    if unix := UNIX_TIME.fullmatch(text):
        return _believable(datetime.fromtimestamp(int(unix[1]), UTC), now)
    text = COMPACT.sub(r"\1-\2-\3 ", text).strip()
    with suppress(ValueError, ArithmeticError):
        if ISO.fullmatch(text):  # a sitemap has thousands, and this way is fifty times as fast
            return _believable(datetime.fromisoformat(text), now)
    days = days_in(text, language) or days_in(" ".join(TIME.sub("", text).split()), language)  # Mar 4 08:00 2025
    if not days or not (day := days[0].date):
        return None
    moment = datetime(day.year, day.month, day.day)
    with suppress(ValueError, ArithmeticError):
        if len(days) == 1 and (time := TIME.search(text)):
            zone = time["offset"] or time["zone"] or ""
            moment = parser.parse(f"{time['clock']} {zone}", default=moment, tzinfos=_offset)
    with suppress(ValueError, ArithmeticError):
        return _believable(moment, now)
    return None


def _believable(moment: datetime, now: datetime) -> datetime | None:
    moment = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    return min(moment, now) if EARLIEST <= moment <= now + AHEAD_BY_ZONE else None


def _offset(name: str | None, seconds: int | None) -> tzinfo | int | None:
    if seconds is None and name in SEASONAL_ZONES:
        return tz.gettz(SEASONAL_ZONES[name])
    return seconds if seconds is not None else ZONES.get(name or "", 0) * HOUR


def date_in_url(url: str, now: datetime) -> datetime | None:
    match = IN_URL.search(url.partition("?")[0])
    return parse_date("-".join(filter(None, match.groups())), now) if match else None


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
