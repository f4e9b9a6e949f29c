"""Lists of groups' names, such as: hr, /sales/north, "Sales, EMEA". A name with a comma stands in quotes, as in CSV."""

import re
from collections.abc import Collection, Iterable

from searchsite.text.analysis.tokens import clean

KEYWORDS = ("public", "users", "private")  # of a site's `visible`; in quotes or in another case, a group's name
QUOTED = r'"(?:[^"]|"")*"'
ITEM = re.compile(rf"\s*((?:\w+:)?{QUOTED}(?=\s*(?:,|$))|[^,]+)")
GUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)


def items_of(text: str) -> list[str]:
    """Still in their quotes."""
    return [item for each in ITEM.findall(text) if (item := each.strip())]


def unquoted(item: str) -> str:
    return item[1:-1].replace('""', '"').strip() if re.fullmatch(QUOTED, item) else item


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def split_groups(text: str) -> list[str]:
    return [name for item in items_of(text) if (name := unquoted(item))]


def join_groups(names: Iterable[str]) -> str:
    return ",".join(name if _is_plain(name) else quoted(name) for name in sorted(set(names)))


def stored_groups(text: str) -> list[str]:
    """Quotes that `join_groups` would not have written are part of a name that was stored before there was quoting."""
    is_joined = '"' in text and join_groups(names := split_groups(text)) == text
    return names if is_joined else [name.strip() for name in text.split(",")]


def groups_in(visible: str) -> list[str]:
    """Of a site's stored `visible`."""
    return [] if visible in KEYWORDS else stored_groups(visible)


def is_in_any(names: Iterable[str], groups: Collection[str]) -> bool:
    """Case counts, but not in a GUID."""
    return any(
        name in groups or (GUID.fullmatch(name) and (name.lower() in groups or name.upper() in groups))
        for name in names
    )


def _is_plain(name: str) -> bool:
    return name == clean(name) and name.lower() not in KEYWORDS and not re.search('[,"]', name)
