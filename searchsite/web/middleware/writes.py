"""A request's writes: they go ahead of crawls, and a refusal knows whether any was made."""

from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from typing import Any

from django.db import connection
from django.http import HttpRequest, HttpResponse

from searchsite.process import durable_writes
from searchsite.process.write_turns import ahead_of_crawls
from searchsite.web.middleware import Handler

CHANGES = ("INSERT", "UPDATE", "DELETE")


def watch_writes(get_response: Handler) -> Handler:
    has_resumed = False

    def middleware(request: HttpRequest) -> HttpResponse:
        nonlocal has_resumed
        if not has_resumed:  # not on loading: `serve` loads this before it forks
            has_resumed = True
            durable_writes.resume()
        with connection.execute_wrapper(partial(_execute, request)):
            return get_response(request)

    return middleware


def _execute(request: HttpRequest, execute: Callable[..., Any], sql: str, *rest: Any) -> Any:
    if not sql.startswith((*CHANGES, "BEGIN")):
        return execute(sql, *rest)
    takes_the_lock = connection.vendor == "sqlite" and not connection.in_atomic_block
    with ahead_of_crawls() if takes_the_lock else nullcontext():
        result = execute(sql, *rest)
    if sql.startswith(CHANGES):
        request.has_written = True  # type: ignore[attr-defined]
    return result
