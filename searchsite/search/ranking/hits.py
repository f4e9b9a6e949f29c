"""A page and its score, and the order of many."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from searchsite.corpus.db.compiled_queries import Ids, compiled
from searchsite.corpus.models import Url
from searchsite.corpus.viewers import Viewer
from searchsite.corpus.writing.content import is_in_parts
from searchsite.search.backends.interface import PassageHit
from searchsite.search.page_texts.excerpts import Position
from searchsite.search.page_texts.loading import LoadedPage, load_pages
from searchsite.search.query.matching import counted_words
from searchsite.search.query.parser import Tree

_addresses = compiled(lambda: Url.objects.filter(id__in=Ids(0)).values_list("id", "address"))


@dataclass(frozen=True)
class OtherEdition:
    name: str  # its version, or its language's code
    url: str


class Hit(NamedTuple):
    url_id: int
    score: float = 0
    parts: Mapping[str, float] = {}  # summed
    factors: Mapping[str, float] = {}  # multiplied
    tier: int = 0  # a higher one comes first, whatever the score
    original: int | None = None  # its group, if that may have other pages
    coverage: float = 0  # the share of the query's words that it has, by IDF
    length: float = 1  # of its text, relative to the mean
    passage: PassageHit | None = None  # that the snippet should come from
    passage_is_by_meaning: bool = False
    position: Position | None = None  # of the sentence or row that best answers a question
    pinned: bool = False
    page: LoadedPage | None = None  # see `with_pages`
    versions: Sequence[OtherEdition] = ()  # see results/editions
    translations: Sequence[OtherEdition] = ()
    other_editions: frozenset[str] = frozenset()  # the addresses of all, which are never listed as its copies

    @property
    def group(self) -> int:
        return self.original or self.url_id

    def times(self, name: str, factor: float) -> "Hit":
        return self._replace(score=self.score * factor, factors={**self.factors, name: factor})

    def as_copy(self, url_id: int) -> "Hit":
        """The same hit on another page of its group. A passage's place holds only in the page that was scored."""
        if url_id == self.url_id:
            return self
        return self._replace(url_id=url_id, original=self.group, passage=None, position=None, page=None)


def with_pages(hits: Sequence[Hit], viewer: Viewer, tree: Tree) -> list[Hit]:
    """Each with its stored page, which is read only once. One that is gone or hidden by now is left out."""
    unread = [hit.url_id for hit in hits if not hit.page]
    pages = load_pages(unread, viewer) if unread else {}
    return [_with_page(hit, page, tree) for hit in hits if (page := hit.page or pages.get(hit.url_id))]


def _with_page(hit: Hit, page: LoadedPage, tree: Tree) -> Hit:
    if not is_in_parts(page.content):
        return hit._replace(page=page)
    passage = hit.passage
    page = page.narrowed(counted_words(tree), range(passage.start, passage.end) if passage else None)
    passage = passage and passage._replace(start=max(0, passage.start - page.offset), end=passage.end - page.offset)
    return hit._replace(page=page, passage=passage)


def standing(hit: Hit) -> tuple[int, float]:
    """Lower is better. The index's sums differ in their last digits with the order of adding."""
    return -hit.tier, -float(f"{hit.score:.6g}")


def in_order(hits: Sequence[Hit], start: int, end: int) -> list[Hit]:
    """A slice of the hits, best first. Ties go by URL, so that a page of results is the same on every machine."""
    standings = list(map(standing, hits))
    shown, counts = set(sorted(standings)[start:end]), Counter(standings)
    tied = [hit.group for hit, own in zip(hits, standings, strict=True) if own in shown and counts[own] > 1]
    addresses = dict(_addresses(tied)) if tied else {}
    places = sorted(range(len(hits)), key=lambda place: (standings[place], addresses.get(hits[place].group, "")))
    return [hits[place] for place in places[start:end]]
