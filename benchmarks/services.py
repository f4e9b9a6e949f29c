"""A throwaway PostgreSQL and Redis on loopback, for the benchmarks and the tests."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, TypeVar

import psycopg2

T = TypeVar("T")
QUIET: dict[str, Any] = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def wait_for(condition: Callable[[], T], seconds: float = 60) -> T:
    """The condition's first value that is true. Asking takes a tenth of a core at most."""
    deadline, cpu = time.monotonic() + seconds, time.thread_time()
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"still false after {seconds} s")
        time.sleep(min(max(0.05, 9 * (time.thread_time() - cpu)), 0.5))
        cpu = time.thread_time()
    return value


def is_listening(port: int) -> bool:
    with suppress(OSError), socket.create_connection(("127.0.0.1", port), 1):
        return True
    return False


def postgres_programs() -> Path | None:
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    return Path(found).resolve().parent if found else None


class Postgres:
    def __init__(
        self, *settings: str, programs: Path | None = None, address: str = "127.0.0.1", inside: str | None = None
    ) -> None:
        if not (programs := programs or postgres_programs()):
            raise RuntimeError("this needs PostgreSQL's initdb")
        self.port, self._folder = free_port(), tempfile.mkdtemp(prefix="orbweave-postgres-", dir=inside)
        self._options: dict[str, Any] = QUIET | {"cwd": self._folder}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root
            self._options["user"] = "nobody"
            shutil.chown(self._folder, "nobody")
        initdb = [str(programs / "initdb"), "-U", "orbweave", "-A", "trust", "-E", "UTF8", "--no-sync", "data"]
        subprocess.run(initdb, check=True, **self._options)
        self._address = address
        if address != "127.0.0.1":
            Path(self._folder, "data/pg_hba.conf").write_text(f"host all all {address}/24 trust\n")
        self._command = [str(programs / "postgres"), "-D", "data", "-h", address, "-p", str(self.port), "-k", ""]
        self._command += (f"--{setting}" for setting in settings)
        self.start()

    def url(self, database: str = "postgres") -> str:
        return f"postgres://orbweave@{self._address}:{self.port}/{database}"

    def execute(self, statement: str) -> None:
        with closing(psycopg2.connect(self.url())) as connection:
            connection.autocommit = True
            connection.cursor().execute(statement)

    def start(self) -> None:
        self._process = subprocess.Popen(self._command, **self._options)
        wait_for(self._answers)

    def stop(self) -> None:
        self._process.send_signal(signal.SIGINT)
        self._process.wait()

    def close(self) -> None:
        self.stop()
        shutil.rmtree(self._folder)

    def _answers(self) -> bool:
        with suppress(psycopg2.OperationalError):
            self.execute("SELECT 1")
            return True
        return False


class Redis:
    def __init__(self) -> None:
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.start()

    def start(self) -> None:
        command = ["redis-server", "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self._process = subprocess.Popen(command, **QUIET)
        wait_for(lambda: is_listening(self.port))

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
