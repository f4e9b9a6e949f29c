"""The first process of `serve`: gunicorn's arbiter, which forks the others and replaces those that die.

Forked processes start at once and share the loaded code. That is safe only while this process has no open database
and no open index: such work goes through `in_a_child`.
"""

import logging
import multiprocessing
import os
import signal
import socket
import threading
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from multiprocessing.connection import Connection
from typing import Any, TypeVar

from django.db import connections
from gunicorn.app.base import BaseApplication
from gunicorn.arbiter import Arbiter
from gunicorn.workers.base import Worker

from searchsite.crawls.worker import SECONDS_TO_STOP
from searchsite.errors import OrbweaveError
from searchsite.process import shared_state

logger = logging.getLogger(__name__)

T = TypeVar("T")
TICK = 0.2
FIRST_PAUSE, LONGEST_PAUSE = 0.5, 30.0
SECONDS_OF_A_GOOD_RUN = 30


def pause_before_restart(last_pause: float, seconds_alive: float) -> float:
    """Doubles for as long as the process dies young."""
    return FIRST_PAUSE if seconds_alive >= SECONDS_OF_A_GOOD_RUN else min(2 * last_pause or FIRST_PAUSE, LONGEST_PAUSE)


@dataclass(eq=False)
class Job:
    """What one process does. It should return soon after `Child.should_run` turns false."""

    name: str
    run: Callable[["Child"], None]
    starts_at: float = 0
    pause: float = 0


class Child(Worker):  # type: ignore[misc]
    job: Job
    supervisor: Connection  # it closes when the supervisor ends, even by `kill -9`
    SIGNALS = (signal.SIGCHLD,)  # to reset; SIGHUP stays ignored under nohup
    handle_quit = Worker.handle_exit  # Ctrl-C reaches every process, and gunicorn would drop their requests

    def should_run(self) -> bool:
        return bool(self.alive and self.ppid == os.getppid())

    def run(self) -> None:
        while self.should_run() and time.monotonic() < self.job.starts_at:
            time.sleep(TICK)
        if self.should_run():
            self.job.run(self)
        os._exit(0)  # without waiting for a thread that is stuck in a request


class Supervisor(Arbiter):  # type: ignore[misc]
    """`run` exits after SIGINT or SIGTERM, once every child has ended."""

    SIGNALS = (signal.SIGINT, signal.SIGTERM)  # not SIGHUP: a closed terminal must end it, and not reload it

    def __init__(self, listener: socket.socket, jobs: list[Job], when_ready: Callable[[], None]) -> None:
        self._jobs = jobs
        self._pipes: dict[Job, tuple[Connection, threading.Thread]] = {}
        settings = _Settings(
            bind=f"fd://{listener.detach()}",
            workers=len(jobs),
            worker_class=Child,
            timeout=0,
            graceful_timeout=SECONDS_TO_STOP + 2,
            loglevel="warning",
            control_socket_disable=True,
            when_ready=lambda _: when_ready(),
            pre_fork=lambda _, child: self._assign_a_job(child),
            post_fork=lambda _, child: self._close_pipes(),
        )
        super().__init__(settings)

    def signal(self, *_: object) -> None:
        """gunicorn stops gracefully on SIGTERM alone."""
        super().signal(signal.SIGTERM, None)

    def spawn_worker(self) -> None:
        child = self.WORKERS[super().spawn_worker()]
        child.supervisor.close()
        self._pipes[child.job][1].start()

    def _assign_a_job(self, child: Child) -> None:
        taken = [each.job for each in self.WORKERS.values()]
        child.job = job = next(each for each in self._jobs if each not in taken)
        if job in self._pipes:
            pipe, answering = self._pipes[job]
            answering.join()
            pipe.close()  # here, and not in that thread, or a fork could meet it half closed
            job.pause = pause_before_restart(job.pause, time.monotonic() - job.starts_at)
            logger.warning("%s has ended, and starts again in %g s.", job.name, job.pause)
        job.starts_at = time.monotonic() + job.pause
        ours, child.supervisor = multiprocessing.Pipe()
        self._pipes[job] = ours, threading.Thread(target=lambda: shared_state.answer(ours, child.pid), daemon=True)

    def _close_pipes(self) -> None:
        for pipe, _ in self._pipes.values():
            pipe.close()


class _Settings(BaseApplication):  # type: ignore[misc]
    def __init__(self, **settings: Any) -> None:
        self._settings = settings
        super().__init__()

    def load_config(self) -> None:
        for name, value in self._settings.items():
            self.cfg.set(name, value)

    def load(self) -> None:
        """Each job brings its own code."""


def in_a_child(job: Callable[[], T], meanwhile: Callable[[], object]) -> T:
    connections.close_all()
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork"), _end_with_the_parent) as pool:
        result = pool.submit(job)
        meanwhile()
        try:
            return result.result()
        except BrokenProcessPool:
            raise OrbweaveError("could not start: the process that prepares the index died") from None


def _end_with_the_parent() -> None:
    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=wait, daemon=True).start()
