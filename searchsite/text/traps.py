"""Signs of URL spaces that never end: calendars, repeating paths, piling parameters.

A link that shows such a sign is a suspect, charged to a family. A site holds a limited number of each family's
suspects; one that turns out to have text of its own is cleared, which makes room for the next.
"""

import re
from collections import Counter

from searchsite.text.ids import stable_id
from searchsite.text.urls import Parts, parts_of

SUSPECTS_PER_FAMILY = 200
MAX_SEGMENTS = 24
MAX_PARAMETERS = 12
DATE = re.compile(
    r"/(?:1[89]|2\d)\d\d[/-](?:0?[1-9]|1[0-2])(?:[/-][0-3]?\d)?/?(?:\?|$)"
    r"|[?&](?:\w*[_-])?(?:year|month|week|day|date)=-?\d"
    r"|=\d{4}-\d\d(?:-\d\d)?(?:&|$)",
    re.IGNORECASE,
)


def is_repetitive(parts: Parts) -> bool:
    """Whether the URL has the look of a relative link that was followed round and round."""
    if parts.path.count("/") > 3:
        segments = [segment for segment in parts.path.split("/") if segment]
        names = Counter(segment for segment in segments if not segment.isdigit())
        if len(segments) > MAX_SEGMENTS or max(names.values(), default=0) > 3:
            return True
    return parts.query.count("&") >= MAX_PARAMETERS


def family_of(url: str) -> int:
    """The same number for URLs that differ only in their numbers, their parameters and their deeper folders."""
    parts = parts_of(url)
    return stable_id(parts.host + "/".join(re.sub(r"\d+", "0", parts.path).split("/")[:3]))


def suspicion(url: str, parent: str, parent_family: int | None, parent_is_barren: bool) -> int | None:
    """The family to charge a link to, or None if nothing is wrong with it."""
    if parent_is_barren or _pages_through_time(url, parent) or _piles_up(url, parent):
        return parent_family or family_of(parent)
    return None


def can_be_cleared(url: str, parent: str) -> bool:
    """A calendar's events and a filtered list's items always read as new text, so that cannot clear them."""
    return not (_pages_through_time(url, parent) or _piles_up(url, parent))


def _pages_through_time(url: str, parent: str) -> bool:
    return bool(DATE.search(parent) and DATE.search(url))


def _piles_up(url: str, parent: str) -> bool:
    if "?" in parent:
        same_page = url.partition("?")[0] == parent.partition("?")[0]
        return same_page and (url.count("&") > parent.count("&") or (url.startswith(parent) and _grows(url, parent)))
    if url.count("/") <= max(parent.count("/"), 4) or not url.startswith(parent.rpartition("/")[0]):
        return False
    folders = url.partition("?")[0].split("/")[3:-1]
    return len(folders) > 7 or any(count > 1 for name, count in Counter(folders).items() if not name.isdigit())


def _grows(url: str, parent: str) -> bool:
    return not url[len(parent) :].isdigit()  # ?id=1 may well link to ?id=12
