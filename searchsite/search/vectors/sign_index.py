"""A first, rough search of all vectors, by their signs alone: those fit in memory, at 48 bytes a vector."""

import threading
from collections.abc import Collection
from datetime import UTC, datetime

import numpy as np

from searchsite.search.models import EmbeddedPage

VECTORS_READ_FOR_A_PAGE = 6
VECTORS_AT_ONCE = 32_768  # what is worked out for so many stays in the processor's cache


class SignIndex:
    def __init__(self, generation: int, size: int) -> None:
        self._generation, self._words = generation, (size + 63) // 64
        self._stamp = self._last_id = 0
        self._last_stored_at = datetime.now(UTC)
        self._following = threading.Lock()
        # Each vector's page, and its signs with one row for each 64 of them. They are replaced together.
        self._table = np.zeros(0, np.int64), np.zeros((self._words, 0), np.uint64)

    def follow(self, stamp: int) -> None:
        """Take in what was embedded since the last call. A removed page may stay: the full-text index rules it out."""
        with self._following:
            if stamp == self._stamp:
                return
            if not EmbeddedPage.objects.filter(id=self._last_id, stored_at=self._last_stored_at).exists():
                self._last_id = 0  # as after a restore, whose rows may have any ids
            new = EmbeddedPage.objects.filter(generation=self._generation, id__gt=self._last_id)
            if rows := list(new.order_by("id").values_list("id", "url_id", "stored_at", "signs")):
                ids, url_ids, times, signs = zip(*rows, strict=True)
                added = np.frombuffer(b"".join(signs), np.uint64).reshape(-1, self._words).T
                their_pages = np.repeat(url_ids, [len(own) // 8 // self._words for own in signs])
                pages, known = self._table
                kept = ~np.isin(pages, url_ids)
                table = np.ascontiguousarray(np.concatenate([known[:, kept], added], axis=1))
                self._table = np.concatenate([pages[kept], their_pages]), table
                self._last_id, self._last_stored_at = ids[-1], times[-1]
            self._stamp = stamp

    def nearest(self, signs: bytes, limit: int, among: Collection[int] | None = None) -> list[int]:
        """The URL ids of the pages whose vectors differ from these signs in the fewest bits."""
        pages, table = self._table
        if among is not None:
            allowed = np.isin(pages, np.fromiter(among, np.int64))
            pages, table = pages[allowed], table[:, allowed]
        distances = np.zeros(len(pages), np.uint16)
        for start in range(0, len(pages), VECTORS_AT_ONCE):
            part = slice(start, start + VECTORS_AT_ONCE)
            for row, word in zip(table[:, part], np.frombuffer(signs, np.uint64), strict=True):
                distances[part] += np.bitwise_count(row ^ word)
        farthest = np.searchsorted(np.bincount(distances).cumsum(), VECTORS_READ_FOR_A_PAGE * limit)
        near = np.flatnonzero(distances <= farthest)
        in_order = pages[near[np.argsort(distances[near], kind="stable")]]
        return list(dict.fromkeys(in_order.tolist()))[:limit]
