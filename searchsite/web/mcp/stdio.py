"""MCP's transport on standard input and output: a message a line, answered side by side."""

import threading
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any, BinaryIO
from weakref import WeakValueDictionary

import orjson
from django.db import close_old_connections

from searchsite.web.mcp.caller import Caller
from searchsite.web.mcp.protocol import Message, respond
from searchsite.web.mcp.searching import MOST_WAITING

Cancellations = dict[str | int, threading.Event]  # by the request's id


def serve(lines: Iterable[bytes], output: BinaryIO, caller: Caller) -> None:
    writing = threading.Lock()
    unanswered: WeakValueDictionary[str | int, threading.Event] = WeakValueDictionary()

    def answer(line: bytes, own: Cancellations) -> None:
        def is_cancelled() -> bool:
            return bool(own) and all(each.is_set() for each in own.values())

        close_old_connections()
        response = None if is_cancelled() else respond(line, replace(caller, is_cancelled=is_cancelled))
        close_old_connections()
        with writing:
            cancelled = {request_id for request_id, event in own.items() if event.is_set()}
            if wanted := [each for each in _listed(response) if each["id"] not in cancelled]:
                output.write(orjson.dumps(wanted if isinstance(response, list) else response) + b"\n")
                output.flush()

    def requests_in(line: bytes) -> Cancellations:
        """In the reading thread, so that a cancellation finds every request that was sent before it."""
        own: Cancellations = {}
        for message in _messages_in(line):
            if message.get("method") == "notifications/cancelled" and isinstance(params := message.get("params"), dict):
                if isinstance(named := params.get("requestId"), str | int) and (event := unanswered.get(named)):
                    event.set()
            elif isinstance(request_id := message.get("id"), str | int):
                own[request_id] = unanswered[request_id] = threading.Event()
        return own

    with ThreadPoolExecutor(2 * MOST_WAITING) as threads:  # so that a crawl holds up no other call
        for line in filter(bytes.strip, lines):
            threads.submit(answer, line, requests_in(line))


def _messages_in(line: bytes) -> list[Message]:
    try:
        return _listed(orjson.loads(line))
    except orjson.JSONDecodeError:
        return []


def _listed(sent: Any) -> list[Message]:
    return [each for each in (sent if isinstance(sent, list) else [sent]) if isinstance(each, dict)]
