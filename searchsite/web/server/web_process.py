"""One of the processes that answer on `serve`'s socket.

aiohttp reads the requests. gunicorn's own threaded worker reads each in one of its threads, so a few slow clients
would hold them all.
"""

import asyncio
import gc
import logging
import socket
import threading
from contextlib import suppress

from aiohttp import web
from aiohttp.http import HttpProcessingError
from django.db import connection

from searchsite.crawls.worker import repeat
from searchsite.process import deferred_writes, shared_state
from searchsite.search import query_counts
from searchsite.text.wording import counted
from searchsite.web.server import gateway, sample
from searchsite.web.server.supervisor import TICK, Child

logger = logging.getLogger(__name__)

MOST_CONNECTIONS = 500
MAX_LINE_BYTES = 65_536  # a query of 2,000 characters can take 24 kB in a URL, and so in a Referer
SECONDS_FOR_OTHERS_TO_ACCEPT = 0.002
SECONDS_A_REQUEST_WAITS_TO_WRITE = 15
SECONDS_FOR_LAST_REQUESTS = 4
SECONDS_FOR_DEFERRED_WRITES = 2
OBJECTS_BETWEEN_COLLECTIONS = 20_000  # more than a search makes, so that few of its objects are ever examined


def run(child: Child, *, retires_the_sample: bool) -> None:
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    shared_state.attach(child.supervisor)
    logging.getLogger("aiohttp.server").addFilter(_is_our_fault)
    if connection.vendor == "sqlite":
        connection.settings_dict["OPTIONS"]["timeout"] = SECONDS_A_REQUEST_WAITS_TO_WRITE
    if retires_the_sample:
        threading.Thread(target=repeat, args=(sample.retire, 1, threading.Event()), daemon=True).start()
    asyncio.run(_serve(child))
    query_counts.flush()
    if lost := deferred_writes.flush(SECONDS_FOR_DEFERRED_WRITES):
        logger.warning("The database was busy, so %s could not be made.", counted(lost, "deferred write"))
    else:
        query_counts.flush()  # what was counted while an earlier write of counts was waiting


async def _serve(child: Child) -> None:
    server = web.Server(
        gateway.answer,
        access_log=None,
        auto_decompress=False,
        keepalive_timeout=gateway.SECONDS_OF_SILENCE,
        max_line_size=MAX_LINE_BYTES,
        max_field_size=MAX_LINE_BYTES,
    )
    accepting = asyncio.create_task(_accept(child.sockets[0].sock, server))
    while child.should_run():  # noqa: ASYNC110 (nothing signals that the parent was killed)
        await asyncio.sleep(TICK)
    accepting.cancel()
    await asyncio.wait([accepting])
    server.pre_shutdown()
    await server.shutdown(SECONDS_FOR_LAST_REQUESTS / 2)  # it waits that long twice


async def _accept(listener: socket.socket, server: web.Server) -> None:
    """One at a time. Left to asyncio, the process that wakes first takes a whole burst of connections, and keeps it."""
    loop = asyncio.get_running_loop()
    with listener:
        while True:
            if len(server.connections) < MOST_CONNECTIONS:
                with suppress(OSError):  # the client has left again, or no file can be opened just now
                    await loop.connect_accepted_socket(server, (await loop.sock_accept(listener))[0])
            await asyncio.sleep(SECONDS_FOR_OTHERS_TO_ACCEPT)


def _is_our_fault(record: logging.LogRecord) -> bool:
    """A malformed request gets 400, and is worth no traceback."""
    return not (record.exc_info and isinstance(record.exc_info[1], HttpProcessingError | web.RequestPayloadError))
