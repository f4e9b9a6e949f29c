"""Answers whose headers browsers put up with and aiohttp refuses: old scripts and devices send them.

Without this, a page is lost if its answer has a stray line among its headers, a space before a colon, two lengths, a
length that is too short, or a length beside chunks. aiohttp 3.14 refuses all five, and its parser in Python loses
four. It has no option for them, so this uses its internals, and only for a request that has failed once.
"""

import asyncio
import re
from functools import partial
from typing import Any

import aiohttp
from aiohttp.client_proto import ResponseHandler

MAX_HEAD_BYTES = 256 * 1024
END_OF_HEAD = re.compile(rb"\r?\n\r?\n")
HEADER = re.compile(rb"([\w!#$%&'*+.^`|~-]+)[ \t]*:(.*)")
CONTROLS = re.compile(rb"[\x00-\x08\x0a-\x1f\x7f]")


def repaired_head(head: bytes) -> bytes:
    """Without lines that are no headers, and without a length, which may be doubled or wrong."""
    status, *lines = (CONTROLS.sub(b"", line) for line in head.strip().split(b"\n"))
    headers = (found.groups() for found in map(HEADER.fullmatch, lines) if found)
    kept = (name + b":" + value for name, value in headers if name.lower() != b"content-length")
    return b"\r\n".join([status, *kept, b"", b""])


class LenientConnector(aiohttp.TCPConnector):
    """One answer a connection, since only its closing shows where the body ends."""

    def __init__(self, **options: Any) -> None:
        super().__init__(force_close=True, **options)
        handler: type[ResponseHandler] = _LenientHandler
        self._factory = partial(handler, loop=asyncio.get_running_loop())


class _LenientHandler(ResponseHandler):
    _head: bytes | None = b""  # None once it has been passed on

    def data_received(self, data: bytes) -> None:
        if self._head is not None:
            data = self._head + data
            if end := END_OF_HEAD.search(data):
                data = repaired_head(data[: end.start()]) + data[end.end() :]
            elif len(data) <= MAX_HEAD_BYTES:
                self._head = data
                return
            self._head = None
        super().data_received(data)
