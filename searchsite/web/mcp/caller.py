from collections.abc import Callable
from dataclasses import dataclass

from searchsite.corpus.viewers import Viewer
from searchsite.search.engine import Answer


@dataclass(frozen=True)
class Caller:
    """Who calls a tool, and what differs between the transports."""

    viewer: Callable[[], Viewer]  # asked for each call, so that a change of groups holds at once
    visitor: str  # whom the rate limits count
    on_search: Callable[[Answer], None] = lambda answer: None
    is_cancelled: Callable[[], bool] = lambda: False
    is_local: bool = False  # a process of its own, which does the worker's jobs if no worker runs
