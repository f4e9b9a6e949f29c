"""`serve` and clients that are slow, odd or leave."""

import asyncio
import socket
import threading
from contextlib import ExitStack, closing
from http.client import HTTPConnection, HTTPResponse

import pytest
from aiohttp import ClientSession
from aiohttp.test_utils import RawTestServer
from django.contrib.auth.models import User

from searchsite.web.middleware.threads import THREADS
from searchsite.web.server import gateway
from tests.web.pages import idle_site, store_shore
from tests.web.server.test_serve import fetch

LOOKUP = b"POST /api/lookups HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"


def sending(installation, start):
    client = socket.create_connection(("127.0.0.1", int(installation.origin.rpartition(":")[2])), timeout=60)
    client.sendall(start)
    return client


def status_on(client):
    response = HTTPResponse(client)
    response.begin()
    response.read()
    return response.status


def test_slow_and_odd_clients_hold_no_thread_and_leave_no_traceback(orbweave):
    store_shore()
    idle_site()
    server = orbweave.set(trusted_proxy="127.0.0.1", user_header="X-User").serve("--no-crawls")
    half_a_body = LOOKUP + b'Content-Length: 16\r\n\r\n{"word":'

    with ExitStack() as stack:

        def client(start):
            return stack.enter_context(sending(orbweave, start))

        slow = [client(start) for start in (b"", b"GET /sea", half_a_body) for _ in range(THREADS + 1)]
        assert "kelp" in fetch(orbweave, "/api/search?q=kelp", Referer=f"/search?q={'%E5%9B%BE' * 2000}")[1]
        slow[-1].sendall(b'"otter"}')
        assert status_on(slow[-1]) == 202

        polite = client(LOOKUP + b"Content-Length: 16\r\nExpect: 100-continue\r\n\r\n")
        assert polite.recv(100).startswith(b"HTTP/1.1 100 ")
        polite.sendall(b'{"word":"otter"}')
        assert status_on(polite) == 202

        assert status_on(client(b"GET / HTTP/1.1\r\nno header\r\n\r\n")) == 400
        assert status_on(client(LOOKUP + b"Transfer-Encoding: chunked\r\n\r\nzz\r\n")) == 400
        assert status_on(client(b"GET /healthz HTTP/1.0\r\nConnection: keep-alive\r\n\r\n")) == 200

    with closing(HTTPConnection(orbweave.origin.removeprefix("http://"))) as connection:
        for method, path in (("HEAD", "/"), ("HEAD", "/static/web/site.css"), ("GET", "//words/%E5%9B%BE")):
            connection.request(method, path, headers={"X_User": "eve"})
            with connection.getresponse() as response:
                assert (response.status, "图" in response.read().decode()) == (200, method == "GET")
    assert fetch(orbweave, "/history", **{"X-User": "ada"})[0] == 200
    assert [user.username for user in User.objects.all()] == ["ada"]
    server.terminate()
    assert server.ended().status == 0


@pytest.mark.parametrize("leaves", [False, True])
def test_a_stream_is_sent_as_it_is_made_and_ends_when_its_client_leaves(monkeypatch, leaves):
    was_read, was_closed = threading.Event(), threading.Event()

    def events(environ, start_response):
        start_response("200 OK", [("Content-Type", "text/event-stream")])
        try:
            yield b"first\n"
            assert was_read.wait(60)
            yield b"second\n"
            while leaves:
                yield b"more\n"
        finally:
            was_closed.set()

    async def read():
        async with RawTestServer(gateway.answer) as server, ClientSession() as session:
            async with session.get(server.make_url("/")) as response:
                lines = [await response.content.readline()]
                was_read.set()
                lines.append(await (response.content.readline() if leaves else response.read()))
            return lines, await asyncio.to_thread(was_closed.wait, 60)

    monkeypatch.setattr(gateway, "load_application", lambda: events)

    assert asyncio.run(read()) == ([b"first\n", b"second\n"], True)
