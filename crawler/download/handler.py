import asyncio
import time

import aiohttp
from scrapy import Request
from scrapy.core.downloader.handlers.base import BaseDownloadHandler
from scrapy.crawler import Crawler
from scrapy.http import Response

from crawler.download.client import Client
from crawler.download.faults import NoAnswer, explain
from crawler.download.media import Media, actual_media, declared_media, media_type
from crawler.requests import Want, plan_of, run_of
from searchsite.corpus.frontier.terms import Access
from searchsite.corpus.states import State
from searchsite.text.urls import Parts, parts_of

ACCEPT = "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"
MAX_ROBOTS_BYTES = 512 * 1024
WORTH_READING_TO_KEEP_THE_CONNECTION = 32 * 1024
SNIFFED_BYTES = 512
TIME_FOR_LARGE_FILES = 4  # times DOWNLOAD_TIMEOUT


class GuardedHandler(BaseDownloadHandler):
    """Reads a body only if it is wanted, and only as far as its limit, counted after decompression."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        settings = crawler.settings
        self._timeout = settings.getfloat("DOWNLOAD_TIMEOUT")
        self._limit, self._large_limit = settings.getint("DOWNLOAD_MAXSIZE"), settings.getint("DOWNLOAD_MAXSIZE_LARGE")
        self._headers = {"User-Agent": settings["USER_AGENT"], "Accept": ACCEPT}
        self._clients: dict[tuple[str, Access], Client] = {}

    async def download_request(self, request: Request) -> Response:
        plan = plan_of(self.crawler, request)
        client = self._client(parts_of(plan.rules.seed), plan.access)
        headers = self._headers | request.meta.get("conditions", {})
        started, allowed = time.monotonic(), self._timeout
        async with run_of(self.crawler).until_stopped():
            try:
                async with asyncio.timeout(allowed) as deadline:
                    answer = await client.request(request.method, parts_of(request.url), request.url, headers)
                    request.meta["download_latency"] = time.monotonic() - started
                    async with answer:
                        if declared_media(answer.headers.get("Content-Type", "")) is Media.PDF:
                            allowed *= TIME_FOR_LARGE_FILES
                            deadline.reschedule(asyncio.get_running_loop().time() + allowed)
                        body, flags = await self._read(answer, request.meta["want"])
            except (aiohttp.ClientError, OSError, ValueError) as error:
                raise explain(error, allowed) from None
        return Response(request.url, answer.status, list(answer.raw_headers), body, flags)

    async def close(self) -> None:
        for client in self._clients.values():
            await client.close()

    def _client(self, seed: Parts, access: Access) -> Client:
        key = seed.origin, access
        if key not in self._clients:
            self._clients[key] = Client(seed, access)
        return self._clients[key]

    async def _read(self, answer: aiohttp.ClientResponse, want: str) -> tuple[bytes, list[str]]:
        content_type, length = answer.headers.get("Content-Type", ""), answer.content_length
        if want == Want.STATUS or not 200 <= answer.status < 300:
            if (length or 0) <= WORTH_READING_TO_KEEP_THE_CONNECTION and answer.content.is_eof():
                answer.release()
            return b"", []

        def refuse(reason: str) -> NoAnswer:
            return NoAnswer(reason, State.SKIPPED, status=answer.status)

        def limit_for(media: Media) -> int:
            if want == Want.PAGE and media is Media.OTHER:
                raise refuse(f"its type is not indexed: {media_type(content_type) or 'unknown'}")
            return self._limit if want == Want.PAGE and media in (Media.HTML, Media.TEXT) else self._large_limit

        limit, body, sniffed = limit_for(declared_media(content_type)), bytearray(), False
        expected = 0 if want == Want.ROBOTS else length or 0
        try:
            while max(expected, len(body)) <= limit:
                chunk = await answer.content.readany()
                body += chunk
                if body and not sniffed and (len(body) >= SNIFFED_BYTES or not chunk):
                    limit, sniffed = limit_for(actual_media(content_type, bytes(body[:2048]))), True
                if want == Want.ROBOTS and len(body) > MAX_ROBOTS_BYTES:
                    return bytes(body[:MAX_ROBOTS_BYTES].rpartition(b"\n")[0]), []
                if not chunk:
                    return bytes(body), []
        except aiohttp.ClientPayloadError:
            if not body or want != Want.PAGE:
                raise
            return bytes(body), ["cut"]
        raise refuse(f"too large: its size is over {limit / 2**20:g} MB")
