"""One of the processes that answer on `serve`'s socket.

aiohttp reads the requests. gunicorn's own threaded worker reads each in one of its threads, so a few slow clients
would hold them all.
"""

import asyncio
import gc
import logging
import multiprocessing
import select
import socket
import threading
from contextlib import suppress
from functools import partial
from typing import Any

from aiohttp import web
from aiohttp.http import HttpProcessingError
from django.db import connection

from searchsite.crawls.worker import repeat
from searchsite.process import deferred_writes, shared_state
from searchsite.search import query_counts
from searchsite.text.wording import counted
from searchsite.web.server import gateway, sample
from searchsite.web.server.supervisor import TICK, Child, Job

logger = logging.getLogger(__name__)

MOST_CONNECTIONS = 500
MAX_LINE_BYTES = 65_536  # a query of 2,000 characters can take 24 kB in a URL, and so in a Referer
SECONDS_FOR_OTHERS_TO_ACCEPT = 0.05
SECONDS_A_REQUEST_WAITS_TO_WRITE = 15
SECONDS_FOR_LAST_REQUESTS = 4
SECONDS_FOR_DEFERRED_WRITES = 2
OBJECTS_BETWEEN_COLLECTIONS = 20_000  # more than a search makes, so that few of its objects are ever examined


def jobs(processes: int) -> list[Job]:
    loads = multiprocessing.RawArray("i", processes)  # each one's connections, in memory that they share once forked
    return [Job("A web process", partial(_run, loads, number)) for number in range(processes)]


def _run(loads: Any, number: int, child: Child) -> None:
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    shared_state.attach(child.supervisor)
    logging.getLogger("aiohttp.server").addFilter(_is_our_fault)
    if connection.vendor == "sqlite":
        connection.settings_dict["OPTIONS"]["timeout"] = SECONDS_A_REQUEST_WAITS_TO_WRITE
    if number == 0:
        threading.Thread(target=repeat, args=(sample.retire, 1, threading.Event()), daemon=True).start()
    asyncio.run(_serve(loads, number, child))
    query_counts.flush()
    if lost := deferred_writes.flush(SECONDS_FOR_DEFERRED_WRITES):
        logger.warning("The database was busy, so %s could not be made.", counted(lost, "deferred write"))
    else:
        query_counts.flush()  # what was counted while an earlier write of counts was waiting


async def _serve(loads: Any, number: int, child: Child) -> None:
    server = web.Server(
        gateway.answer,
        access_log=None,
        auto_decompress=False,
        keepalive_timeout=gateway.SECONDS_OF_SILENCE,
        max_line_size=MAX_LINE_BYTES,
        max_field_size=MAX_LINE_BYTES,
    )
    listener = child.sockets[0].sock
    accepting = asyncio.create_task(_accept(listener, server, loads, number))
    while child.should_run():  # noqa: ASYNC110 (nothing signals that the parent was killed)
        await asyncio.sleep(TICK)
    accepting.cancel()
    asyncio.get_running_loop().remove_reader(listener)
    listener.close()
    await asyncio.sleep(0)  # lets the requests that have just been read begin
    server.pre_shutdown()
    await server.shutdown(SECONDS_FOR_LAST_REQUESTS / 2)  # it waits that long twice


async def _accept(listener: socket.socket, server: web.Server, loads: Any, number: int) -> None:
    """Left to asyncio, the process that wakes first takes a whole burst of connections, and keeps them.

    So a process leaves a new connection to one that has fewer. It waits only briefly, since that one may be stuck.
    """
    loop, has_a_caller = asyncio.get_running_loop(), asyncio.Event()
    while True:
        has_a_caller.clear()
        loop.add_reader(listener, has_a_caller.set)
        await has_a_caller.wait()
        loop.remove_reader(listener)
        patience = loop.time() + SECONDS_FOR_OTHERS_TO_ACCEPT
        while select.select([listener], [], [], 0)[0]:
            loads[number] = load = len(server.connections)
            if load < MOST_CONNECTIONS and (load <= min(loads) or loop.time() > patience):
                with suppress(OSError):  # another process was quicker, or no file can be opened just now
                    await loop.connect_accepted_socket(server, listener.accept()[0])
                    loads[number] += 1
                    continue
            await asyncio.sleep(0.002)


def _is_our_fault(record: logging.LogRecord) -> bool:
    """A malformed request gets 400, and is worth no traceback."""
    return not (record.exc_info and isinstance(record.exc_info[1], HttpProcessingError | web.RequestPayloadError))
