"""The process in which pages are read. It takes calls from `pool.py` on its standard input, which is a socket."""

import ctypes
import gc
import os
import pickle
import resource
import signal
import socket
import struct
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from selectolax.lexbor import SelectolaxError

from searchsite.extract import UnreadableError
from searchsite.reasons import Reason

MB = 2**20
LENGTH = struct.Struct("!Q")  # goes before each pickle
MAX_IDLE_MEGABYTES = 400  # a process that keeps more after a page is replaced
WALL_TIME_FACTOR = 30  # ends a call that hangs without using the CPU; a busy machine alone must not reach it
PR_SET_PDEATHSIG = 1


class Budget(NamedTuple):
    seconds: int  # of CPU time
    megabytes: int

    def out_of_memory(self) -> UnreadableError:
        return UnreadableError(f"reading it takes more than {self.megabytes:,} MB of memory", Reason.OVER_BUDGET)


class Answer(NamedTuple):
    result: Any = None
    error: Exception | None = None
    is_last: bool = False  # the process must not be used again


def framed(message: object) -> bytes:
    pickled = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return LENGTH.pack(len(pickled)) + pickled


def die_with_parent() -> None:
    if sys.platform == "linux":  # elsewhere, a busy process outlives a killed crawl until its time is up
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)


def serve(crawl_pid: int) -> None:
    die_with_parent()
    if os.getppid() != crawl_pid:  # it was killed before that took effect
        return
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    gc.set_threshold(500_000, 10, 10)  # pages make many objects and hardly any cycles
    with socket.socket(fileno=0) as crawl, crawl.makefile("rb") as calls:
        while length := calls.read(LENGTH.size):
            crawl.sendall(_answer(*pickle.loads(calls.read(*LENGTH.unpack(length)))))


def _answer(budget: Budget, pickled_call: bytes) -> bytes:
    try:
        call = pickle.loads(pickled_call)  # before the budget starts, since it may import modules
        _start(budget)
        return framed(_answer_to(call)._replace(is_last=_memory_in_use() > MAX_IDLE_MEGABYTES * MB))
    except (MemoryError, SelectolaxError):  # any text is HTML, so the parser fails only for lack of memory
        _lift()
        return framed(Answer(error=budget.out_of_memory(), is_last=True))
    except Exception as error:  # as text, since not every exception can be pickled
        return framed(Answer(error=RuntimeError(repr(error)), is_last=True))
    finally:
        _lift()


def answer_each(calls: list[Callable[[], object]]) -> list[Answer]:
    return list(map(_answer_to, calls))


def _answer_to(call: Callable[[], object]) -> Answer:
    try:
        return Answer(call())
    except UnreadableError as error:
        return Answer(error=error)


def _start(budget: Budget) -> None:
    """Neither timer's signal has a handler, so the kernel ends the process, in whatever code it is."""
    signal.setitimer(signal.ITIMER_PROF, budget.seconds)
    signal.setitimer(signal.ITIMER_REAL, budget.seconds * WALL_TIME_FACTOR)
    if sys.platform == "linux":
        wanted, (_, hard) = _memory_in_use() + budget.megabytes * MB, resource.getrlimit(resource.RLIMIT_DATA)
        resource.setrlimit(resource.RLIMIT_DATA, (wanted if hard < 0 else min(wanted, hard), hard))


def _lift() -> None:
    signal.setitimer(signal.ITIMER_PROF, 0)
    signal.setitimer(signal.ITIMER_REAL, 0)
    _, hard = resource.getrlimit(resource.RLIMIT_DATA)
    resource.setrlimit(resource.RLIMIT_DATA, (hard, hard))


def _memory_in_use() -> int:
    """As RLIMIT_DATA counts it. Only Linux enforces that limit."""
    if sys.platform != "linux":
        return 0
    return int(Path("/proc/self/statm").read_bytes().split()[5]) * resource.getpagesize()
