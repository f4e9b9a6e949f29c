import asyncio
import time
from contextlib import suppress

import aiohttp
from scrapy import Request
from scrapy.core.downloader.handlers.base import BaseDownloadHandler
from scrapy.crawler import Crawler
from scrapy.http import Response

from crawler.download.body import Body, SizeLimits
from crawler.download.client import Client
from crawler.download.faults import explain
from crawler.download.media import Media, declared_media
from crawler.download.packing import CompressionError, Decompressed
from crawler.runtime.faults import NoAnswer
from crawler.runtime.requests import BodyType
from crawler.runtime.run import feeder_of, plan_of
from searchsite.corpus.frontier.protocol import Credentials
from searchsite.corpus.states import Via
from searchsite.reasons import Reason
from searchsite.text.urls import Parts, parts_of

ACCEPT = "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"
TIME_FOR_LARGE_FILES = 4  # times DOWNLOAD_TIMEOUT


class GuardedHandler(BaseDownloadHandler):
    """Sends each request through the client of its site, within the limits on time and size."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        settings = crawler.settings
        self._timeout = settings.getfloat("DOWNLOAD_TIMEOUT")
        self._limits = SizeLimits(settings.getint("DOWNLOAD_MAXSIZE"), settings.getint("DOWNLOAD_MAXSIZE_LARGE"))
        self._headers = {"User-Agent": settings["USER_AGENT"], "Accept": ACCEPT}
        self._clients: dict[tuple[str, Credentials], Client] = {}

    async def download_request(self, request: Request) -> Response:
        plan = plan_of(self.crawler, request)
        client = self._client(parts_of(plan.rules.seed), plan.credentials)
        started = request.meta["sent_at"] = time.monotonic()
        allowed = self._timeout
        async with feeder_of(self.crawler).until_stopped():
            try:
                async with asyncio.timeout(allowed) as deadline, await self._send(client, request) as answer:
                    request.meta["download_latency"] = time.monotonic() - started
                    if _may_be_a_large_file(answer, request):
                        allowed *= TIME_FOR_LARGE_FILES
                        deadline.reschedule(asyncio.get_running_loop().time() + allowed)
                    body, is_whole = await self._read(answer, request)
            except (aiohttp.ClientError, OSError, ValueError, CompressionError) as error:
                fault = explain(error, allowed)
                if fault.code == Reason.NOT_HTTP and "lenient" not in request.meta:
                    request.meta["lenient"] = fault.worth_retrying = True
                raise fault from None
        return Response(request.url, answer.status, list(answer.raw_headers), body, [] if is_whole else ["cut"])

    async def close(self) -> None:
        for client in self._clients.values():
            await client.close()

    def _client(self, seed: Parts, credentials: Credentials) -> Client:
        key = seed.origin, credentials
        if key not in self._clients:
            self._clients[key] = Client(seed, credentials)
        return self._clients[key]

    async def _send(self, client: Client, request: Request) -> aiohttp.ClientResponse:
        meta, url = request.meta, request.url.partition("#")[0]
        headers = self._headers | meta.get("conditions", {}) | dict(request.headers.to_unicode_dict())
        lenient, signing_in = "lenient" in meta, "signing_in" in meta
        return await client.request(request.method, url, headers, request.body, lenient=lenient, signing_in=signing_in)

    async def _read(self, answer: aiohttp.ClientResponse, request: Request) -> Decompressed:
        wanted = request.meta["body_type"]
        body = Body(answer, wanted, self._limits, is_seed=request.meta["ticket"].via == Via.SEED)
        if wanted == BodyType.ANY or (wanted != BodyType.STATUS and 200 <= answer.status < 300):
            return await body.read()
        if wanted == BodyType.PAGE and answer.status in (401, 403):  # it may show a sign-in form
            with suppress(NoAnswer, CompressionError):
                return Decompressed((await body.read()).body)
        return Decompressed(b"")


def _may_be_a_large_file(answer: aiohttp.ClientResponse, request: Request) -> bool:
    media = declared_media(answer.headers.get("Content-Type", ""))
    return request.meta["body_type"] == BodyType.PAGE and media not in (Media.HTML, Media.TEXT, Media.XML)
