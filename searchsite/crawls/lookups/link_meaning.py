"""How near a link's text is to a word in meaning: "Parental leave" is a lead for "maternity"."""

from collections.abc import Iterable

from searchsite.corpus.db.bulk import batches
from searchsite.search.vectors.availability import current_space

WEIGHT, UNRELATED = 4.0, 0.2  # beside the weights in `link_scorer`
TEXTS_AT_ONCE, TEXTS_A_ROUND, MOST_TEXTS = 32, 600, 3000  # each takes 2 ms or so


class LinkMeaning:
    """With no model, every score is 0."""

    def __init__(self, phrase: str) -> None:
        self._space = current_space()
        self._phrase = self._space.encode(phrase) if self._space else None
        self._texts: dict[int, str] = {}  # by URL id
        self._scores: dict[str, float] = {}

    @property
    def is_on(self) -> bool:
        return self._phrase is not None

    def note(self, url_id: int, texts: Iterable[str]) -> None:
        """The longest text says most: the others tend to be "Next" and "Section 2"."""
        self._texts[url_id] = max([self._texts.get(url_id, ""), *texts], key=lambda text: (len(text), text))

    def compare(self, url_ids: Iterable[int]) -> None:
        """Embed the texts of the first few of these that are new. It is slow, so call it outside the write lock."""
        if self._space is None or self._phrase is None:
            return
        texts = dict.fromkeys(text for pk in url_ids if (text := self._texts.get(pk)) and text not in self._scores)
        for batch in batches(list(texts)[: min(TEXTS_A_ROUND, MOST_TEXTS - len(self._scores))], TEXTS_AT_ONCE):
            if (vectors := self._space.encode(*batch)) is not None:
                similarities = self._space.calibration.similarity(vectors @ self._phrase[0]).tolist()
                self._scores |= {t: WEIGHT * max(0, s - UNRELATED) for t, s in zip(batch, similarities, strict=True)}

    def score(self, url_id: int) -> float:
        return self._scores.get(self._texts.get(url_id, ""), 0)
