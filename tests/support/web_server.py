"""A web site on loopback that a test writes page by page, and that remembers what it was asked for."""

import random
import socket
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]


def filler(seed, words=70):
    """Made-up words, so that pages are no copies of each other and no real word is found by chance."""
    chance = random.Random(seed)
    return " ".join("".join(chance.choices(SYLLABLES, k=3)) + "x" for _ in range(words)) + "."


def page_html(seed, body="", links=(), title=None, head="", lang="en"):
    """`links` are hrefs, or pairs of an href and its text."""
    pairs = [(link, "next") if isinstance(link, str) else link for link in links]
    items = "".join(f'<li><a href="{href}">{text}</a></li>' for href, text in pairs)
    title = filler(f"title {seed}", 2) if title is None else title
    main = f"<main><p>{filler(seed)}</p><div>{body}</div><ul>{items}</ul></main>"
    return f'<!doctype html><html lang="{lang}"><head><title>{title}</title>{head}</head><body>{main}</body></html>'


@dataclass
class Answer:
    body: str | bytes = ""
    status: int = 200
    type: str | None = "text/html; charset=utf-8"
    headers: dict = field(default_factory=dict)
    delay: float = 0
    hang_up: bool = False  # after the body, which may be shorter than a Content-Length in `headers`
    verbatim: bool = False  # the body is the whole answer, status line and all; it may be an iterator of bytes


def moved(location, status=301, **headers):
    return Answer(status=status, headers={"Location": location, **headers})


def plain(text, status=200):
    return Answer(text, status, "text/plain")


@dataclass
class Asked:
    method: str
    path: str
    headers: Message
    at: float
    status: int = 0
    body: bytes = b""


class WebSite:
    """`answers` maps a path, with or without its query, to an Answer or to a function from Asked to one."""

    def __init__(self, address="127.0.0.1", tls=None):
        self.answers = {}
        self.otherwise = lambda asked: Answer("No such page", 404)
        self.asked = []
        self._connections = set()
        self._server = _Server((address, 0), _Handler)
        self._server.site = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True, do_handshake_on_connect=False)
        self.host = f"{address}:{self._server.server_port}"
        self.origin = f"{'https' if tls else 'http'}://{self.host}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def url(self, path="/"):
        return self.origin + path

    def page(self, path, body="", links=(), delay=0, headers=None, **parts):
        html = page_html(self.origin + path, body, links, **parts)
        self.answers[path] = Answer(html, delay=delay, headers=headers or {})

    def tree(self, pages, body="", fanout=4, delay=0):
        """/, then /n/1 and so on, each reached by one link."""
        for number in range(pages):
            below = range(fanout * number + 1, min(fanout * (number + 1) + 1, pages))
            self.page(f"/n/{number}" if number else "/", body, [f"/n/{each}" for each in below], delay)

    def requests(self, prefix="/"):
        return [each for each in self.asked if each.path.startswith(prefix)]

    def paths(self):
        """What was asked for, in order, but for robots.txt, sitemap.xml and the probe for error pages."""
        routine = ("/robots.txt", "/sitemap.xml")
        return [each.path for each in self.asked if each.path not in routine and "orbweave-asks" not in each.path]

    def close(self):
        """From now on, connections are refused."""
        self._server.shutdown()
        self._server.server_close()
        for connection in list(self._connections):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), OSError):  # a crawler may hang up, or refuse a certificate
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        self.server.site._connections.add(self.connection)
        try:
            super().handle()
        finally:
            self.server.site._connections.discard(self.connection)

    def do_GET(self):
        site, asked = self.server.site, Asked(self.command, self.path, self.headers, time.monotonic())
        asked.body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        site.asked.append(asked)
        answer = site.answers.get(self.path) or site.answers.get(self.path.partition("?")[0]) or site.otherwise
        answer = answer(asked) if callable(answer) else answer
        asked.status = answer.status
        time.sleep(answer.delay)
        body = answer.body.encode() if isinstance(answer.body, str) else answer.body
        if answer.verbatim:
            self.wfile.writelines([body] if isinstance(body, bytes) else body)
            return
        self.send_response(answer.status)
        for name, value in ({"Content-Type": answer.type, "Content-Length": len(body)} | answer.headers).items():
            if value is not None:
                self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)
        self.close_connection |= answer.hang_up

    do_HEAD = do_POST = do_DELETE = do_OPTIONS = do_GET

    def log_message(self, *arguments):
        pass
