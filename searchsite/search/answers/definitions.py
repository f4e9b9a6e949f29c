"""A question about a name, such as max_connections, is answered by its definition and not by one that mentions it."""

from itertools import takewhile

from searchsite.search.page_texts.prepared_pages import PreparedPage
from searchsite.search.query.matching import Match
from searchsite.text.analysis.tokens import identifiers_of, lower, tails_of, terms_of

SHARE_OF_A_SUBJECT = 0.7  # of the question's IDF. With less, it may ask what else goes with the name.


def subject_of(match: Match) -> str:
    """The question's one identifier, if it asks about little else."""
    if len(match.identifiers) != 1:
        return ""
    pieces = terms_of(name := match.identifiers[0])
    own = sum(match.idfs[unit] for unit in match.content_units if unit.terms[0] in (*pieces, "".join(pieces)))
    return name if own >= SHARE_OF_A_SUBJECT * sum(map(match.idfs.__getitem__, match.content_units)) else ""


def defines(page: PreparedPage, place: int, subject: str) -> bool | None:
    """Whether the block is in the subject's definition, or in another's. None if it is in no definition."""
    last = page.name_above(place)
    above = map(page.blocks.__getitem__, range(-1 if last is None else last, -1, -1))
    if not (terms := [block.text for block in takewhile(lambda block: block.kind == "term", above)]):
        return None
    return any(subject in tails_of(name) for chunk in lower(" ".join(terms)).split() for name in identifiers_of(chunk))
