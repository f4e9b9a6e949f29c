"""What a model makes of a few sentences that have nothing in common.

That tells one model from another, whatever its name. It also shows what cosine means "unrelated": about 0 for some
models, and 0.7 for others.
"""

from typing import Self

import numpy as np

from searchsite.search.vectors.encoders import Encoder
from searchsite.search.vectors.storage import Vectors

SENTENCES = (
    "The violin section tuned before the concert.",
    "Invoices are due within thirty days.",
    "Glaciers carve valleys over thousands of years.",
    "Whisk the eggs with sugar until pale.",
    "The compiler reports an unused variable.",
    "She scored in the last minute of the match.",
    "Parliament debated the bill until midnight.",
    "Take two tablets after meals.",
    "Foxes hunt mice at the edge of the wood.",
    "The night train leaves from platform four.",
    "Tighten the bolts of the roof beam.",
    "A prime number has exactly two divisors.",
)
SAME_MODEL = 0.98  # two processors round differently


class Calibration:
    def __init__(self, probe: bytes | memoryview) -> None:
        self.probe = bytes(probe)
        self._vectors = np.frombuffer(self.probe, np.float32).reshape(len(SENTENCES), -1)
        self.size: int = self._vectors.shape[1]
        self._centre = self._vectors.mean(axis=0)
        self._unrelated = min(float((self._vectors @ self._vectors.T)[np.triu_indices(len(SENTENCES), 1)].mean()), 0.95)

    @classmethod
    def of(cls, encoder: Encoder) -> Self:
        return cls(encoder.encode_passages(SENTENCES).tobytes())

    def is_like(self, other: "Calibration") -> bool:
        return self.size == other.size and bool((self._vectors * other._vectors).sum(axis=1).mean() >= SAME_MODEL)

    def fits(self, encoder: Encoder) -> bool:
        """A quicker test, by one sentence as a query. A prompt for queries moves that a little."""
        [vector] = encoder.encode_queries(SENTENCES[:1])
        return len(vector) == self.size and bool(self.similarity(self._vectors[0] @ vector) > 0.6)

    def similarity(self, cosines: Vectors) -> Vectors:
        """0 for unrelated texts and 1 for the same, with any model."""
        return (cosines - self._unrelated) / (1 - self._unrelated)

    def signs(self, vectors: Vectors) -> bytes:
        """A bit for each number, filled up to whole 64-bit words. Vectors that are near differ in few."""
        return np.packbits(np.pad(vectors > self._centre, ((0, 0), (0, -self.size % 64))), axis=1).tobytes()
