"""Vectors as they are stored."""

from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from searchsite.corpus.db.compiled_queries import Ids, compiled, integer
from searchsite.search.models import EmbeddedPage, Vector

Vectors = NDArray[np.float32]
PASSAGE = np.dtype([("key", "<i8"), ("start", "<i4"), ("end", "<i4")])  # its vector, and its blocks

_values = compiled(lambda: Vector.objects.filter(id__in=Ids(0)).values_list("id", "values"))
_passages = compiled(
    lambda: EmbeddedPage.objects.filter(url_id__in=Ids(0), generation=integer(1)).values_list("url_id", "passages")
)


class PageVectors(NamedTuple):
    passages: NDArray[Any]  # of PASSAGE
    vectors: Vectors


def normalized(vectors: NDArray[Any]) -> Vectors:
    floats = vectors.astype(np.float32)
    return floats / np.maximum(np.sqrt(np.einsum("...i,...i", floats, floats))[..., None], np.float32(1e-9))  # type: ignore[no-any-return]


def packed(vector: Vectors) -> bytes:
    """A byte for each number changes a cosine by less than 0.005."""
    return np.round(vector * (127 / max(float(np.abs(vector).max()), 1e-9))).astype(np.int8).tobytes()


def unpacked(values: Collection[bytes | memoryview]) -> Vectors:
    return normalized(np.frombuffer(b"".join(values), np.int8).reshape(len(values), -1))


def stored_values(keys: Collection[int]) -> dict[int, bytes | memoryview]:
    return dict(_values(keys))


def vectors_of(url_ids: Collection[int], generation: int) -> dict[int, PageVectors]:
    """Of those pages that have them."""
    passages = {url_id: np.frombuffer(stored, PASSAGE) for url_id, stored in _passages(url_ids, generation)}
    keys = {url_id: own["key"].tolist() for url_id, own in passages.items()}
    values = stored_values({key for own in keys.values() for key in own})
    keys = {url_id: own for url_id, own in keys.items() if all(key in values for key in own)}
    if not keys:
        return {}
    vectors = unpacked([values[key] for own in keys.values() for key in own])
    ends = np.cumsum([len(own) for own in keys.values()]).tolist()
    return {
        pk: PageVectors(passages[pk], vectors[end - len(keys[pk]) : end]) for pk, end in zip(keys, ends, strict=True)
    }
