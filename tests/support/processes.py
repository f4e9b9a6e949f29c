"""The processes that tests start. A Python program is forked from a server that has imported the project, since
imports are most of a short crawl's cost. It still has its own environment, session and settings."""

import atexit
import multiprocessing
import os
import runpy
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]
SECONDS_A_COMMAND = 120


def inherited_environment():
    """This process's, without what configures an installation."""
    ours = ("ORBWEAVE_", "DATABASE_", "REDIS_", "DJANGO_", "OPENSEARCH_URL")
    return {name: value for name, value in os.environ.items() if not name.startswith(ours)}


@dataclass
class Ended:
    status: int
    out: str
    err: str

    @property
    def last_line(self):
        """Where a failure names its cause."""
        return (self.err.strip() or self.out.strip()).rpartition("\n")[2]


class Watched:
    def _open_streams(self):
        self._out, self._err = tempfile.NamedTemporaryFile("a+"), tempfile.NamedTemporaryFile("a+")  # noqa: SIM115

    def output(self):
        """What it has written so far, to standard output and to standard error."""
        return [os.pread(file.fileno(), 10**8, 0).decode() for file in (self._out, self._err)]

    def ended(self):
        ended = Ended(self.wait(SECONDS_A_COMMAND), *self.output())
        assert "Traceback" not in ended.err, ended.err
        return ended

    def kill_group(self):
        with suppress(ProcessLookupError):
            os.killpg(self.pid, signal.SIGKILL)
        self.kill()  # a fork may not lead its group yet
        self.wait()


class Process(Watched, subprocess.Popen):
    def __init__(self, command, env):
        self._open_streams()
        streams = {"stdin": subprocess.DEVNULL, "stdout": self._out, "stderr": self._err}
        super().__init__([str(part) for part in command], cwd=ROOT, env=env, start_new_session=True, **streams)


class Forked(Watched):
    """As `python -m MODULE ARGUMENTS`, with the methods of a Popen."""

    def __init__(self, module, arguments, env):
        self._open_streams()
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload(["tests.support.preloaded"])
        self.args = [module, *map(str, arguments)]
        self._process = context.Process(target=_run, args=(self.args, env, self._out.name, self._err.name))
        self._process.start()
        self.pid, self.kill, self.terminate = self._process.pid, self._process.kill, self._process.terminate

    def poll(self):
        return self._process.exitcode

    def send_signal(self, number):
        os.kill(self.pid, number)

    def wait(self, timeout=None):
        self._process.join(timeout)
        if self.poll() is None:
            raise subprocess.TimeoutExpired(self.args, timeout)
        return self.poll()


def _run(command, env, *streams):
    os.setsid()
    os.chdir(ROOT)
    os.environ.clear()
    os.environ.update(env)
    for number, path in enumerate(streams, 1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_APPEND), number)
    sys.argv = command
    try:
        runpy.run_module(command[0], run_name="__main__")
    finally:
        atexit._run_exitfuncs()
