"""Publication dates as pages write them. A date that could mean two days is no date."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from dateutil import parser

HOUR = 3600
ZONES = {
    "UT": 0, "WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "MSK": 3, "JST": 9, "KST": 9,
    "AEST": 10, "AEDT": 11, "EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7,
}  # fmt: skip
ISO = re.compile(r"\d{4}-\d\d-\d\d(?:T[\d:.]+(?:Z|[+-][\d:]+)?)?")
YEAR_LAST = re.compile(r"(\d\d?)([./-])(\d\d?)\2\d{4}")
IN_URL = re.compile(r"/((?:19|20)\d\d)[/-](\d\d?)[/-](\d\d?)(?:[/-]|\.\w+$|$)")
EARLIEST = datetime(1700, 1, 1, tzinfo=UTC)
# A time without a zone is read as UTC, so one from further east seems to lie ahead.
AHEAD_BY_ZONE = timedelta(hours=14)


def parse_date(text: str, now: datetime) -> datetime | None:
    text = text.strip()[:80]
    day_first = False
    if ISO.fullmatch(text):  # a sitemap has thousands, and this way is fifty times as fast
        with suppress(ValueError, ArithmeticError):
            return _believable(datetime.fromisoformat(text), now)
    if numbers := YEAR_LAST.match(text):
        first, second = int(numbers[1]), int(numbers[3])
        if numbers[2] != "." and first != second and max(first, second) <= 12:
            return None
        day_first = numbers[2] == "." or first > 12
    try:
        # Two defaults that differ in everything show whether the text names year, month and day itself.
        moment, check = (
            parser.parse(text, default=datetime(*default), dayfirst=day_first, tzinfos=_offset)
            for default in ((2000, 1, 1), (2004, 3, 3))
        )
        if moment.date() != check.date() or not re.search(r"\d{4}", text):
            return None
        return _believable(moment, now)
    except (ValueError, ArithmeticError):
        return None


def _believable(moment: datetime, now: datetime) -> datetime | None:
    moment = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    return min(moment, now) if EARLIEST <= moment <= now + AHEAD_BY_ZONE else None


def _offset(name: str | None, seconds: int | None) -> int | None:
    return seconds if seconds is not None else ZONES.get(name or "", 0) * HOUR


def date_in_url(url: str, now: datetime) -> datetime | None:
    match = IN_URL.search(url.partition("?")[0])
    return parse_date("-".join(match.groups()), now) if match else None
