"""Robots directives, from meta tags and X-Robots-Tag headers."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from searchsite.text.analysis.dates import parse_date

MAX_LENGTH = 2000
# A date has commas and colons of its own, so it ends only where another directive starts.
DIRECTIVE = re.compile(
    r"(unavailable[_-]after)\s*:\s*(.*?)(?=[,;]\s*[a-z_-]+\s*(?:[,;:]|$)|\s(?:no[a-z]{5,}|max-)|$)"
    r"|(max-[a-z-]+)\s*:\s*([\w-]*)"
    r"|([\w-]+)\s*(:?)",
    re.DOTALL,
)
LATEST = datetime(2999, 1, 1, tzinfo=UTC)


def robots_directives(values: list[str], agent: str) -> set[str]:
    """Those that apply to `agent`: a header may address one crawler, as in "otherbot: noindex".

    One with a value is given as "max-snippet:50".
    """
    directives: set[str] = set()
    for value in values:
        applies = True
        for dated, date, limited, limit, word, colon in DIRECTIVE.findall(value[:MAX_LENGTH].lower()):
            if colon:
                applies = word in (agent, "robots", "all")
            elif applies:
                directives.add(f"unavailable_after:{date.strip()}" if dated else word or f"{limited}:{limit}")
    return directives | ({"noindex", "nofollow"} if "none" in directives else set())


def max_snippet(directives: set[str]) -> int | None:
    """The strictest limit wins. -1 sets none."""
    limits = [int(value) for value in _values(directives, "max-snippet") if value.isdecimal() and len(value) < 10]
    return 0 if "nosnippet" in directives else min(limits, default=None)


def unavailable_after(directives: set[str]) -> datetime | None:
    return min(filter(None, map(_moment, _values(directives, "unavailable_after"))), default=None)


def limits_use(directives: set[str]) -> bool:
    """Whether they say something that is stored with the page."""
    is_limited = max_snippet(directives) is not None or unavailable_after(directives) is not None
    return is_limited or forbids_copy(directives)


def forbids_copy(directives: set[str]) -> bool:
    return not directives.isdisjoint(("noarchive", "nocache"))


def _values(directives: set[str], name: str) -> Iterator[str]:
    return (directive.partition(":")[2] for directive in directives if directive.startswith(f"{name}:"))


def _moment(text: str) -> datetime | None:
    """The usual forms are those of ISO 8601, RFC 822 and RFC 850."""
    for parse in (datetime.fromisoformat, parsedate_to_datetime):
        with suppress(ValueError, OverflowError):
            moment = parse(text.upper())
            return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    return parse_date(text, LATEST)
