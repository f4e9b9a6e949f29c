"""Searches in the index as it was at one moment: what OpenSearch calls a point in time."""

import threading
import time
import weakref
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TypeVar

from searchsite.corpus.db import bulk
from searchsite.errors import InputError
from searchsite.search.backends.interface import IndexFaultError
from searchsite.search.backends.opensearch.client import SEARCHING, Client, ClusterError, Json, lines, refusal

T = TypeVar("T")

KEEP_ALIVE = "1m"  # since its last search
SEARCHES_A_REQUEST = 500
PAUSES = (0, 0.1, 0.4)  # seconds before each further try
TOO_LONG = ("too_many_clauses", "too_many_nested_clauses")

_unused: list[str] = []


class Snapshot:
    """If the cluster loses it, as by a restart or a rebuild, searches go on in a newer one."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._renewing = threading.Lock()
        self._id = self._opened()

    def search(self, body: Json, **parameters: object) -> Json:
        def ask(path: str, common: Json) -> Json:
            return _whole(
                self._client.request("POST", f"{path}/_search", body | common, seconds=SEARCHING, **parameters)
            )

        return self._retried(ask)

    def search_each(self, bodies: Sequence[Json]) -> list[Json]:
        return [answer for batch in bulk.batches(bodies, SEARCHES_A_REQUEST) for answer in self._search_batch(batch)]

    def _search_batch(self, bodies: list[Json]) -> list[Json]:
        def ask(path: str, common: Json) -> list[Json]:
            batch = lines(*(line for body in bodies for line in (_header_for(body), body | common)))
            answers = self._client.request("POST", f"{path}/_msearch", batch, seconds=SEARCHING)["responses"]
            return list(map(_whole, answers))

        return self._retried(ask)

    def _retried(self, ask: Callable[[str, Json], T]) -> T:
        pauses = iter(PAUSES)
        while True:
            used = self._id
            try:
                if used:
                    return ask("", {"pit": {"id": used, "keep_alive": KEEP_ALIVE}})
                return ask(f"/{self._client.name}", {})
            except ClusterError as error:
                if error.kind in TOO_LONG:
                    raise InputError("The query is too long for the index. Leave some words out.") from None
                if error.status in (0, 401, 403) or (pause := next(pauses, None)) is None:
                    raise
                time.sleep(pause)
                if error.status != 429:
                    self._renew(used)

    def _renew(self, lost: str | None) -> None:
        with self._renewing:
            if self._id == lost:
                self._id = self._opened()

    def _opened(self) -> str | None:
        """None if the cluster will not open one just now, as when it has too many. The live index then answers."""
        _close_unused(self._client)
        path = f"/{self._client.name}/_search/point_in_time"
        try:
            opened: str = self._client.request("POST", path, keep_alive=KEEP_ALIVE, allow_partial_pit_creation=False)[
                "pit_id"
            ]
        except ClusterError as error:
            if error.kind == "index_not_found_exception":
                raise IndexFaultError("there is no index yet") from None
            if not error.status:
                raise
            return None
        weakref.finalize(self, _unused.append, opened)  # no request here: the collector may run inside another one
        return opened


def _close_unused(client: Client) -> None:
    with suppress(IndexError, ClusterError):  # they expire anyway
        while True:
            client.request("DELETE", "/_search/point_in_time", {"pit_id": [_unused.pop()]})


def _header_for(body: Json) -> Json:
    """Scores come from all shards' statistics, so that they do not depend on where a page is."""
    return {"search_type": "dfs_query_then_fetch"} if body.get("size") else {}


def _whole(answer: Json) -> Json:
    """An answer from only some of the shards would look like a right one."""
    if "error" in answer:
        raise refusal(answer["status"], answer["error"])
    if answer["timed_out"] or answer["_shards"]["successful"] < answer["_shards"]["total"]:
        raise ClusterError("cannot search all of its shards", 503)
    return answer
