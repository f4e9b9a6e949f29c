"""One of the processes that answer on `serve`'s socket: how it takes its share of the connections, and how it ends."""

import gc
import logging
import multiprocessing
import signal
import socket
import threading
import time
from collections.abc import MutableSequence
from typing import Any, cast

from waitress import wasyncore

from searchsite.crawls.worker import repeat
from searchsite.process import deferred_writes
from searchsite.search import query_counts
from searchsite.text.wording import counted
from searchsite.web.server import sample
from searchsite.web.server.supervisor import STOP_SIGNALS
from searchsite.web.server.waitress_server import server_on

logger = logging.getLogger(__name__)

SECONDS_UNTIL_IDLE = 2
SECONDS_FOR_OTHERS_TO_ACCEPT = 0.05
SECONDS_FOR_LAST_REQUESTS = 4
SECONDS_FOR_DEFERRED_WRITES = 2
OBJECTS_BETWEEN_COLLECTIONS = 20_000  # more than a search makes, so that few of its objects are ever examined


def new_loads(processes: int) -> MutableSequence[int]:
    """Each process's number of connections in use, in memory that they share once forked."""
    return cast(MutableSequence[int], multiprocessing.RawArray("i", processes))


def run(listener: socket.socket, loads: MutableSequence[int], number: int) -> None:
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    WebProcess(server_on(listener), loads, number).run()


class WebProcess:
    """Left to the kernel, the process that wakes first takes a whole burst of connections, and keeps them.

    So a process leaves a new connection to one that has fewer. It waits only briefly, since that one may be stuck.
    """

    def __init__(self, server: Any, loads: MutableSequence[int], number: int) -> None:
        self._server, self._loads, self._number = server, loads, number
        self._accept, server.handle_accept = server.handle_accept, self._consider_accepting
        self._waits_until: float | None = None
        self._saw_a_connection = self._is_stopping = False

    def run(self) -> None:
        for number in STOP_SIGNALS:
            signal.signal(number, self._stop)
        if self._number == 0:
            threading.Thread(target=repeat, args=(sample.retire, 1, threading.Event()), daemon=True).start()
        while not self._is_stopping:
            self._serve_a_moment()
        self._finish_requests()
        _finish_writes()

    def _stop(self, *_: object) -> None:
        self._is_stopping = True
        self._server.pull_trigger()

    def _serve_a_moment(self) -> None:
        self._publish_load()
        is_waiting = self._is_waiting()
        self._server.accepting, self._saw_a_connection = not is_waiting, False
        self._poll(0.002 if self._waits_until else 1)
        if not is_waiting and not self._saw_a_connection:
            self._waits_until = None

    def _consider_accepting(self) -> None:
        self._saw_a_connection = True
        if self._has_the_fewest():
            self._waits_until = None
        elif self._waits_until is None:
            self._waits_until = time.monotonic() + SECONDS_FOR_OTHERS_TO_ACCEPT
        if not self._is_waiting():
            self._accept()

    def _is_waiting(self) -> bool:
        return self._waits_until is not None and time.monotonic() < self._waits_until and not self._has_the_fewest()

    def _has_the_fewest(self) -> bool:
        return self._loads[self._number] <= min(self._loads)

    def _publish_load(self) -> None:
        since = time.time() - SECONDS_UNTIL_IDLE
        self._loads[self._number] = sum(bool(each.requests or each.last_activity > since) for each in self._channels())

    def _channels(self) -> list[Any]:
        return list(self._server.active_channels.values())

    def _poll(self, seconds: float) -> None:
        wasyncore.loop(seconds, use_poll=True, map=self._server._map, count=1)

    def _finish_requests(self) -> None:
        self._server.del_channel()
        self._server.socket.close()
        until = time.monotonic() + SECONDS_FOR_LAST_REQUESTS
        self._poll(0)
        while time.monotonic() < until and any(each.requests or each.total_outbufs_len for each in self._channels()):
            self._poll(0.02)


def _finish_writes() -> None:
    query_counts.flush()
    if lost := deferred_writes.flush(SECONDS_FOR_DEFERRED_WRITES):
        logger.warning("The database was busy, so %s could not be made.", counted(lost, "deferred write"))
    else:
        query_counts.flush()  # what was counted while an earlier write of counts was waiting
