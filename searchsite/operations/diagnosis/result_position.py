"""Where one page stands in a query's results."""

from dataclasses import dataclass

from searchsite.config import config
from searchsite.corpus.viewers import STRANGER, Viewer
from searchsite.search import engine
from searchsite.search.backends.interface import Reader, Search
from searchsite.search.backends.queries import Term, all_of, among
from searchsite.search.indexing.opening import consistently
from searchsite.search.query.parser import parse
from searchsite.search.ranking.hits import Hit
from searchsite.search.ranking.pinning import with_pinned
from searchsite.text.ids import stable_id

LOOKED_THROUGH = 1000


@dataclass
class Placing:
    total: int
    position: int | None = None
    hit: Hit | None = None  # None if the page does not match
    top_score: float = 0
    lacking: tuple[str, ...] = ()  # the query's words that the page does not have

    def in_words(self) -> str:
        lacks = f" It lacks {', '.join(f'“{word}”' for word in self.lacking)}." if self.lacking else ""
        if self.hit is None:
            return f"It does not match the query.{lacks or ' A phrase, an exclusion or a filter rules it out.'}"
        if self.position is None:
            return f"It is below the first {LOOKED_THROUGH:,} of {self.total:,} results.{lacks}"
        if self.hit.pinned:
            return f"It is result {self.position:,} of {self.total:,}, because it is pinned for this query."
        against = f", against {self.top_score:.2f} for the first" if self.position != 1 else ""
        return (
            f"It is result {self.position:,} of {self.total:,}, with a score of {self.hit.score:.2f}{against}.{lacks}"
        )


def place_of(url: str, query: str, viewer: Viewer = STRANGER) -> Placing:
    """`url` is an original, and stands for its copies and editions too."""
    url_id, typed, weights = stable_id(url), parse(query), config().search_weights

    def job(reader: Reader) -> Placing:
        understood = engine.understand(typed, reader, mend=True, by_meaning=True)
        match = understood.match
        listed = with_pinned(match.pages, understood.pinned)
        group = next(iter(reader.search(Search(among([url_id]), 1, numbers=("group",)))[0].numbers["group"]), url_id)
        own = [listed, *(unit.anywhere() for unit in match.content_units)]
        counted, matches, *words = reader.search(
            Search(listed, total=True, collapse=True),
            *(Search(all_of([Term("group", group), each]), 1) for each in own),
        )
        lacking = tuple(unit.word for unit, found in zip(match.content_units, words, strict=True) if not found.ids)
        if not matches.ids:
            return Placing(counted.total, lacking=lacking)
        hits = engine.retrieve(understood, reader, "best", LOOKED_THROUGH, weights)
        hits = engine.rescore(hits, understood, reader, "best", weights)
        hits = engine.page(hits, understood, 0, LOOKED_THROUGH)
        position, hit = next(((n, hit) for n, hit in enumerate(hits, 1) if hit.group == group), (None, Hit(url_id)))
        return Placing(counted.total, position, hit, hits[0].score, lacking)

    return consistently(job, viewer)
