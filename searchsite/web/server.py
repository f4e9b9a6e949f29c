"""The site under waitress."""

import json
import socket
from typing import Any
from urllib.parse import urlsplit

from django.db import connection
from django.urls import get_resolver
from waitress import channel, create_server, task

from searchsite.config import config
from searchsite.crawls.owners.site_file import MAX_FILE_BYTES

THREADS = 8
SECONDS_A_REQUEST_WAITS_TO_WRITE = 15


class _TooLarge:
    def to_response(self, ident: str) -> tuple[str, list[tuple[str, str]], bytes]:
        body = json.dumps({"detail": f"The file is too large: an owner's file may have {MAX_FILE_BYTES >> 20} MB."})
        return "413 Content Too Large", [("Content-Type", "application/json")], body.encode()


class _Refusal(task.ErrorTask):  # type: ignore[misc]
    """waitress refuses a body past the limit before Django sees it, in words that mean nothing to its sender."""

    def execute(self) -> None:
        if self.request.error.code == 413:
            self.request.error = _TooLarge()
        super().execute()


class _Channel(channel.HTTPChannel):  # type: ignore[misc]
    error_task_class = _Refusal


def server_on(listener: socket.socket) -> Any:
    from searchsite.wsgi import application

    get_resolver().url_patterns  # noqa: B018 (imports the views now, so that the first visitor does not wait)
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
