"""The fields of an index entry. Text arrives already cut into terms by `text.tokens`, with spaces between."""

from typing import Any

from searchsite.text.analysis.languages import DEFAULT

VERSION = 3  # raise it when the fields or the terms in them change: every index then rebuilds itself
GAP = "|"  # takes a position but is not indexed, so that no phrase runs from one block into the next
NO_DATE = -(2**62)

STEMMED = ("text", "title", "headings", "link_text", "parts")
TEXT_FIELDS = {  # and what is kept of each term
    "text": "freq",
    "title": "position",
    "headings": "freq",
    "link_text": "freq",
    "parts": "freq",  # of camelCase names and of compounds
    "exact": "position",  # the title and the main text, folded but not stemmed
    "aside": "position",  # the same for menus, footers and keywords
    "identifier": "freq",
    # Names, each as one term: see indexing/names.
    "definition": "freq",
    "link_name": "freq",
    "whole_title": "freq",
    "label": "basic",  # whole titles and headings, for suggestions
    "tally": "basic",  # "otter:3": an index does not tell exactly how often a term stands in a page, so the terms do
}
MEASURED = tuple(name for name in TEXT_FIELDS if TEXT_FIELDS[name] != "basic")
LABELS = ("address", "domain", "locale")
FACETS = ("site", "lang", "kind", "sites")  # the host; and the key of the page's corpus.memberships.Membership
# Numbers that can be searched for. A page and its copies are a group, which has the id of the original.
KEYS = ("id", "published", "group", "is_copy", "is_grouped")
NUMBERS = ("host", "sites_id", "length", "children", "inbound", "depth", *(f"{field}_length" for field in MEASURED))

# By field; and under "passages", the first block, the end and the stems of each.
Entry = dict[str, Any]


def in_language(stems: str, language: str) -> str:
    """Stems are marked with their language, so that a German stem never meets an English word that looks like it."""
    if language == DEFAULT or not stems:
        return stems
    return " ".join(f"{language}:{stem}" for stem in stems.split())
