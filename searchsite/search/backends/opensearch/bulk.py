"""Pages into an index, many to a request. Whatever the cluster could not take just then is sent again."""

import logging
import time
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import lru_cache

from searchsite.search.backends.opensearch.client import WRITING, Client, ClusterError, lines, refusal
from searchsite.search.backends.opensearch.indexes import alias_for_writing
from searchsite.search.backends.opensearch.schema import document_of
from searchsite.search.fields import Entry

logger = logging.getLogger(__name__)

BYTES_A_REQUEST = 5_000_000
PAUSES = (0.1, 0.3, 1, 2, 4, 8, 15, 30, 30)  # seconds: enough for a node to restart
LONGEST_TRY = 300  # seconds, with the waits for answers
DELETIONS_REMEMBERED = "1h"  # far longer than a request can be on its way; OpenSearch's own default is a minute
ANSWER_PARTS = "items.*.status,items.*.error"

Actions = dict[int, bytes]  # by URL id


def write(
    client: Client, index: str, version: int, removed: Collection[int], entries: Iterable[Entry],
    check: Callable[[], None],
) -> set[int]:  # fmt: skip
    """Returns the pages that the cluster refuses for what they hold, which must not keep the others out.

    It also refuses a `version` below a page's last, so an indexer that has lost its lock undoes nothing. But it forgets
    a deleted page's version in time, so `check` comes before each request, and raises if a later indexer has written.
    """
    _remember_deletions(client, index)
    refused: set[int] = set()
    for actions in _batches(_actions(version, removed, entries)):
        refused |= _send(client, f"/{alias_for_writing(index)}/_bulk", actions, check)
    return refused


@lru_cache(maxsize=2)
def _remember_deletions(client: Client, index: str) -> None:
    """Set here and not in `schema`, so that an index that is already there gets it with no rebuild."""
    client.request("PUT", f"/{index}/_settings", {"gc_deletes": DELETIONS_REMEMBERED}, seconds=WRITING)


def _actions(version: int, removed: Collection[int], entries: Iterable[Entry]) -> Iterator[tuple[int, bytes]]:
    versioned = {"version": version, "version_type": "external_gte"}
    gone = set(removed)
    for entry in entries:
        gone.discard(entry.id)
        yield entry.id, lines({"index": {"_id": str(entry.id), **versioned}}, document_of(entry))
    for url_id in gone:
        yield url_id, lines({"delete": {"_id": str(url_id), **versioned}})


def _batches(actions: Iterable[tuple[int, bytes]]) -> Iterator[Actions]:
    batch: Actions = {}
    size = 0
    for url_id, action in actions:
        if batch and size + len(action) > BYTES_A_REQUEST:
            yield batch
            batch, size = {}, 0
        batch[url_id] = action
        size += len(action)
    if batch:
        yield batch


def _send(client: Client, path: str, actions: Actions, check: Callable[[], None]) -> set[int]:
    refused, pauses, started = set(), iter(PAUSES), time.monotonic()
    while True:
        failures = _failures(client, path, actions, check)
        for url_id, error in list(failures.items()):
            if error.status in (400, 413):
                logger.warning("OpenSearch refuses the page with the id %d: %s.", url_id, error.kind or "too large")
                refused.add(url_id)
                del failures[url_id]
            elif not error.may_pass:
                raise error
        if not failures:
            return refused
        if (pause := next(pauses, None)) is None or time.monotonic() - started > LONGEST_TRY:
            raise next(iter(failures.values()))
        time.sleep(pause)
        actions = {url_id: actions[url_id] for url_id in failures}


def _failures(client: Client, path: str, actions: Actions, check: Callable[[], None]) -> dict[int, ClusterError]:
    try:
        check()
        body = b"".join(actions.values())
        answer = client.request("POST", path, body, seconds=WRITING, require_alias=True, filter_path=ANSWER_PARTS)
    except ClusterError as error:
        if error.status == 413 and len(actions) > 1:  # a proxy before the cluster may take less
            pairs = list(actions.items())
            return _failures(client, path, dict(pairs[::2]), check) | _failures(client, path, dict(pairs[1::2]), check)
        if error.status != 413 and not error.may_pass:
            raise
        return dict.fromkeys(actions, error)
    results = (result for item in answer["items"] for result in item.values())
    return {
        url_id: refusal(result["status"], result["error"])
        for url_id, result in zip(actions, results, strict=True)
        if "error" in result
    }
