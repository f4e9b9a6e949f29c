import signal
import socket
import subprocess
import sys
import threading
from argparse import ArgumentParser
from contextlib import suppress
from typing import Any

from django.conf import settings

from searchsite import deferred_writes
from searchsite.accounts import first_admin
from searchsite.config import config
from searchsite.corpus import sites
from searchsite.corpus.seeds import read_seeds
from searchsite.crawls import runs
from searchsite.crawls.worker import SECONDS_TO_STOP, child_environment, repeat
from searchsite.errors import InputError, OrbweaveError
from searchsite.operations.management.base import OrbweaveCommand
from searchsite.search.indexing import indexer
from searchsite.text.wording import counted
from searchsite.web import sample
from searchsite.web.server import server_on

EVERY_ADDRESS = ("0.0.0.0", "::")
SECONDS_FOR_DEFERRED_WRITES = 2


class Command(OrbweaveCommand):
    help = "Serve the search site, and run its crawls. Each URL becomes a site, and is crawled at once."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("urls", nargs="*", metavar="URL")
        parser.add_argument("--host", default="127.0.0.1")
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument("--no-recrawl", action="store_true", help="start no pass by schedule")
        parser.add_argument("--no-crawls", action="store_true", help="leave all crawls to other machines' workers")
        parser.add_argument(
            "--sample", action="store_true", help="with no site, crawl the sample even with --no-recrawl"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        lists = [read_seeds(argument) for argument in options["urls"]]
        seeds = [seed for each in lists for seed in each]
        for summary in filter(None, (each.summary for each in lists)):
            self.say(summary)
        listener = _listen(options["host"], options["port"])
        origin = _origin(options["host"], listener.getsockname()[1])
        chosen = sites.remember(seeds, None, {})
        sample.retire()
        wants_sample = options["sample"] or not (options["no_recrawl"] or options["no_crawls"])
        if wants_sample and not chosen and not config().public_url:
            chosen = sample.offer(origin)
        runs.request_pass(chosen)
        if not indexer.is_current() and sites.listed().exclude(last_success_at=None).exists():
            self.say("Bringing the index up to date…")
        indexer.catch_up(verify=True)

        if options["host"] != "127.0.0.1" and not (config().allowed_hosts or config().public_url):
            settings.ALLOWED_HOSTS = (
                ["*"] if options["host"] in EVERY_ADDRESS else [*settings.ALLOWED_HOSTS, _name(origin)]
            )
        server = server_on(listener)
        self._greet(config().public_url.rstrip("/") or origin, [site.seed for site in chosen])
        flags = ["--no-recrawl"] * options["no_recrawl"] + ["--index-only"] * options["no_crawls"]
        with _Supervisor(flags), suppress(KeyboardInterrupt):
            signal.signal(signal.SIGTERM, signal.default_int_handler)
            server.run()
        if lost := deferred_writes.flush(SECONDS_FOR_DEFERRED_WRITES):
            self.stderr.write(f"The database was busy, so {counted(lost, 'deferred write')} could not be made.")

    def _greet(self, origin: str, seeds: list[str]) -> None:
        self.say(f"Orbweave is at {origin}/")
        for seed in seeds:
            self.say(f"Crawling {seed}")
        if first_admin.is_needed():
            self.say(f"To make the admin account, open this link once: {origin}/setup/{first_admin.issue()}")
        self.stdout.flush()


def _listen(host: str, port: int) -> socket.socket:
    if not 0 <= port <= 65535:
        raise InputError(f"--port must be from 0 to 65535, not {port}")
    try:
        return socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=1024
        )
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        raise OrbweaveError(f"cannot listen on {host}, port {port}: {cause}; choose another with --port") from None


def _origin(host: str, port: int) -> str:
    host = "127.0.0.1" if host == "0.0.0.0" else "::1" if host == "::" else host
    return f"http://{f'[{host}]' if ':' in host else host}:{port}"


def _name(origin: str) -> str:
    return origin.removeprefix("http://").rpartition(":")[0]


class _Supervisor:
    """Keeps a worker running, in a process of its own so that indexing takes no time from searches.

    The worker ends when its standard input closes, so it also ends when this process is killed.
    """

    def __init__(self, flags: list[str]) -> None:
        self._command = [sys.executable, "-P", "-m", "searchsite", "worker", "--attached", *flags]
        self._stop = threading.Event()
        self._thread = threading.Thread(target=repeat, args=(self._supervise, 1, self._stop), daemon=True)

    def __enter__(self) -> None:
        self._start()
        self._thread.start()

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.SIG_IGN)
        self._worker.terminate()
        try:
            self._worker.wait(SECONDS_TO_STOP + 2)
        except subprocess.TimeoutExpired:
            self._worker.kill()

    def _start(self) -> None:
        self._worker = subprocess.Popen(self._command, env=child_environment(), stdin=subprocess.PIPE)

    def _supervise(self) -> None:
        if self._worker.poll() is not None and not self._stop.wait(2):
            self._start()
        sample.retire()
