"""A budget of time and memory for reading one page, which holds whatever the input.

Parsers written in C cannot be interrupted, and crash when memory runs out. So pages are read in other processes,
under limits that the kernel enforces. A reader process serves page after page, and is replaced when it dies.
Small pages that wait are sent to it in one batch, since waking it for each takes a tenth of a crawl's CPU.
"""

import asyncio
import os
import pickle
import signal
import socket
import subprocess
import sys
import weakref
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache, partial
from itertools import accumulate, islice, takewhile
from typing import ParamSpec, TypeVar

from searchsite.config import ROOT
from searchsite.extract import UnreadableError
from searchsite.extract.sandbox.process import LENGTH, MB, Answer, Budget, answer_each, framed
from searchsite.process.environment import without_secrets
from searchsite.reasons import Reason

LEAST, MOST = Budget(seconds=4, megabytes=350), Budget(seconds=60, megabytes=1000)
FOR_EACH_MB = Budget(seconds=4, megabytes=100)
BATCH_BYTES = MB  # so much input has the least budget
MAX_READERS = 3
SECONDS_BEFORE_ANOTHER_READER = 1
ITS_VARIABLES = (
    "PYTHONPATH", "PYTHONHOME", "PYTHONUSERBASE", "PYTHONNOUSERSITE", "PYTHONUTF8", "PYTHONHASHSEED",
    "PYTHONPYCACHEPREFIX", "PYTHONDONTWRITEBYTECODE", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "TESSDATA_PREFIX",
)  # fmt: skip
ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1"}  # numpy would set memory aside for every core
# glibc would give each page's memory back to the system, and fault it in again for the next.
KEEP_FREED_MEMORY = {"MALLOC_TRIM_THRESHOLD_": str(32 * MB), "MALLOC_MMAP_THRESHOLD_": str(8 * MB)}

P = ParamSpec("P")
T = TypeVar("T")


async def within_budget(size: int, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Call `function` in a reader process, with the budget for `size` bytes of input. Raises UnreadableError.

    The function, its arguments and its result are pickled. Its module must not import Django's models, and it may be
    called twice.
    """
    result: T = (await _pool().answer(Job(size, partial(function, *args, **kwargs)))).result
    return result


def budget_for(size: int) -> Budget:
    limits = zip(LEAST, FOR_EACH_MB, MOST, strict=True)
    return Budget(*(min(max(least, round(rate * size / MB)), most) for least, rate, most in limits))


def start_reader() -> None:
    """Lets a reader process start up while the first page is fetched."""
    with suppress(RuntimeError):  # there is no event loop yet
        _pool()


class Reader:
    """The crawl's end of one reader process."""

    def __init__(self) -> None:
        self._socket, theirs = socket.socketpair()
        self._socket.setblocking(False)
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-c", f"import {Budget.__module__} as reader; reader.serve({os.getpid()})"],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                cwd=ROOT,
                env=without_secrets(*ITS_VARIABLES) | ONE_THREAD | KEEP_FREED_MEMORY,
                start_new_session=True,  # Ctrl-C is for the crawl, which lets the page that is being read finish
            )
        self.close = weakref.finalize(self, _end, self._process, self._socket)

    async def call(self, budget: Budget, call: Callable[[], object]) -> Answer:
        try:
            await asyncio.get_running_loop().sock_sendall(self._socket, framed((budget, pickle.dumps(call))))
            (length,) = LENGTH.unpack(await self._receive(LENGTH.size))
            answer: Answer = pickle.loads(await self._receive(length))
        except (EOFError, ConnectionError):
            self.close()
            return Answer(error=_cause_of_death(self._process.returncode, budget), is_last=True)
        return answer

    def is_alive(self) -> bool:
        return self._process.poll() is None

    async def _receive(self, length: int) -> bytearray:
        received = bytearray()
        while len(received) < length:
            if not (chunk := await asyncio.get_running_loop().sock_recv(self._socket, min(length - len(received), MB))):
                raise EOFError
            received += chunk
        return received


@dataclass(eq=False)
class Job:
    size: int
    call: Callable[[], object]
    answer: Answer | None = None
    was_tried: asyncio.Event = field(default_factory=asyncio.Event)


class ReaderPool:
    """One reader keeps up with a crawl. More are started only while a slow page holds up the others."""

    def __init__(self) -> None:
        self._idle = [Reader()]
        self._turns, self._size = asyncio.Semaphore(1), 1
        self._unsent: dict[Job, None] = {}  # in the order of their turns

    async def answer(self, job: Job) -> Answer:
        self._unsent[job] = None
        try:
            async with self._turns:
                while job in self._unsent:
                    await self._read(self._next_batch())
        finally:
            self._unsent.pop(job, None)
        await job.was_tried.wait()
        if job.answer is None:  # its batch has failed, perhaps for another page
            async with self._turns:
                await self._read([job])
        assert job.answer
        if job.answer.error:
            raise job.answer.error
        return job.answer

    async def _read(self, batch: list[Job]) -> None:
        try:
            if len(batch) == 1:
                batch[0].answer = await self._call(budget_for(batch[0].size), batch[0].call)
            elif answers := (await self._call(LEAST, partial(answer_each, [job.call for job in batch]))).result:
                for job, answer in zip(batch, answers, strict=True):
                    job.answer = answer
        finally:
            for job in batch:
                job.was_tried.set()

    def _next_batch(self) -> list[Job]:
        """The first job, and as many of the next as fit in with it."""
        fitting = takewhile(lambda size: size <= BATCH_BYTES, accumulate(job.size for job in self._unsent))
        batch = list(islice(self._unsent, max(1, len(list(fitting)))))
        for job in batch:
            del self._unsent[job]
        return batch

    async def _call(self, budget: Budget, call: Callable[[], object]) -> Answer:
        reader = self._take()
        growth = asyncio.get_running_loop().call_later(SECONDS_BEFORE_ANOTHER_READER, self._grow)
        try:
            answer = await reader.call(budget, call)
        except BaseException:
            reader.close()  # its answer would be taken for the next page's
            raise
        finally:
            growth.cancel()
        if answer.is_last:
            reader.close()
        else:
            self._idle.append(reader)
        return answer

    def _take(self) -> Reader:
        with suppress(IndexError):
            while not (reader := self._idle.pop()).is_alive():
                reader.close()
            return reader
        return Reader()

    def _grow(self) -> None:
        if self._size < MAX_READERS:
            self._size += 1
            self._turns.release()


def _pool() -> ReaderPool:
    return _pool_of(asyncio.get_running_loop())


@lru_cache(maxsize=2)  # a crawl's, and that of the sources beside it
def _pool_of(loop: asyncio.AbstractEventLoop) -> ReaderPool:
    return ReaderPool()


def _end(process: subprocess.Popen[bytes], connection: socket.socket) -> None:
    process.kill()
    process.wait()
    connection.close()


def _cause_of_death(status: int, budget: Budget) -> Exception:
    if status == -signal.SIGPROF:
        return UnreadableError(f"reading it takes more than {budget.seconds} seconds", Reason.OVER_BUDGET)
    if status in (-signal.SIGABRT, -signal.SIGTRAP, -signal.SIGILL):  # how C++ and Rust end when they get no memory
        return budget.out_of_memory()
    if status in (-signal.SIGSEGV, -signal.SIGBUS):
        return UnreadableError("reading it crashes the parser", Reason.DAMAGED)
    return ChildProcessError(f"a reader process ended with status {status}")  # not the page's fault: it is tried again
