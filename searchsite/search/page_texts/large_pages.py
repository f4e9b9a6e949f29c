"""Which part of a very large page a search quotes."""

import re
from collections.abc import Sequence
from itertools import islice

from searchsite.corpus.writing.content import BETWEEN_PARTS
from searchsite.text.analysis.counting import spaced_key
from searchsite.text.analysis.tokens import fold

PLACES_TRIED = 2000
NEAR = 150  # bytes: about a row of a table
SHORTEST_STEM, LONGEST_ENDING = 4, 3


def best_part(folded: bytes, keys: Sequence[str]) -> int:
    """The first where most of the words stand near the rarest. Best of all is that they stand in a row."""
    keys = list(map(fold, keys))
    found = (next((form for form in _forms_of(key) if form in folded), None) for key in keys)
    forms = list(filter(None, found))
    if len(keys) > 1 and (in_a_row := spaced_key(" ".join(keys))) in folded:
        forms = [in_a_row]
    if not forms:
        return 0
    rarest = min(forms, key=folded.count) if len(forms) > 1 else forms[0]
    places = (match.start() for match in islice(re.finditer(re.escape(rarest), folded), PLACES_TRIED))
    best = max(places, key=lambda at: sum(form in folded[max(0, at - NEAR) : at + NEAR] for form in forms))
    return folded.count(BETWEEN_PARTS, 0, best)


def _forms_of(key: str) -> list[bytes]:
    """As a whole word, as the start of one, with another ending, and inside one."""
    stem = key[: max(SHORTEST_STEM, len(key) - LONGEST_ENDING)]
    return [spaced_key(key), spaced_key(key).rstrip(), spaced_key(stem).rstrip(), spaced_key(key).strip()]
