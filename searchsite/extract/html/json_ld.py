"""JSON-LD as sites write it, which is often not JSON."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from html import unescape
from typing import Any

Thing = dict[str, Any]
ARTICLE_TYPE = re.compile(r"Article|BlogPosting|Report")
WRAPPERS = ("@graph", "mainEntity")
DEEPEST_WRAPPING = 5
MEMBER = re.compile(r"""(@type|datePublished)["']?\s*:[\s\[]*["']([^"']{1,80})""")


def things_in(script: str) -> list[Thing]:
    with suppress(ValueError, RecursionError):
        return list(_unwrapped(json.loads(script, strict=False)))
    return _salvaged(unescape(script))


def _unwrapped(data: Any, depth: int = 0) -> Iterator[Thing]:
    if depth > DEEPEST_WRAPPING:
        return
    if isinstance(data, dict):
        yield data
        data = [data.get(key) for key in WRAPPERS]
    for item in data if isinstance(data, list) else ():
        yield from _unwrapped(item, depth + 1)


def _salvaged(script: str) -> list[Thing]:
    """What a script with a stray comma, quote or comment says of its one article."""
    members: dict[str, list[str]] = {"@type": [], "datePublished": []}
    for key, value in MEMBER.findall(script):
        members[key].append(value)
    if len(set(members["datePublished"])) != 1:
        return []
    return [{"@type": members["@type"], "datePublished": members["datePublished"][0]}]


def is_an_article(thing: Thing) -> bool:
    return bool(ARTICLE_TYPE.search(str(thing.get("@type"))))


def values_of(things: list[Thing], key: str) -> Iterator[str]:
    for thing in things:
        value = thing.get(key)
        value = value[0] if value and isinstance(value, list) else value
        if value := value.get("@value") if isinstance(value, dict) else value:
            yield unescape(str(value))
