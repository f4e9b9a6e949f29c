"""The way in for a search. numpy is imported only once there are vectors, so nothing else pays for it."""

from typing import TYPE_CHECKING

from searchsite.opensearch_address import opensearch_address
from searchsite.search.backends.interface import Reader
from searchsite.search.query.language import is_english_on_english_pages, unknown_share
from searchsite.search.query.matching import Match
from searchsite.search.vectors.encoders import chosen_models
from searchsite.search.vectors.progress import searchable_rows

if TYPE_CHECKING:
    from searchsite.search.vectors.meaning import Meaning
    from searchsite.search.vectors.space import Space


def current_space(*, for_english: bool = True) -> "Space | None":
    """None if meaning is off, or no page is embedded yet."""
    if not (rows := searchable_rows(for_english=for_english)):
        return None
    from searchsite.search.vectors.space import spaces_of

    *preferred, last = spaces_of(rows)
    return next((space for space in preferred if space.has_model()), last)


def update_shared_index() -> None:
    """Fill pgvector from the stored vectors, if it is to be used. This needs no model."""
    if opensearch_address():
        from searchsite.search.vectors.calibration import Calibration
        from searchsite.search.vectors.pgvector_index import PgvectorIndex

        for row in searchable_rows():
            PgvectorIndex(row.generation, Calibration(row.probe).size).follow(thoroughly=True)


def meaning_of(match: Match, reader: Reader) -> "Meaning | None":
    """None if the query has no words, or there is no model to be had."""
    if not match.units or not chosen_models():
        return None
    is_english = is_english_on_english_pages(match, reader)
    if (space := current_space(for_english=is_english)) is None or (query := space.encode(match.tree.words)) is None:
        return None
    from searchsite.search.vectors.meaning import Meaning

    foreign_share = 0 if is_english else unknown_share(match.content_units, reader)
    meaning = Meaning(space, query[0], match.allowed, reader, foreign_share)
    if meaning.near and space.spells_out(match.tree.words) and unknown_share(match.content_units, reader) == 1:
        meaning.keep_only_very_near()
    return meaning
