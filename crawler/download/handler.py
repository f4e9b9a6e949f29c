import asyncio
import errno
import socket
import ssl
import time
from contextlib import suppress

import aiohttp
from scrapy import Request
from scrapy.core.downloader.handlers.base import BaseDownloadHandler
from scrapy.crawler import Crawler
from scrapy.http import Response

from crawler.download.body import Body, SizeLimits
from crawler.download.client import Client, PrivateAddressError
from crawler.download.media import Media, declared_media
from crawler.download.packing import CompressionError, Decompressed
from crawler.runtime.faults import NoAnswer
from crawler.runtime.requests import BodyType
from crawler.runtime.run import feeder_of, plan_of
from searchsite.corpus.frontier.protocol import Credentials
from searchsite.corpus.states import State, Via
from searchsite.reasons import Reason
from searchsite.text.documents.soft_errors import names_a_robot_check
from searchsite.text.urls import parts_of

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
        seed = parts_of(plan.rules.seed)
        if not (client := self._clients.get((seed.origin, plan.credentials))):
            client = self._clients[seed.origin, plan.credentials] = Client(seed, plan.credentials)
        request.meta["cookies_for_scripts"] = client.cookies_for_scripts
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
                    flags = [] if is_whole else ["cut"]
                    if answer.status == 503 and await self._is_a_robot_check(answer):
                        flags.append("robot_check")
            except (aiohttp.ClientError, OSError, ValueError, CompressionError) as error:
                fault = _explain(error, allowed)
                if fault.code == Reason.NOT_HTTP and "lenient" not in request.meta:
                    request.meta["lenient"] = fault.worth_retrying = True
                raise fault from None
        return Response(request.url, answer.status, list(answer.raw_headers), body, flags)

    async def close(self) -> None:
        for client in self._clients.values():
            await client.close()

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

    async def _is_a_robot_check(self, answer: aiohttp.ClientResponse) -> bool:
        """The page is there for a person, though the status says that the server is away."""
        if answer.headers.get("CF-Mitigated") == "challenge":
            return True
        with suppress(CompressionError):
            start = await Body(answer, BodyType.STATUS, self._limits, is_seed=False).start()
            return names_a_robot_check(start.decode(errors="replace"))
        return False


def _may_be_a_large_file(answer: aiohttp.ClientResponse, request: Request) -> bool:
    media = declared_media(answer.headers.get("Content-Type", ""))
    return request.meta["body_type"] == BodyType.PAGE and media not in (Media.HTML, Media.TEXT, Media.XML)


def _explain(error: Exception, timeout: float) -> NoAnswer:
    """Why there was no answer, in plain words. No message quotes a library's, which may hold a proxy's password."""
    cause = getattr(error, "os_error", error) if not isinstance(error, aiohttp.ClientSSLError) else error
    if isinstance(cause, PrivateAddressError):
        return NoAnswer(str(cause), State.SKIPPED, code=Reason.PRIVATE_ADDRESS)
    if isinstance(error, CompressionError):
        return NoAnswer("its compression is damaged", worth_retrying=True, code=Reason.BAD_COMPRESSION)
    if isinstance(error, TimeoutError):
        return NoAnswer(f"timed out: no whole answer within {timeout:g} seconds", timed_out=True, code=Reason.TIMEOUT)
    if isinstance(error, aiohttp.ClientProxyConnectionError | aiohttp.ClientHttpProxyError):
        return NoAnswer("the proxy cannot be reached, or refused the request", code=Reason.PROXY)
    if isinstance(error, aiohttp.ClientConnectorCertificateError):
        detail = getattr(error.certificate_error, "verify_message", "it is not valid")
        return NoAnswer(f"its TLS certificate was refused: {detail}", code=Reason.CERTIFICATE)
    if isinstance(cause, ssl.SSLError):
        return NoAnswer("the TLS handshake failed", code=Reason.TLS)
    if isinstance(cause, socket.gaierror) or isinstance(error, aiohttp.ClientConnectorDNSError):
        is_temporary = getattr(cause, "errno", 0) == socket.EAI_AGAIN
        return NoAnswer("its host name is unknown (DNS)", worth_retrying=is_temporary, code=Reason.DNS)
    if isinstance(error, aiohttp.ClientConnectorError):
        refused = error.errno in (errno.ECONNREFUSED, None)
        return NoAnswer("the connection was refused" if refused else "the host is unreachable", worth_retrying=True)
    if isinstance(error, aiohttp.ClientResponseError | aiohttp.InvalidURL | ValueError):
        return NoAnswer("the answer is not valid HTTP", code=Reason.NOT_HTTP)
    return NoAnswer("the connection broke off", worth_retrying=True)
