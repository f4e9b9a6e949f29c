"""The site under waitress."""

import socket
from typing import Any
from urllib.parse import urlsplit

from django.db import close_old_connections, connection
from django.urls import get_resolver
from waitress import channel, create_server, parser, task

from searchsite.config import config
from searchsite.sources.owners.site_file import MAX_FILE_BYTES
from searchsite.web.middleware import body_limits
from searchsite.web.middleware.path_prefix import without_prefix
from searchsite.web.middleware.proxy_headers import PEER_ADDRESS

THREADS = 16
SECONDS_A_REQUEST_WAITS_TO_WRITE = 15


class _Parser(parser.HTTPRequestParser):  # type: ignore[misc]
    """A subclass, since waitress stores a whole body before Django sees it, and has one limit for every path.

    A request that passes its limit is handed over at once with no body, for `middleware.limit_body` to refuse.
    """

    _limit = body_limits.DEFAULT

    def received(self, data: bytes) -> int:
        consumed: int = super().received(data)
        size = max(self.content_length, self.body_bytes_received)
        if size > self._limit:
            close_old_connections()  # this thread serves no request, so Django never renews its connection
            self._limit = body_limits.limit_for(without_prefix(self.path), self.headers.get("AUTHORIZATION", ""), size)
        if size <= self._limit:
            return consumed
        self.close()
        self.body_rcv, self.error, self.expect_continue, self.completed = None, None, False, True
        self.headers |= {"CONTENT_LENGTH": str(size), "CONNECTION": "close"}
        return len(data)  # the rest of the body must not be read as another request


class _Task(task.WSGITask):  # type: ignore[misc]
    """A subclass, since waitress keeps no trace of the proxy's address once it has read X-Forwarded-For."""

    def get_environment(self) -> dict[str, Any]:
        environment: dict[str, Any] = super().get_environment()
        environment[PEER_ADDRESS] = self.channel.addr[0]
        return environment


class _Channel(channel.HTTPChannel):  # type: ignore[misc]
    task_class = _Task
    parser_class = _Parser


def load_application() -> Any:
    from searchsite.wsgi import application

    get_resolver().url_patterns  # noqa: B018 (imports the views now, so that the first visitor does not wait)
    return application


def server_on(listener: socket.socket) -> Any:
    application = load_application()
    if connection.vendor == "sqlite":
        connection.settings_dict["OPTIONS"]["timeout"] = SECONDS_A_REQUEST_WAITS_TO_WRITE
    proxy = {"trusted_proxy": config().trusted_proxy, "trusted_proxy_headers": "x-forwarded-for x-forwarded-proto"}
    # Behind a proxy that ends TLS and does not say so, every request would be redirected to https for ever.
    scheme = urlsplit(config().public_url).scheme or "http"
    server = create_server(
        application, sockets=[listener], threads=THREADS, ident="Orbweave", max_request_body_size=MAX_FILE_BYTES + 1,
        asyncore_use_poll=True, connection_limit=500, url_scheme=scheme, **(proxy if config().trusted_proxy else {}),
    )  # fmt: skip
    server.channel_class = _Channel
    return server
