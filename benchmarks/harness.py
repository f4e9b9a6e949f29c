"""What the benchmarks share: sites on loopback, and installations whose commands are measured."""

import asyncio
import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from fnmatch import fnmatch
from pathlib import Path
from typing import Any, NamedTuple, Self
from zlib import crc32

from aiohttp import web

from benchmarks.services import QUIET, free_port, is_listening, wait_for
from searchsite.config import ROOT

# Each manual's package, and its back-of-book indexes, which are not served.
MANUALS = {
    "PostgreSQL": ("postgresql-doc-15", ["bookindex.html"]),
    "Python": ("python3.11-doc", ["genindex*", "py-modindex.html", "search.html", "_sources/*"]),
}
SETTINGS = ("ORBWEAVE_", "DATABASE_", "REDIS_", "OPENSEARCH_URL")  # none is inherited


@dataclass
class ServedSite:
    origins: list[str]
    fetched: list[str] = field(default_factory=list)  # the paths of the pages that it has, in the order asked for
    times: list[float] = field(default_factory=list)
    clients: list[str | None] = field(default_factory=list)  # their addresses
    etags: bool = False
    first_request_at: float = 0

    def url(self, path: str = "/") -> str:
        return self.origins[0] + path


@contextmanager
def serve(
    page_at: Callable[[str], bytes | None], *, hosts: int = 1, latency: float = 0, address: str = "127.0.0.1"
) -> Iterator[ServedSite]:
    """Several hosts are several ports, each with the same pages."""
    site, loop = ServedSite([]), asyncio.new_event_loop()

    async def answer(request: web.BaseRequest) -> web.Response:
        site.first_request_at = site.first_request_at or time.monotonic()
        await asyncio.sleep(latency)
        if (body := page_at(request.path)) is None:
            return web.Response(status=404)
        site.fetched.append(request.path)
        site.times.append(time.monotonic())
        site.clients.append(request.remote)
        headers = {"ETag": f'"{crc32(body)}"'} if site.etags else {}
        if headers and request.headers.get("If-None-Match") == headers["ETag"]:
            return web.Response(status=304)
        return web.Response(body=body, content_type="text/html", charset="utf-8", headers=headers)

    async def listen() -> web.ServerRunner:
        runner = web.ServerRunner(web.Server(answer, access_log=None), shutdown_timeout=0.1)
        await runner.setup()
        for _ in range(hosts):
            await web.TCPSite(runner, address, 0, backlog=1024).start()
        return runner

    runner = loop.run_until_complete(listen())
    site.origins = [f"http://{address}:{port}" for _, port in runner.addresses]
    threading.Thread(target=loop.run_forever, daemon=True).start()
    try:
        yield site
    finally:
        asyncio.run_coroutine_threadsafe(runner.cleanup(), loop).result()
        loop.call_soon_threadsafe(loop.stop)


def manual_folder(package: str) -> Path:
    files = subprocess.run(["dpkg", "--listfiles", package], capture_output=True, text=True, check=False).stdout.split()
    if not (fronts := [Path(name) for name in files if name.endswith("/index.html")]):
        sys.exit(f"This needs Debian's package {package}.")
    return min(fronts, key=lambda front: len(front.parts)).parent


def serve_manual(package: str, hidden: Collection[str]) -> Any:
    """A context manager for the ServedSite, whose front page is /index.html."""
    folder = manual_folder(package)
    names = (path.relative_to(folder).as_posix() for path in folder.rglob("*.html"))
    served = (name for name in names if not any(fnmatch(name, pattern) for pattern in hidden))
    return serve({f"/{name}": (folder / name).read_bytes() for name in served}.get)


class Usage(NamedTuple):
    cpu: float  # seconds, user and system, of all its threads
    wall: float
    peak_megabytes: float


