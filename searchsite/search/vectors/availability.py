"""The way in for a search. numpy is imported only once there are vectors, so nothing else pays for it."""

from typing import TYPE_CHECKING

from searchsite.opensearch_address import opensearch_address
from searchsite.search.backends.interface import Reader
from searchsite.search.query.matching import Match
from searchsite.search.vectors.progress import model_row

if TYPE_CHECKING:
    from searchsite.search.vectors.meaning import Meaning
    from searchsite.search.vectors.space import Space


def current_space() -> "Space | None":
    """None if meaning is off, or no page is embedded yet."""
    if (row := model_row()) is None or not row.stamp:
        return None
    from searchsite.search.vectors.space import space_of

    return space_of(row)


def update_shared_index() -> None:
    """Fill pgvector from the stored vectors, if it is to be used. This needs no model."""
    if opensearch_address() and (row := model_row()) and row.probe:
        from searchsite.search.vectors.calibration import Calibration
        from searchsite.search.vectors.pgvector_index import PgvectorIndex

        PgvectorIndex(row.generation, Calibration(row.probe).size).follow(thoroughly=True)


def meaning_of(match: Match, reader: Reader) -> "Meaning | None":
    """None if the query has no words, or there is no model to be had."""
    if not match.units or (space := current_space()) is None or (query := space.encode(match.tree.words)) is None:
        return None
    from searchsite.search.vectors.meaning import Meaning

    return Meaning(space, query[0], match.allowed, reader)
