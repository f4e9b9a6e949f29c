"""Where one page stands in a query's results."""

from dataclasses import dataclass

from searchsite.config import config
from searchsite.search.backends.interface import Reader
from searchsite.search.backends.queries import Term, all_of
from searchsite.search.indexing.reading import consistently
from searchsite.search.query import matching, spelling
from searchsite.search.query.parser import parse
from searchsite.search.ranking.evidence import gather
from searchsite.search.ranking.scoring import Hit, best, weigh
from searchsite.search.results.listing import in_order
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
        place = f"result {self.position:,}" if self.position else f"below the first {LOOKED_THROUGH:,}"
        against = f", against {self.top_score:.2f} for the first" if self.position != 1 else ""
        return f"It is {place} of {self.total:,}, with a score of {self.hit.score:.2f}{against}.{lacks}"


def place_of(url: str, query: str) -> Placing:
    url_id, typed, weights = stable_id(url), parse(query), config().search_weights

    def job(reader: Reader) -> Placing:
        corrected = spelling.check(typed, reader).corrected
        match, page = matching.read(parse(corrected[:2000]) if corrected else typed, reader), Term("id", url_id)
        placing = Placing(reader.count(match.pages))
        placing.lacking = tuple(u.word for u in match.content_units if not reader.has(all_of([page, u.anywhere()])))
        if reader.has(all_of([page, match.pages])):
            hits = in_order(best(match, reader, LOOKED_THROUGH, weights), 0, LOOKED_THROUGH)
            placing.position = next((n for n, hit in enumerate(hits, 1) if hit.url_id == url_id), None)
            placing.hit = weigh(gather(match, reader, [url_id]), weights)[0]
            placing.top_score = hits[0].score
        return placing

    return consistently(job)
