import gc
import os
import socket
import sys
from argparse import ArgumentParser
from functools import partial
from typing import Any

from searchsite.accounts import first_admin
from searchsite.config import config
from searchsite.corpus.sites import registry
from searchsite.corpus.sites.seeds import Seed, read_seeds
from searchsite.corpus.states import PUBLIC, SCHEDULED
from searchsite.crawls import runs
from searchsite.crawls.worker import child_environment
from searchsite.errors import InputError, OrbweaveError
from searchsite.operations.management.base import OrbweaveCommand
from searchsite.search.indexing import indexer
from searchsite.web.middleware.hosts import answer_to_this_machine
from searchsite.web.server import sample, web_process
from searchsite.web.server.gateway import load_application
from searchsite.web.server.supervisor import Child, Job, Supervisor, in_a_child

MOST_PROCESSES_BY_DEFAULT = 4
MOST_PROCESSES = 64


class Command(OrbweaveCommand):
    help = "Serve the search site, and run its crawls. Each URL or folder becomes a site, and is crawled at once."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("urls", nargs="*", metavar="URL")
        parser.add_argument("--host", default="127.0.0.1")
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument("--processes", type=int, help="web processes; by default one for each core, up to 4")
        parser.add_argument("--no-recrawl", action="store_true", help="start no pass by schedule")
        parser.add_argument("--no-crawls", action="store_true", help="leave all crawls to other machines' workers")
        parser.add_argument(
            "--sample", action="store_true", help="with no site, crawl the sample even with --no-recrawl"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        processes = _number_of_processes(options["processes"])
        lists = [read_seeds(argument) for argument in options["urls"]]
        seeds = [seed for each in lists for seed in each]
        for summary in filter(None, (each.summary for each in lists)):
            self.say(summary)
        listener = _listen(options["host"], options["port"])
        origin = _origin(options["host"], listener.getsockname()[1])
        if options["host"] != "127.0.0.1" and not (config().allowed_hosts or config().public_url):
            answer_to_this_machine(_name(origin))
        wants_sample = options["sample"] or not (options["no_recrawl"] or options["no_crawls"])

        greeting = in_a_child(partial(_prepare, seeds, origin, wants_sample), load_application)
        gc.freeze()  # or each process's garbage collector would copy the memory that they share
        flags = ["--no-recrawl"] * options["no_recrawl"] + ["--index-only"] * options["no_crawls"]
        jobs = [*web_process.jobs(processes), Job("The worker", partial(_become_the_worker, flags))]
        Supervisor(listener, jobs, partial(print, greeting, flush=True)).run()


def _prepare(seeds: list[Seed], origin: str, wants_sample: bool) -> str:
    """Returns the greeting."""
    said: list[str] = []
    chosen = registry.remember(seeds, None, {}, said.append)
    sample.retire()
    if wants_sample and not chosen and not config().public_url:
        chosen = sample.offer(origin)
    runs.request_pass(site for site in chosen if site.kind in SCHEDULED)
    with indexer.postponed_if_unavailable():
        if indexer.needs_catching_up_to_serve():
            if not indexer.is_current() and registry.listed().exclude(status__last_success_at=None).exists():
                print("Bringing the index up to date…", flush=True)
            indexer.catch_up(verify=True)

    origin = config().public_url.rstrip("/") or origin
    lines = [f"Orbweave is at {origin}/", *(f"Crawling {site.seed}" for site in chosen), *said]
    is_restricted = any(site.visible != PUBLIC for site in chosen)
    if first_admin.is_needed():
        purpose = "To make the admin account" + " and see your results" * is_restricted
        lines.append(f"{purpose}, open this link once: {origin}/setup/{first_admin.issue()}")
    elif is_restricted:
        lines.append(f"To see your results, sign in: {origin}/accounts/login/")
    return "\n".join(lines)


def _become_the_worker(flags: list[str], child: Child) -> None:
    """It ends on SIGTERM, and when its standard input does."""
    os.dup2(child.supervisor.fileno(), 0)
    command = [sys.executable, "-P", "-m", "searchsite", "worker", "--attached", *flags]
    os.execve(sys.executable, command, child_environment())


def _number_of_processes(given: int | None) -> int:
    if given is None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        return min(cores or 1, MOST_PROCESSES_BY_DEFAULT)
    if not 1 <= given <= MOST_PROCESSES:
        raise InputError(f"--processes must be from 1 to {MOST_PROCESSES}, not {given}")
    return given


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
