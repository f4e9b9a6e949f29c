"""The first process of `serve`. It starts the others, replaces those that die, and holds their shared state.

Web processes are forked, so they start at once and share the loaded code. That is safe only while this process has
no thread, no open database and no open index: such work goes through `in_a_child`.
"""

import logging
import multiprocessing
import os
import signal
import subprocess
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import TypeVar

from django.db import connections

from searchsite.crawls.worker import SECONDS_TO_STOP, child_environment
from searchsite.errors import OrbweaveError
from searchsite.process import shared_state
from searchsite.startup import as_fault

logger = logging.getLogger(__name__)

T = TypeVar("T")
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
TICK = 0.2
FIRST_PAUSE, LONGEST_PAUSE = 0.5, 30.0
SECONDS_OF_A_GOOD_RUN = 30


def pause_before_restart(last_pause: float, seconds_alive: float) -> float:
    """Doubles for as long as the process dies young."""
    return FIRST_PAUSE if seconds_alive >= SECONDS_OF_A_GOOD_RUN else min(2 * last_pause or FIRST_PAUSE, LONGEST_PAUSE)


class Child:
    """A place for one process, which is filled again when that dies."""

    def __init__(self, name: str, start: Callable[[], BaseProcess | subprocess.Popen[bytes]]) -> None:
        self._name, self._start = name, start
        self.process: BaseProcess | subprocess.Popen[bytes] | None = None
        self._started_at = self._due_at = self._pause = 0.0

    def status(self) -> int | None:
        process = self.process
        return process.poll() if isinstance(process, subprocess.Popen) else process.exitcode if process else None

    def is_alive(self) -> bool:
        return self.process is not None and self.status() is None

    def keep_running(self) -> None:
        now = time.monotonic()
        if self.process and not self.is_alive():
            shared_state.forget_process(self.process.pid or 0)
            self._restart_later(f"ended with status {self.status()}")
        elif not self.process and now >= self._due_at:
            self._started_at = now
            try:
                self.process = self._start()
            except OSError as error:
                self._restart_later(f"could not start ({error.strerror})")

    def _restart_later(self, cause: str) -> None:
        self._pause = pause_before_restart(self._pause, time.monotonic() - self._started_at)
        self.process, self._due_at = None, time.monotonic() + self._pause
        logger.warning("%s %s, and starts again in %g s.", self._name, cause, self._pause)


class Supervisor:
    def __init__(self) -> None:
        # Only this process holds the writing end, so the children see the pipe close even after `kill -9`.
        self._closes_with_us, self._writing_end = os.pipe()
        self._children: list[Child] = []
        self._callers: list[Connection] = []
        self._is_stopping = False

    def add_fork(self, name: str, job: Callable[[], None]) -> None:
        """The job should return soon after SIGTERM."""

        def start() -> BaseProcess:
            ours, theirs = multiprocessing.Pipe()
            self._callers.append(ours)

            def attached_job() -> None:
                shared_state.attach(theirs)
                job()

            with theirs:
                return self._fork(attached_job)

        self._children.append(Child(name, start))

    def add_command(self, name: str, command: list[str]) -> None:
        """The command should end on SIGTERM, and when its standard input does."""
        environment = child_environment()
        self._children.append(
            Child(name, lambda: subprocess.Popen(command, env=environment, stdin=self._closes_with_us))
        )

    def in_a_child(self, job: Callable[[], T], meanwhile: Callable[[], object]) -> T:
        ours, theirs = multiprocessing.Pipe(duplex=False)

        def report() -> None:
            try:
                theirs.send(job())
            except Exception as error:
                if not (fault := as_fault(error)):
                    raise
                theirs.send(fault)

        with theirs:
            process = self._fork(report)
        try:
            meanwhile()
            result: T | OrbweaveError = ours.recv()
        except EOFError:
            process.join()
            raise OrbweaveError(f"could not start: a process ended with status {process.exitcode}") from None
        finally:
            process.terminate()
            process.join()
            ours.close()
        if isinstance(result, OrbweaveError):
            raise result
        return result

    def run(self, when_started: Callable[[], None], when_stopping: Callable[[], None]) -> None:
        """Returns after SIGINT or SIGTERM, once every child has ended."""
        for number in STOP_SIGNALS:
            signal.signal(number, lambda *_: setattr(self, "_is_stopping", True))
        try:
            when_started()
            while not self._is_stopping:
                for child in self._children:
                    child.keep_running()
                self._answer_calls(TICK)
        finally:
            when_stopping()
            self._stop_children()

    def _fork(self, job: Callable[[], None]) -> BaseProcess:
        def main() -> None:
            for number in STOP_SIGNALS:
                signal.signal(number, signal.SIG_DFL)
            signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)
            os.close(self._writing_end)
            for caller in self._callers:
                caller.close()
            threading.Thread(target=self._end_with_the_supervisor, daemon=True).start()
            job()

        connections.close_all()
        process = multiprocessing.get_context("fork").Process(target=main)
        signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)  # or our handlers could swallow the child's signal
        try:
            process.start()
        finally:
            signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)
        return process

    def _end_with_the_supervisor(self) -> None:
        os.read(self._closes_with_us, 1)
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(SECONDS_TO_STOP + 2)
        os._exit(1)

    def _answer_calls(self, seconds: float) -> None:
        until = time.monotonic() + seconds
        while (left := until - time.monotonic()) > 0:
            ready = wait(self._callers, left)
            for caller in [caller for caller in self._callers if caller in ready]:
                try:
                    shared_state.answer(caller)
                except (EOFError, OSError):
                    self._callers.remove(caller)
                    caller.close()

    def _stop_children(self) -> None:
        processes = [child.process for child in self._children if child.process]
        for process in processes:
            process.terminate()
        until = time.monotonic() + SECONDS_TO_STOP + 2
        while any(child.is_alive() for child in self._children) and time.monotonic() < until:
            self._answer_calls(0.02)
        for process in processes:
            with suppress(ProcessLookupError):
                process.kill()
