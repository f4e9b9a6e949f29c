"""The installation's indexes in the cluster, and how far each has followed the change log.

Each is named `NAME.` and a random suffix. The alias `NAME` points to the one that searches use, and `NAME.staged` to
one that waits for a transaction to commit. An index holds its own state, so that the two are never apart.
"""

import re
import secrets
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from searchsite.config import config
from searchsite.corpus.writing.changes import Position
from searchsite.errors import OrbweaveError
from searchsite.search.backends.opensearch import schema
from searchsite.search.backends.opensearch.client import WRITING, Client, ClusterError, Json
from searchsite.search.fields import version

LAYOUT = 2  # raise it when `schema` changes: the index then rebuilds itself
SUFFIX = re.compile(r"\.[0-9a-f]{12}")


class Job(NamedTuple):
    """What the holder of the indexer's lock is writing, or wrote last."""

    id: str = ""
    since: Position | None = None  # None for a rebuild
    until: Position = Position()
    shares: int = 0  # a page belongs to the share that its id leaves as a remainder
    unwritten: tuple[int, ...] = ()  # of those shares


@dataclass(frozen=True)
class State:
    index: str
    position: Position
    staged: Position | None = None  # of changes that are written, and unseen until the next refresh
    unsettled: tuple[int, ...] = ()  # the pages that those changes touch
    refused: tuple[int, ...] = ()
    refreshes: int = 0  # unsettled pages can change what is seen, and leave the position as it is
    job: Job = field(default_factory=Job)
    # OpenSearch's own count of the state's writes, and what a conditional write must name.
    version: int = 0
    condition: tuple[int, int] | None = None


class Indexes:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._current, self._staged = client.name, f"{client.name}.staged"

    def state(self, *, staged: bool = False, with_pages: bool = False) -> State | None:
        return self.state_of(self._staged if staged else self._current, with_pages=with_pages)

    def state_with_unwritten_shares(self) -> State | None:
        """That of the index that a rebuild is filling, or else the current one's, if it has any."""
        aliases = self._aliases_by_index(f"{self._current}.*")
        new = (index for index in aliases if self._is_own(index) and self._current not in aliases[index])
        state = self.state_of(next(new, self._current))  # without its pages, which may be many
        return self.state_of(state.index, with_pages=True) if state and state.job.unwritten else None

    def state_of(self, index: str, *, with_pages: bool = False) -> State | None:
        found = self._document(f"/{index}/_doc/state", {} if with_pages else {"_source_excludes": "state.pages"})
        state = found.get("_source", {}).get("state")
        if not isinstance(state, dict) or state.get("version") != [version(), LAYOUT]:
            return None
        job_id, since, until, shares, unwritten = state.get("job", Job())
        return State(
            found["_index"],
            Position(*state["position"]),
            Position(*state["staged"]) if state["staged"] else None,
            tuple(state.get("pages", {}).get("unsettled", ())),
            tuple(state.get("pages", {}).get("refused", ())),
            state["refreshes"],
            Job(job_id, since and Position(*since), Position(*until), shares, tuple(unwritten)),
            found["_version"],
            (found["_seq_no"], found["_primary_term"]),
        )

    def save(self, state: State) -> State:
        """Fails with the status 409 if the state has been written since it was read."""
        stored = {
            "version": [version(), LAYOUT],
            "position": list(state.position),
            "staged": state.staged and list(state.staged),
            "refreshes": state.refreshes,
            "job": [list(part) if isinstance(part, tuple) else part for part in state.job],
            "pages": {"unsettled": state.unsettled, "refused": state.refused},
        }
        condition: Json = dict(zip(("if_seq_no", "if_primary_term"), state.condition or (), strict=False))
        path = f"/{alias_for_writing(state.index)}/_doc/state"
        saved = self._client.request("PUT", path, {"state": stored}, seconds=WRITING, require_alias=True, **condition)
        return replace(state, version=saved["_version"], condition=(saved["_seq_no"], saved["_primary_term"]))

    def create(self) -> str:
        if not all(map(self._is_own, self._aliases_by_index(self._current))):
            raise OrbweaveError(f"OpenSearch has another index by the name {self._current}: change OPENSEARCH_URL")
        index = f"{self._current}.{secrets.token_hex(6)}"
        shards = config().opensearch_shards or self._client.request("GET", "/_cluster/health")["number_of_data_nodes"]
        definition = schema.definition(shards, config().opensearch_replicas)
        self._client.request(
            "PUT", f"/{index}", definition | {"aliases": {alias_for_writing(index): {}}}, seconds=WRITING
        )
        return index

    def refresh(self, index: str) -> None:
        if self._client.request("POST", f"/{index}/_refresh", seconds=WRITING)["_shards"]["failed"]:
            raise ClusterError("cannot refresh all of its shards", 503)

    def stage(self, index: str) -> None:
        self._change_aliases({"add": {"index": index, "alias": self._staged}})

    def switch_to(self, index: str, *, staged: bool = False) -> None:
        """The old index goes in a later step: a node deletes an index before it routes by the same step's aliases."""
        old = [name for name in self._aliases_by_index(self._current) if name != index and self._is_own(name)]
        self._change_aliases(
            *([{"remove": {"index": index, "alias": self._staged, "must_exist": True}}] if staged else []),
            {"add": {"index": index, "alias": self._current}},
            *({"remove": {"index": name, "alias": self._current}} for name in old),
        )
        for name in old:
            self.remove(name)

    def remove_unused(self) -> None:
        """What failed rebuilds left, and a staged index, which is older than whatever is written next."""
        for index, aliases in self._aliases_by_index(f"{self._current}.*").items():
            is_unused = self._is_own(index) and self._current not in aliases
            if is_unused and (self._staged not in aliases or self._unstage(index)):
                self.remove(index)

    def _unstage(self, index: str) -> bool:
        """False if it has just been published, which needs no lock."""
        try:
            self._change_aliases({"remove": {"index": index, "alias": self._staged, "must_exist": True}})
        except ClusterError as error:
            if error.status != 404:
                raise
            return False
        return True

    def remove(self, index: str) -> None:
        self._client.request("DELETE", f"/{index}", seconds=WRITING, ignore_unavailable=True)

    def _document(self, path: str, parameters: Json) -> Json:
        """Empty if there is none. Asked twice, since a rebuild may delete an index just as its alias has led there."""
        with suppress(ClusterError):
            return self._client.request("GET", path, **parameters)
        try:
            return self._client.request("GET", path, **parameters)
        except ClusterError as error:
            if error.status != 404:
                raise
            return {}

    def _is_own(self, index: str) -> bool:
        return index.startswith(self._current) and bool(SUFFIX.fullmatch(index, len(self._current)))

    def _aliases_by_index(self, pattern: str) -> dict[str, Json]:
        found = self._client.request("GET", f"/{pattern}/_alias", ignore_unavailable=True)
        return {index: each["aliases"] for index, each in found.items()}

    def _change_aliases(self, *actions: Json) -> None:
        self._client.request("POST", "/_aliases", {"actions": actions}, seconds=WRITING)


def alias_for_writing(index: str) -> str:
    """A write to a deleted index by its own name would create it again, with guessed fields."""
    return f"{index}.writes"
