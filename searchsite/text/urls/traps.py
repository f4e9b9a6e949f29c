"""Signs of URL spaces that never end: calendars, repeating paths, piling parameters.

A link with such a sign is a suspect, and counts against a family of similar URLs. A site takes a limited number
from each family. A link is also a suspect if its parent page says nothing new; if such a page turns out to have
text of its own, it is cleared, which makes room for the next.
"""

import re
from collections import Counter

from searchsite.text.ids import stable_id
from searchsite.text.urls import Parts, parts_of
from searchsite.text.urls.calendars import pages_through_time

SUSPECTS_PER_FAMILY = 200
MAX_SEGMENTS = 24
MAX_PARAMETERS = 12
MANY_FILTERS = 3
NAMING = re.compile(
    r"(p|pg|start|offset)=\d+|(id|page|pagename|title|slug|article|doc|document|entry|post|story|topic)=.+",
    re.IGNORECASE,
)
# The names of families. They are hashed into stored ids. New text clears only a suspect of the second row.
CALENDAR, PARAMETERS, FOLDERS = "calendar", "parameters", "folders"
DATE_ARCHIVE, DEEP, VARIANTS = "diary", "deep", "variants"


def is_repetitive(parts: Parts) -> bool:
    """Whether the URL has the look of a relative link that was followed round and round."""
    if parts.path.count("/") > 3:
        segments = [segment for segment in parts.path.split("/") if segment]
        names = Counter(segment for segment in segments if not segment.isdigit())
        if len(segments) > MAX_SEGMENTS or max(names.values(), default=0) > 3:
            return True
    return parts.query.count("&") >= MAX_PARAMETERS


def family_of(url: str) -> int:
    """The same number for URLs that differ only in their numbers, their deeper folders, and their parameters or,
    if they have none, their last name."""
    parts = parts_of(url)
    path = parts.path if parts.query else parts.path.rstrip("/").rpartition("/")[0]
    return stable_id(parts.host + "/".join(re.sub(r"\d+", "0", path).split("/")[:3]))


def family_on_host(url: str, name: str) -> int:
    """By host, since a trap has many ways in."""
    return stable_id(f"{parts_of(url).host} {name}")


def suspected_family(url: str, parent: str, parent_family: int | None, parent_has_nothing_new: bool) -> int | None:
    """The family that a link counts against, or None if nothing is wrong with it."""
    if sign := _sign_of(url, parent):
        return family_on_host(url, sign)
    if parent_has_nothing_new or (parent_family and _is_same_page(url, parent) and url.count("&") > parent.count("&")):
        return parent_family or family_of(parent)
    return None


def can_be_cleared(url: str, parent: str, family: int | None) -> bool:
    """A calendar's events and a filtered list's items always read as new text, so that cannot clear them."""
    return not (sign := _sign_of(url, parent)) or family != family_on_host(url, sign)


def goes_round(url: str, parent: str) -> bool:
    """Whether the link adds a folder that its path has already, as a relative one does that every page repeats."""
    folders = _folders_of(url)
    added = folders[len(_folders_of(parent)) :]
    return any(folders.count(name) > 1 for name in added if not name.isdigit())


def _sign_of(url: str, parent: str) -> str:
    if pages_through_time(url, parent):
        return CALENDAR
    if "?" in parent and _is_same_page(url, parent):
        return PARAMETERS if _parameters_pile_up(url, parent) else ""
    return FOLDERS if _folders_pile_up(url, parent) else ""


def _is_same_page(url: str, parent: str) -> bool:
    return url.partition("?")[0] == parent.partition("?")[0]


def _parameters_pile_up(url: str, parent: str) -> bool:
    """Filters that are added or swapped, or a value that grows, as a return address does that holds the last one."""
    filters, before = _filters_in(url), _filters_in(parent)
    added = set(filters) - set(before)
    is_numbered = len(added) == 1 and added.pop().partition("=")[2].isdigit()  # ?cat=1&story=7
    if len(filters) == len(before):
        if len(filters) >= MANY_FILTERS and filters != before and not is_numbered and not re.search(r"[?&]id=", url):
            return True
    elif set(filters) >= set(before) and len(filters) > len(before):
        names = [pair.partition("=")[0] for pair in parts_of(url).query.split("&")]
        return len(filters) >= MANY_FILTERS or not is_numbered or len(set(names)) < len(names)
    growth = url[len(parent) :] if url.startswith(parent) else ""
    is_a_longer_name = growth.isalnum() and bool(NAMING.fullmatch(parts_of(url).query.rpartition("&")[2]))
    # ?n=1 may well link to ?n=12, and ?title=Otter to ?title=Otters.
    return bool(growth) and not growth.isdigit() and not is_a_longer_name and not growth.startswith("&")


def _filters_in(url: str) -> list[str]:
    """Its parameters, beside one of each kind that names or numbers real pages."""
    pairs = parts_of(url).query.split("&")
    for naming in {found[1] or found[2]: found[0] for found in map(NAMING.fullmatch, pairs) if found}.values():
        pairs.remove(naming)
    return pairs


def _folders_pile_up(url: str, parent: str) -> bool:
    if url.count("/") <= max(parent.count("/"), 4) or not url.startswith(parent.rpartition("/")[0]):
        return False
    folders = _folders_of(url)
    return len(folders) > 7 or any(count > 1 for name, count in Counter(folders).items() if not name.isdigit())


def _folders_of(url: str) -> list[str]:
    return url.partition("?")[0].split("/")[3:-1]
