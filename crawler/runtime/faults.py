"""How a request ends when it has no response."""

from scrapy.exceptions import IgnoreRequest

from searchsite.corpus.states import State
from searchsite.reasons import Reason


class NoAnswer(IgnoreRequest):
    def __init__(
        self, reason: str, state: str = State.FAILED, *, status: int | None = None, host_down: bool = False,
        worth_retrying: bool = False, timed_out: bool = False, code: str = Reason.CONNECTION,
    ) -> None:  # fmt: skip
        super().__init__(reason)
        self.reason, self.state, self.status, self.code = reason, state, status, code
        self.host_down, self.worth_retrying, self.timed_out = host_down, worth_retrying, timed_out


class Stopped(IgnoreRequest):
    """The run is ending; the URL stays queued for the next."""