def measure(command: list[Any], **options: Any) -> Usage:
    started = time.monotonic()
    process = subprocess.Popen([str(part) for part in command], **(QUIET | options))
    peak = 0.0
    # wait4's own peak would start from that of this process, which the child was forked from.
    while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
        status = Path(f"/proc/{process.pid}/status").read_text().partition("VmHWM:")[2].split()
        peak = int(status[0]) / 1024 if status else peak
        time.sleep(0.05)
    process.returncode = os.waitstatus_to_exitcode(ended[1])
    if process.returncode:
        sys.exit(f"{' '.join(map(str, command))} ended with status {process.returncode}")
    return Usage(ended[2].ru_utime + ended[2].ru_stime, time.monotonic() - started, peak)


class Installation:
    """In a temporary folder, which goes at the end of a `with` block. One that is given an ORBWEAVE_HOME stays."""

    def __init__(self, copy_of: "Installation | None" = None, **environment: str) -> None:
        self._is_kept = "ORBWEAVE_HOME" in environment
        self.home = Path(environment.get("ORBWEAVE_HOME") or tempfile.mkdtemp(prefix="orbweave-benchmark-"))
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(SETTINGS)}
        self.environment = (
            inherited
            | {"ORBWEAVE_HOME": str(self.home), "ORBWEAVE_RATE_LIMITS": "off", "ORBWEAVE_EMBEDDINGS": "off"}
            | environment
        )
        if copy_of:
            shutil.copytree(copy_of.home, self.home, dirs_exist_ok=True)
        else:
            self.manage("migrate")

    @classmethod
    def kept_in(cls, folder: Path | None, name: str) -> Self:
        """A temporary one if there is no folder."""
        return cls(ORBWEAVE_HOME=str(folder.resolve() / name)) if folder else cls()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if not self._is_kept:
            shutil.rmtree(self.home)

    def crawl_command(self, spider: str = "dictionary", *flags: str, **arguments: object) -> list[str]:
        pairs = (part for name, value in ({"delay": 0} | arguments).items() for part in ("-a", f"{name}={value}"))
        return [sys.executable, "-m", "scrapy", "crawl", spider, *pairs, *flags]

    def crawl(self, spider: str = "dictionary", *flags: str, **arguments: object) -> Usage:
        return measure(self.crawl_command(spider, *flags, **arguments), env=self.environment, cwd=ROOT)

    def manage(self, *arguments: str) -> str:
        command = [sys.executable, "manage.py", *arguments]
        return subprocess.run(
            command, env=self.environment, cwd=ROOT, check=True, capture_output=True, text=True
        ).stdout

    @contextmanager
    def running(self, command: list[str]) -> Iterator[subprocess.Popen[bytes]]:
        with subprocess.Popen(command, env=self.environment, cwd=ROOT, **QUIET) as process:
            try:
                yield process
            finally:
                process.terminate()

    @contextmanager
    def serving(self, processes: int = 1) -> Iterator[int]:
        """Yields the port."""
        port = free_port()
        flags = ["--port", str(port), "--processes", str(processes), "--no-recrawl"]
        with self.running([sys.executable, "manage.py", "serve", *flags]):
            wait_for(lambda: is_listening(port))
            yield port

    def pages_indexed(self) -> int:
        return int(json.loads(self.manage("search", "--json", "--limit=0", "lang:en"))["total"])

    def bytes_on_disk(self, pattern: str) -> int:
        return sum(path.stat().st_size for path in self.home.glob(pattern) if path.is_file())


def forget_settings() -> None:
    """For a benchmark that runs Orbweave in its own process."""
    for name in [name for name in os.environ if name.startswith(SETTINGS)]:
        del os.environ[name]


def verdict(name: str, value: float, *, at_most: float | None = None, at_least: float | None = None) -> None:
    met = value <= at_most if at_most is not None else value >= (at_least or 0)
    target = f"at most {at_most:g}" if at_most is not None else f"at least {at_least:g}"
    print(f"{name}: {value:.2f} ({target}: {'met' if met else 'MISSED'})", flush=True)
