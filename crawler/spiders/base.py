import asyncio
import difflib
import logging
from collections.abc import AsyncIterator
from contextlib import nullcontext, suppress
from typing import Any, ClassVar

from asgiref.sync import sync_to_async
from scrapy import Request, Spider
from scrapy.http import Response

from crawler.items import Visit
from crawler.middlewares.robots import agent_of
from crawler.runtime.faults import Stopped
from crawler.runtime.feeder import Feeder
from crawler.runtime.pace import Pace, SharedPace
from crawler.runtime.requests import request_for
from crawler.spiders.arguments import PARSERS
from crawler.spiders.responses import ResponseReader
from searchsite.corpus.frontier.protocol import Frontier
from searchsite.corpus.states import State
from searchsite.corpus.writing.outcomes import Outcome
from searchsite.errors import InputError, OrbweaveError
from searchsite.reasons import Reason
from searchsite.startup import as_fault

logger = logging.getLogger(__name__)


class FrontierSpider(Spider):
    """Fetches what its frontier hands out, and yields a visit for each."""

    accepted: ClassVar[tuple[str, ...]] = ()
    feeder: Feeder
    shared_pace: SharedPace | None = None

    def __init__(self, parsed: dict[str, Any] | None = None, **typed: str) -> None:
        super().__init__()
        self.arguments = self.parse_arguments(typed) if parsed is None else parsed
        self.failure: OrbweaveError | None = None
        self.has_crashed = False  # the failure is a bug, which a page may have set off
        self.was_interrupted = False
        self.summary: list[str] = []

    @classmethod
    def parse_arguments(cls, typed: dict[str, str]) -> dict[str, Any]:
        for name in typed:
            if name not in cls.accepted:
                close, others = difflib.get_close_matches(name, cls.accepted, 1), sorted(set(cls.accepted) - {"run"})
                hint = f"did you mean {close[0]}?" if close else f"it takes {', '.join(others)}"
                raise InputError(f"the {cls.name} spider has no argument {name!r}; {hint}")
        return {name: PARSERS[name](str(text).strip()) for name, text in typed.items()}

    def open_frontier(self) -> Frontier:
        raise NotImplementedError

    def on_open(self) -> None:
        """Called in the event loop, once there is a feeder."""

    async def other_work(self) -> None:
        """The run goes on after its last ticket, until this returns."""

    def finish(self) -> None:
        """Sets `summary`, and raises if the run did not do its job."""

    @property
    def has_started(self) -> bool:
        return hasattr(self, "feeder")

    async def start(self) -> AsyncIterator[Request]:
        """A request for each URL that the frontier leases to this run. StorePipeline writes what comes of them."""
        self.was_interrupted = True
        try:
            await self._open()
            # On Ctrl-C Scrapy cancels the task that reads this, and leaves this generator hanging if it is at `yield`.
            if reader := asyncio.current_task():
                reader.add_done_callback(lambda _: self.feeder.stop())
            async for ticket in self.feeder.tickets():
                yield request_for(ticket, self.feeder.plan(ticket))
            with suppress(Stopped):
                async with self.feeder.until_stopped():
                    await self.other_work()
            self.was_interrupted = self.feeder.is_stopped
        except Exception as error:
            self.fail(error)
        finally:
            if self.has_started:
                self.feeder.stop()

    async def _open(self) -> None:
        self.loop = asyncio.get_running_loop()
        frontier = await sync_to_async(self.open_frontier)()
        pace = Pace(self.settings.getint("CONCURRENT_DOWNLOADS"), self.shared_pace)
        self.feeder = Feeder(frontier, pace, obeys_robots=self.arguments.get("robots") != "ignore")
        self._reader = ResponseReader(agent_of(self.crawler))
        self.on_open()

    async def parse(self, response: Response) -> AsyncIterator[Visit]:
        ticket = response.meta["ticket"]
        try:
            # OCR may take minutes. It keeps the pages that it has done, so a run that stops need not wait for it.
            async with self.feeder.until_stopped() if b"%PDF-" in response.body[:1024] else nullcontext():
                visit = await self._reader.read(response, self.feeder.plan(ticket))
            yield visit
        except Stopped:
            return  # the URL stays queued
        except Exception as error:  # one bad page never stops a run
            logger.warning("%s could not be read: %r", ticket.url, error)
            reason = f"it could not be read ({type(error).__name__})"
            yield Visit(ticket, Outcome(ticket.url, State.FAILED, reason, code=Reason.INTERNAL_ERROR))

    async def closed(self, reason: str) -> None:
        try:
            await sync_to_async(self.finish)()
        except Exception as error:
            self.fail(error)

    def fail(self, error: BaseException) -> None:
        """End the run. The first cause is the one that is reported."""
        if not (fault := as_fault(error)):
            logger.error("A bug in Orbweave", exc_info=error)
            self.has_crashed = True
        self.failure = self.failure or fault or OrbweaveError(f"an unexpected {type(error).__name__}: {error}")
        if self.has_started:
            self.feeder.stop()
