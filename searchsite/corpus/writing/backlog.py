"""Work that a page's write leaves for the backlog worker: doing it at once would make writers wait for each other.

It is added in the writer's transaction and deleted in the worker's, so a kill loses none and repeats none.
"""

from typing import Any

import orjson

from searchsite.corpus.db import bulk
from searchsite.corpus.models import Backlog

# Lanes are stored. Each has one worker at a time, and its number is also the key of that worker's lock.
WORD_LANES = range(16)
ELECTIONS, CHANGES, HOSTS, URGENT_CHANGES = -1, -2, -3, -4


def add(work_by_lane: dict[int, Any]) -> None:
    bulk.insert(Backlog, ("lane", "work"), ((lane, orjson.dumps(work).decode()) for lane, work in work_by_lane.items()))


def read(lane: int, limit: int | None = None) -> dict[int, Any]:
    """By row id, oldest first. A page's writers take turns at its row, so its newest version comes last."""
    found = Backlog.objects.filter(lane=lane).order_by("id").values_list("id", "work")[:limit]
    return {row_id: orjson.loads(work) for row_id, work in found}


def take(lane: int, limit: int | None = None) -> list[Any]:
    """Only the lane's worker may."""
    if found := read(lane, limit):
        bulk.delete(Backlog.objects.filter(id__among=found))
    return list(found.values())


def lanes_with_work() -> set[int]:
    return set(Backlog.objects.values_list("lane", flat=True).distinct())
