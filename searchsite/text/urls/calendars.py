"""URLs that name a date, and links that lead from one date to the next."""

import re
from functools import lru_cache
from urllib.parse import unquote

from searchsite.text.urls import parts_of

YEAR = r"(?<!\d)(?:1[89]|2\d)\d\d"
MONTH_NAME = (
    r"(?<![a-z])(?:jan(?:uary?|vier)?|feb(?:ruary?)?|mar(?:ch|s|zo)?|apr(?:il)?|ma[iy]|ju[nl][eiy]?|aug(?:ust)?"
    r"|sep(?:t|tember)?|o[ck]t(?:ober)?|nov(?:ember)?|de[cz](?:ember)?)(?![a-z])"
)
MONTH = rf"(?:0?[1-9]|1[0-2]|{MONTH_NAME})"
DAY = r"[0-3]?\d"
DATE = re.compile(
    rf"(?:{YEAR}[/_.-](?:{MONTH}(?:[/_.-]{DAY})?|(?:w|week)[/_-]?\d\d?)|(?<!\d)(?:{DAY}[/_.-])?{MONTH}[/_.-]{YEAR}"
    rf"|{MONTH_NAME}(?:[/_.-]{DAY}[/_.-])?{YEAR}|{YEAR}(?:0[1-9]|1[0-2])[0-3]\d)(?!\d)"
)
DATE_PARAMETER = re.compile(
    rf"(?:\w*[_-])?(?:year|month|week|day|date)=(?:-?\d|{MONTH_NAME}).*|y={YEAR}|ym=\d{{6}}|\w+={DATE.pattern}"
)
PART_OF_A_DATE = re.compile(r"[mdw]=\d\d?")
CALENDAR_WORDS = frozenset(
    ("calendar", "events", "agenda", "year", "month", "week", "day", "list", "view", "index", "html", "htm", "php")
)


def pages_through_time(url: str, parent: str) -> bool:
    """Whether both name a date, and the link nothing new beside it: a dated post has a name or a number too."""
    before = _beside_the_date(parent)
    if before is None or (after := _beside_the_date(url)) is None:
        return False
    return after <= before | CALENDAR_WORDS


def names_a_date(url: str) -> bool:
    return _beside_the_date(url) is not None


def form_of(url: str) -> str:
    """The same for URLs that differ only in their dates and numbers."""
    return re.sub(rf"\d+|{MONTH_NAME}", "0", url.lower())


def in_year(url: str, year: int) -> str | None:
    """The URL with its date moved to that year. None if it has no whole date, or one that a year may lack."""
    start = len(parts_of(url).origin)
    if not (date := DATE.search(url.lower(), start)) or not (old := re.search(YEAR, date[0])):
        return None
    if re.search("29|53", date[0].replace(old[0], "", 1)):  # of February; a week
        return None
    return url[: date.start() + old.start()] + str(year) + url[date.start() + old.end() :]


@lru_cache(maxsize=1024)
def _beside_the_date(url: str) -> frozenset[str] | None:
    """The words and numbers that say which page of that date it is; None if it names no date."""
    parts = parts_of(url.lower())
    pairs = parts.query.replace("%2f", "/").split("&")
    others = [pair for pair in pairs if not DATE_PARAMETER.fullmatch(pair)]
    date = DATE.search(parts.path)
    if not date and len(others) == len(pairs):
        return None
    name = DATE.sub(" ", parts.path[parts.path.rfind("/", 0, date.start()) :]) if date else ""
    numbers = re.findall(r"\d+", " ".join(pair for pair in others if not PART_OF_A_DATE.fullmatch(pair)))
    return frozenset((*re.findall(r"[^\W\d_]+|\d+", unquote(name)), *numbers))
