"""From aiohttp's request to Django and back. A thread is taken only once the body is whole, and never waits for the
client to read, so slow clients cost none. asgiref's adapter has no pool of threads, and a2wsgi's waits for the body.
"""

import asyncio
import io
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import cache
from tempfile import SpooledTemporaryFile
from typing import IO, Any, TypeVar
from urllib.parse import unquote, urlsplit

from aiohttp import hdrs, web
from django.db import close_old_connections
from django.http.request import HttpHeaders
from django.urls import get_resolver

from searchsite.config import config
from searchsite.web.middleware import body_limits
from searchsite.web.middleware.path_prefix import without_prefix
from searchsite.web.middleware.threads import THREADS

SECONDS_OF_SILENCE = 120  # then a client is dropped
BODY_BYTES_IN_MEMORY = 512 * 1024
MOST_UNSENT_BYTES = 16 * 2**20  # only a longer download waits for its reader

T = TypeVar("T")

# The thread that was used last comes first. A pool takes them in turns, so each finds its database's cache outdated.
_idle_threads: asyncio.LifoQueue[ThreadPoolExecutor] = asyncio.LifoQueue()
for _ in range(THREADS):
    _idle_threads.put_nowait(ThreadPoolExecutor(1))


@cache
def load_application() -> Any:
    from searchsite.wsgi import application

    get_resolver().url_patterns  # noqa: B018 (imports the views now, so that the first visitor does not wait)
    return application


async def answer(request: web.BaseRequest) -> web.StreamResponse:
    loop, transport, environ = asyncio.get_running_loop(), request.transport, _environ_of(request)
    response = web.StreamResponse(headers={hdrs.SERVER: "Orbweave"})

    def start_response(status: str, headers: Iterable[tuple[str, str]]) -> None:
        response.set_status(int(status[:3]))
        response.headers.extend((name, value.strip()) for name, value in headers)
        if response.content_length is None and request.version < (1, 1):
            response.force_close()

    async def send(chunk: bytes) -> None:
        async with asyncio.timeout(SECONDS_OF_SILENCE):
            await response.prepare(request)
            await response.write(chunk)

    def run_django() -> None:
        with closing(load_application()(environ, start_response)) as chunks:
            for chunk in chunks if request.method != "HEAD" else [b""]:
                asyncio.run_coroutine_threadsafe(send(chunk), loop).result()

    if transport is None:  # the client has left
        return response
    try:
        with SpooledTemporaryFile(BODY_BYTES_IN_MEMORY) as body:
            if request.body_exists and not await _receive(request, body, environ):
                response.force_close()
            transport.set_write_buffer_limits(MOST_UNSENT_BYTES)
            await _in_a_thread(run_django)
        if transport.get_write_buffer_size():  # a stop waits for this, and a client that never reads is dropped
            transport.set_write_buffer_limits(0)
            await asyncio.wait_for(request.writer.drain(), SECONDS_OF_SILENCE)
    except web.RequestPayloadError:
        raise web.HTTPBadRequest from None
    except (ConnectionError, TimeoutError):
        if request.transport:
            transport.abort()
    return response


async def _in_a_thread(function: Callable[..., T], *arguments: object) -> T:
    thread = await _idle_threads.get()
    try:
        return await asyncio.get_running_loop().run_in_executor(thread, function, *arguments)
    finally:
        _idle_threads.put_nowait(thread)


async def _receive(request: web.BaseRequest, body: IO[bytes], environ: dict[str, Any]) -> bool:
    """False as soon as the body passes its limit. Django then gets only its size, for `limit_body` to refuse."""
    size, limit = request.content_length or 0, body_limits.DEFAULT
    must_be_asked = request.headers.get(hdrs.EXPECT, "").lower() == "100-continue"
    while True:
        environ["CONTENT_LENGTH"] = str(size := max(size, body.tell()))
        if size > limit and size > (limit := await _in_a_thread(_limit_for, environ, size)):
            return False
        if must_be_asked and request.transport:
            request.transport.write(b"HTTP/1.1 100 Continue\r\n\r\n")
            must_be_asked = False
        if not body.write(await asyncio.wait_for(request.content.readany(), SECONDS_OF_SILENCE)):
            body.seek(0)
            environ["wsgi.input"] = body
            return True


def _limit_for(environ: dict[str, Any], size: int) -> int:
    close_old_connections()  # as Django does before a request, and after it
    limit = body_limits.limit_for(without_prefix(environ["PATH_INFO"]), environ.get("HTTP_AUTHORIZATION", ""), size)
    close_old_connections()
    return limit


def _environ_of(request: web.BaseRequest) -> dict[str, Any]:
    # Behind a proxy that ends TLS and does not say so, every request would be redirected to https for ever.
    scheme, said = urlsplit(config().public_url).scheme or "http", request.headers.get(hdrs.X_FORWARDED_PROTO, "")
    url = request.rel_url
    environ: dict[str, Any] = {
        "REQUEST_METHOD": request.method,
        "PATH_INFO": "/" + unquote(_as_latin_1(url.raw_path), "latin-1").lstrip("/"),
        "QUERY_STRING": _as_latin_1(url.raw_query_string),
        "SERVER_NAME": "localhost",
        "SERVER_PORT": "80",
        "REMOTE_ADDR": request.remote,
        "wsgi.url_scheme": said if said in ("http", "https") and config().trusts(request.remote) else scheme,
        "wsgi.input": io.BytesIO(),
    }
    for name in request.headers:
        if "_" not in name:  # or X_User could pass for the proxy's X-User
            environ[HttpHeaders.to_wsgi_name(name)] = _as_latin_1(", ".join(request.headers.getall(name)))
    return environ


def _as_latin_1(text: str) -> str:
    """WSGI has a character for each byte."""
    return text.encode(errors="surrogateescape").decode("latin-1")
