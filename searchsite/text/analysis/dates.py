"""Publication dates as pages write them. A date that could mean two days is no date."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from dateutil import parser

from searchsite.text.analysis.days import days_in

HOUR = 3600
ZONES = {
    "UT": 0, "WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "MSK": 3, "JST": 9, "KST": 9,
    "AEST": 10, "AEDT": 11, "EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7,
}  # fmt: skip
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


def _offset(name: str | None, seconds: int | None) -> int | None:
    return seconds if seconds is not None else ZONES.get(name or "", 0) * HOUR


def date_in_url(url: str, now: datetime) -> datetime | None:
    match = IN_URL.search(url.partition("?")[0])
    return parse_date("-".join(filter(None, match.groups())), now) if match else None
