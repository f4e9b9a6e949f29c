from dataclasses import dataclass, field

from searchsite.search.backends.interface import PassageHit


@dataclass
class Hit:
    """A page and its score. The orders give a group of copies the id of its original."""

    url_id: int
    score: float = 0
    parts: dict[str, float] = field(default_factory=dict)  # summed
    factors: dict[str, float] = field(default_factory=dict)  # multiplied
    tier: int = 0  # a higher one comes first, whatever the score
    coverage: float = 0  # the share of the query's words that it has, by IDF
    length: float = 1  # of its text, relative to the mean
    passage: PassageHit | None = None  # that the snippet should come from
    passage_is_by_meaning: bool = False
    pinned: bool = False
