"""The facets beside the results."""

import re
from typing import Any

from django.conf.locale import LANG_INFO

from searchsite.search.engine import Answer

TITLES = {"source": "Source", "site": "Site", "lang": "Language", "kind": "Kind"}
LANGUAGES = {code.partition("-")[0]: str(info["name"]) for code, info in reversed(LANG_INFO.items()) if "name" in info}
LANGUAGES |= {"zh": "Chinese", "none": "Unknown"}


def facets_of(answer: Answer) -> list[tuple[str, list[dict[str, Any]]]]:
    """Each facet that would narrow the results, or that does. Hosts stand in for sources where there is only one."""
    facets = []
    for name, title in TITLES.items():
        choices = [_choice(answer.query, name, *each) for each in answer.facets.get(name, {}).items()]
        narrows = len(choices) > 1 and (name != "site" or len(answer.facets["source"]) < 2)
        if narrows or any(choice["chosen"] for choice in choices):
            facets.append((title, choices))
    return facets


def _choice(query: str, name: str, value: str, count: int) -> dict[str, Any]:
    without, chosen = re.subn(rf'(?i)(?<!\S){name}:("?){re.escape(value)}\1(?!\S)', "", query)
    added = f'{query} {name}:"{value}"' if " " in value else f"{query} {name}:{value}"
    return {
        "value": LANGUAGES.get(value, value) if name == "lang" else value,
        "count": count,
        "chosen": bool(chosen),
        "query": " ".join((without if chosen else added).split()),
    }
