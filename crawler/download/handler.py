import asyncio
import time
import zlib
from contextlib import suppress

import aiohttp
from aiohttp.http_exceptions import ContentEncodingError
from scrapy import Request
from scrapy.core.downloader.handlers.base import BaseDownloadHandler
from scrapy.crawler import Crawler
from scrapy.http import Response

from crawler.download.client import Client
from crawler.download.faults import explain
from crawler.download.media import Media, actual_media, declared_media, media_type
from crawler.download.packing import MAGIC, unpacked
from crawler.runtime.faults import NoAnswer
from crawler.runtime.requests import BodyType
from crawler.runtime.run import feeder_of, plan_of
from searchsite.corpus.frontier.protocol import Access
from searchsite.corpus.reasons import Reason
from searchsite.corpus.states import State, Via
from searchsite.text.urls import Parts, parts_of

ACCEPT = "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"
DAMAGED = "its compression is damaged"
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
        leniency = {name: name in request.meta for name in ("raw", "lenient")}
        started, allowed = time.monotonic(), self._timeout
        async with feeder_of(self.crawler).until_stopped():
            try:
                async with asyncio.timeout(allowed) as deadline:
                    url = request.url
                    answer = await client.request(request.method, parts_of(url), url, headers, **leniency)
                    request.meta["download_latency"] = time.monotonic() - started
                    async with answer:
                        if declared_media(answer.headers.get("Content-Type", "")) is Media.PDF:
                            allowed *= TIME_FOR_LARGE_FILES
                            deadline.reschedule(asyncio.get_running_loop().time() + allowed)
                        body, flags = await self._read(answer, request)
            except (aiohttp.ClientError, OSError, ValueError) as error:
                if _is_bad_compression(error):  # aiohttp is strict, so the next try unpacks the bytes here
                    request.meta["raw"] = True
                    raise NoAnswer(DAMAGED, worth_retrying=True, code=Reason.BAD_COMPRESSION) from None
                fault = explain(error, allowed)
                if fault.code == Reason.NOT_HTTP and not leniency["lenient"]:
                    request.meta["lenient"] = fault.worth_retrying = True
                raise fault from None
        return Response(request.url, answer.status, list(answer.raw_headers), body, flags)

    async def close(self) -> None:
        for client in self._clients.values():
            await client.close()

    def _client(self, seed: Parts, access: Access) -> Client:
        key = seed.origin, access
        if key not in self._clients:
            self._clients[key] = Client(seed, access)
        return self._clients[key]

    async def _read(self, answer: aiohttp.ClientResponse, request: Request) -> tuple[bytes, list[str]]:
        body_type, is_seed = request.meta["body_type"], request.meta["ticket"].via == Via.SEED
        content_type, length = answer.headers.get("Content-Type", ""), answer.content_length
        if body_type == BodyType.STATUS or not 200 <= answer.status < 300:
            if (length or 0) <= WORTH_READING_TO_KEEP_THE_CONNECTION and answer.content.is_eof():
                answer.release()
            return b"", []

        def refuse(code: Reason, reason: str) -> NoAnswer:
            return NoAnswer(reason, State.SKIPPED, status=answer.status, code=code)

        def may_be_packed() -> bool:
            """A seed may be a gzipped sitemap, and a page may be compressed twice, or by the name x-gzip."""
            is_a_page = declared_media(content_type) in (Media.HTML, Media.TEXT, Media.XML)
            return is_seed or (is_a_page and "Content-Encoding" in answer.headers)

        def limit_for(media: Media) -> int:
            if body_type == BodyType.PAGE and (media is Media.OTHER or (media is Media.GZIP and not may_be_packed())):
                raise refuse(
                    Reason.UNSUPPORTED_TYPE, f"its type is not indexed: {media_type(content_type) or 'unknown'}"
                )
            return (
                self._limit if body_type == BodyType.PAGE and media in (Media.HTML, Media.TEXT) else self._large_limit
            )

        limit, body, sniffed = limit_for(declared_media(content_type)), bytearray(), False
        expected = 0 if body_type == BodyType.ROBOTS else length or 0
        try:
            while max(expected, len(body)) <= limit:
                chunk = await answer.content.readany()
                body += chunk
                if body and not sniffed and (len(body) >= SNIFFED_BYTES or not chunk):
                    limit, sniffed = limit_for(actual_media(content_type, bytes(body[:2048]))), True
                if body_type == BodyType.ROBOTS and len(body) > MAX_ROBOTS_BYTES:
                    return bytes(body[:MAX_ROBOTS_BYTES].rpartition(b"\n")[0]), []
                if not chunk:
                    whole = bytes(body)
                    if whole.startswith(MAGIC) or ("raw" in request.meta and "Content-Encoding" in answer.headers):
                        limit = limit_for(declared_media(content_type))
                        whole = _unpack(whole, limit, answer.status)
                    if len(whole) <= limit:
                        return whole[:MAX_ROBOTS_BYTES] if body_type == BodyType.ROBOTS else whole, []
                    break
        except aiohttp.ClientPayloadError as error:
            if not body or body_type != BodyType.PAGE or body.startswith(MAGIC) or _is_bad_compression(error):
                raise
            return bytes(body), ["cut"]
        raise refuse(Reason.TOO_LARGE, f"too large: its size is over {limit / 2**20:g} MB")


def _is_bad_compression(error: Exception) -> bool:
    return isinstance(error.__cause__, ContentEncodingError)


def _unpack(body: bytes, limit: int, status: int) -> bytes:
    with suppress(zlib.error):
        if body.startswith(MAGIC):
            return unpacked(body, limit)
    raise NoAnswer(DAMAGED, status=status, code=Reason.BAD_COMPRESSION)
