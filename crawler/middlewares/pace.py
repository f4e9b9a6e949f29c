import asyncio
import time

from scrapy import Request
from scrapy.http import Response

from crawler.runtime.component import Component
from crawler.runtime.run import feeder_of, plan_of
from searchsite.text.urls import parts_of


class PaceMiddleware(Component):
    """Holds each request until its host has room and time for it."""

    async def process_request(self, request: Request) -> None:
        feeder = feeder_of(self.crawler)
        async with feeder.until_stopped():
            if (wait := request.meta.get("not_before", 0) - time.time()) > 0:
                await asyncio.sleep(wait)
            host, plan = parts_of(request.url).host, plan_of(self.crawler, request)
            # A retry goes ahead of new requests, so that a host that is down is found out early.
            await feeder.pace.enter(host, plan, urgent="tries" in request.meta or "urgent" in request.meta)
        request.meta["paced"] = True

    def process_response(self, request: Request, response: Response) -> Response:
        self._leave(request, strained=response.status in (429, 503))
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        self._leave(request, strained=getattr(exception, "timed_out", False))

    def _leave(self, request: Request, *, strained: bool) -> None:
        if request.meta.pop("paced", False):
            latency = request.meta.pop("download_latency", None)
            feeder_of(self.crawler).pace.leave(parts_of(request.url).host, latency, strained=strained)
