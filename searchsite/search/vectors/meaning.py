"""How near the pages are to a query, in meaning."""

from collections.abc import Collection, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from searchsite.corpus.db.bulk import batches
from searchsite.search.backends.interface import PassageHit, Reader, Search
from searchsite.search.backends.queries import EVERYTHING, Query, among, filtered
from searchsite.search.indexing.viewer_reader import filter_of
from searchsite.search.vectors import storage
from searchsite.search.vectors.space import Space
from searchsite.search.vectors.storage import Vectors

ROUGHLY_NEAR, COMPARED, NEAR_PAGES = 300, 80, 40
GROWTH = 4
CHECKED_AT_ONCE = 100  # of the roughly near pages: as a rule, the first of them are enough
FEW_ALLOWED = 3000  # a filter that leaves more is applied after the rough search, and not before
# Similarities, on the scale of `Calibration.similarity`.
NEAR_ENOUGH = 0.29  # for a page with none of the query's words to be listed
NEAR_IN_TRANSLATION, LEAD = 0.2, 0.15  # across languages less is enough, for a page that far ahead of the 40th
VERY_NEAR = 0.45  # a model matches made-up words by their letters, and on a large site finds some page at 0.3 or 0.4
UNRELATED, LEAST_SPREAD = 0.12, 0.1
FEEDBACK_PAGES, FEEDBACK = 5, 0.3
FOREIGN_EMPHASIS = 3  # the few words that two languages share say little


class Nearness(NamedTuple):
    whole: float
    best: PassageHit  # whose score is its similarity
    opening: Vectors


class Meaning:
    def __init__(self, space: Space, query: Vectors, allowed: Query, reader: Reader, foreign_share: float) -> None:
        """`foreign_share` is how much of the query seems to be in another language than the pages."""
        self._space, self._query = space, query
        self._emphasis = 1 + FOREIGN_EMPHASIS * foreign_share
        self._known: dict[int, Nearness] = {}
        groups = self._roughly_near(allowed, reader)
        self._compare(groups)
        nearest = sorted(self._known, key=lambda url_id: -self._known[url_id].whole)[:NEAR_PAGES]
        enough = NEAR_ENOUGH
        if foreign_share and nearest:
            enough = min(enough, max(NEAR_IN_TRANSLATION, self._known[nearest[-1]].best.score + LEAD))
        # The pages that match by meaning alone, the nearest first, each with its group.
        self.near = {pk: groups[pk] for pk in nearest if self._known[pk].best.score >= enough}

    def keep_only_very_near(self) -> None:
        self.near = {pk: group for pk, group in self.near.items() if self._known[pk].best.score >= VERY_NEAR}

    def passage_of(self, url_id: int) -> PassageHit | None:
        return self._known[url_id].best if url_id in self._known else None

    def scores(self, url_ids: Collection[int], so_far: Mapping[int, float] | None = None) -> dict[int, float]:
        """From 0 for the 40th nearest page to 1 for the nearest, or more for a query in another language.

        Pages without vectors are left out. With `so_far`, pages gain by being like those that score best there:
        pseudo-relevance feedback.
        """
        self._compare([url_id for url_id in url_ids if url_id not in self._known])
        if not self._known:
            return {}
        similarities = np.array([each.whole for each in self._known.values()])
        if leaders := sorted(self._known.keys() & (so_far or {}), key=lambda pk: -(so_far or {})[pk])[:FEEDBACK_PAGES]:
            weights = np.array([(so_far or {})[pk] for pk in leaders]) + 1e-9
            typical = np.average([self._known[pk].opening for pk in leaders], axis=0, weights=weights)
            alike = self._space.calibration.similarity(np.array([n.opening for n in self._known.values()]) @ typical)
            similarities += FEEDBACK * (alike - alike.mean())
        ranked = np.sort(similarities)[::-1]
        floor = max(ranked[NEAR_PAGES] if len(ranked) > NEAR_PAGES else 0, UNRELATED)
        scaled = self._emphasis * np.maximum(similarities - floor, 0) / max(ranked[0] - floor, LEAST_SPREAD)
        return {pk: score for pk, score in zip(self._known, scaled.tolist(), strict=True) if pk in url_ids}

    def similarities_of(self, texts: Sequence[str]) -> list[float] | None:
        """Of texts that have no stored vectors. None while the model is away."""
        vectors = self._space.encode(*texts)
        return None if vectors is None else self._similarities(vectors)

    def _roughly_near(self, allowed: Query, reader: Reader) -> dict[int, int]:
        """One page of each group that the filters allow, with the group's id."""
        few, is_limited, pages = None, not filter_of(reader).shows_all, max(reader.size_with_replaced, 1)
        is_narrow = allowed != EVERYTHING or (is_limited and pages <= FEW_ALLOWED)
        if is_narrow and len(ids := reader.scores(allowed, FEW_ALLOWED + 1)) <= FEW_ALLOWED:
            few = ids
        spread = reader.size / pages if is_limited and few is None else 1  # all pages, for each visible one
        asked, firsts = max(ROUGHLY_NEAR, int(2 * COMPARED * spread)), dict[int, int]()
        while True:
            for batch in batches(self._space.roughly_near(self._query, asked, few), int(CHECKED_AT_ONCE * spread)):
                [found] = reader.search(Search(filtered(among(batch), allowed), len(batch), numbers=("group",)))
                groups = dict(zip(found.ids, found.numbers["group"], strict=True))
                for url_id in filter(groups.__contains__, batch):
                    firsts.setdefault(groups[url_id], url_id)
                if len(firsts) >= COMPARED:
                    break
            if len(firsts) >= COMPARED or not is_limited or few is not None or asked >= reader.size:
                break
            asked *= GROWTH  # hidden pages may have taken the places
        return {url_id: group for group, url_id in list(firsts.items())[:COMPARED]}

    def _compare(self, url_ids: Collection[int]) -> None:
        """The best passage counts half. The opening and the mean of the passages say what the whole page is about."""
        if not (pages := storage.vectors_of(url_ids, self._space.generation) if url_ids else {}):
            return
        of_passages = iter(self._similarities(np.concatenate([own.vectors for own in pages.values()])))
        means = self._similarities(storage.normalized(np.array([own.vectors.sum(axis=0) for own in pages.values()])))
        for (url_id, (passages, vectors)), mean in zip(pages.items(), means, strict=True):
            each = list(islice(of_passages, len(passages)))
            _, start, end = passages.item(each.index(max(each)))
            best = PassageHit(url_id, start, end, max(each))
            self._known[url_id] = Nearness((each[0] + mean + 2 * best.score) / 4, best, vectors[0])

    def _similarities(self, vectors: Vectors) -> list[float]:
        """`@` rounds a row by its place in the matrix, and equal pages must tie."""
        return list(self._space.calibration.similarity(np.einsum("ij,j", vectors, self._query)).tolist())
