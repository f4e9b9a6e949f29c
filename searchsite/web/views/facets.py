"""The facets beside the results."""

import re
from typing import Any

from searchsite.search import fields
from searchsite.search.engine import Answer
from searchsite.search.results.facets import as_filter


def facets_of(answer: Answer) -> list[tuple[str, list[dict[str, Any]]]]:
    """Each facet that would narrow the results, or that does. Hosts stand in for sources where there is only one."""
    facets = []
    for field in map(fields.named, dict.fromkeys([*(each.name for each in fields.facets()), *answer.facets])):
        choices = [_choice(answer.query, field, *each) for each in answer.facets.get(field.name, {}).items()]
        narrows = any(choice["count"] < answer.total for choice in choices) and (len(choices) > 1 or field.ignores_case)
        narrows &= field.name != "site" or len(answer.facets.get("source", ())) < 2
        if narrows or any(choice["chosen"] for choice in choices):
            facets.append((field.label, choices))
    return facets


def _choice(query: str, field: fields.Field, value: str, count: int) -> dict[str, Any]:
    without, chosen = re.subn(rf'(?i)(?<!\S){field.name}:("?){re.escape(value)}\1(?!\S)', "", query)
    return {
        "value": field.value_names.get(value, value),
        "count": count,
        "chosen": bool(chosen),
        "query": " ".join((without if chosen else f"{query} {as_filter(field.name, value)}").split()),
    }
