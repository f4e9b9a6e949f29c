"""One crawl by a cluster whose machines share nothing but a network, while things break. It needs root and iproute2.

A worker joins late, Redis is flushed, Redis is unplugged for a while, and a worker's machine vanishes.
"""

import argparse
import json
import os
import shutil
import signal
import subprocess
import sys
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from http.client import HTTPConnection
from itertools import pairwise
from typing import Any

from redis import Redis

from benchmarks.generated import GeneratedSite
from benchmarks.harness import Installation, ServedSite, serve, verdict
from benchmarks.namespaces import Machine, machines, network
from benchmarks.services import Postgres, wait_for
from searchsite.config import ROOT

# The first has PostgreSQL, the sites, and the visitor who searches.
MACHINES = ("main", "redis", "web", "worker-1", "worker-2", "worker-3")
HOSTS, LATENCY = 4, 0.5
PACED_PAGES, DELAY = 30, 2
WEB_PORT = 8000
PATIENCE = 600  # seconds


class Cluster:
    def __init__(self, stack: ExitStack, prefix: str) -> None:
        self._stack, self.machines = stack, machines(prefix, MACHINES)
        postgres = stack.enter_context(closing(Postgres(address=self.machines["main"].address)))
        self.redis_url = f"redis://{self.machines['redis'].address}:6379/0"
        self._settings = {"DATABASE_URL": postgres.url(), "REDIS_URL": self.redis_url, "ORBWEAVE_SECRET_KEY": prefix}
        self._start(self.machines["redis"], "redis-server", "--protected-mode", "no", "--save", "")

    def install(self) -> Installation:
        installation = self._stack.enter_context(Installation(None, **self._settings))
        installation.environment["TMPDIR"] = str(installation.home)
        return installation

    def run(self, name: str, installation: Installation, *arguments: str) -> None:
        self._start(self.machines[name], sys.executable, "manage.py", *arguments, env=installation.environment)

    def _start(self, machine: Machine, *command: str, **options: Any) -> None:
        process = subprocess.Popen(machine.command(*command), cwd=ROOT, stdout=subprocess.DEVNULL, **options)
        self._stack.callback(process.wait)
        self._stack.callback(machine.kill_processes)

    def pages_found(self) -> int:
        """By a search on the web machine."""
        with closing(HTTPConnection(self.machines["web"].address, WEB_PORT, timeout=60)) as web, suppress(OSError):
            web.request("GET", "/api/search?q=lang:en")
            return int(json.load(web.getresponse()).get("total", 0))
        return 0


def crawl(prefix: str, pages_a_host: int) -> bool:
    with ExitStack() as stack:
        cluster = Cluster(stack, prefix)
        address = cluster.machines["main"].address
        sites = [GeneratedSite(pages_a_host, first=n * pages_a_host) for n in range(HOSTS)]
        pages = {path: site.page_at(path) for site in sites for path in site.paths()}
        fast = stack.enter_context(serve(pages.get, hosts=HOSTS, latency=LATENCY, address=address))
        paced_site = GeneratedSite(PACED_PAGES, first=len(pages))
        paced = stack.enter_context(serve(paced_site.page_at, address=address))

        homes = {name: cluster.install() for name in MACHINES[2:]}
        for origin, site in zip(fast.origins, sites, strict=True):
            homes["web"].manage("sites", "add", origin + site.front, "--delay=0", "--concurrency=2")
        homes["web"].manage("sites", "add", paced.url(paced_site.front), f"--delay={DELAY}")
        cluster.run(
            "web", homes["web"], "serve", "--host=0.0.0.0", f"--port={WEB_PORT}", "--no-crawls", "--processes=2"
        )
        for name in ("worker-1", "worker-2"):
            cluster.run(name, homes[name], "worker")

        redis = stack.enter_context(Redis.from_url(cluster.redis_url, socket_timeout=10))
        events: list[tuple[float, str, Callable[[], object]]] = [
            (0.1, "a third worker starts", lambda: cluster.run("worker-3", homes["worker-3"], "worker")),
            (0.25, "Redis is flushed", redis.flushall),
            (0.4, "Redis is unplugged", lambda: cluster.machines["redis"].plug(connected=False)),
            (0.6, "Redis is back", lambda: cluster.machines["redis"].plug(connected=True)),
            (0.75, "the first worker is unplugged", lambda: cluster.machines["worker-1"].plug(connected=False)),
        ]
        for share, event, cause in events:
            wait_for(lambda: len(fast.fetched) >= share * len(pages), PATIENCE)  # noqa: B023 (it is used at once)
            cause()
            print(f"After {len(fast.fetched):,} pages, {event}.", flush=True)
        total = len(pages) + PACED_PAGES
        with suppress(TimeoutError):
            wait_for(lambda: len({*fast.fetched, *paced.fetched}) == total and cluster.pages_found() == total, PATIENCE)
        return report(cluster, fast, paced, total)


def report(cluster: Cluster, fast: ServedSite, paced: ServedSite, total: int) -> bool:
    fetched, shares = fast.fetched + paced.fetched, Counter(fast.clients + paced.clients)
    by_worker = [shares[cluster.machines[name].address] for name in MACHINES[3:]]
    print(f"{total:,} pages; the workers fetched {by_worker}, and {len(fetched) - len(set(fetched))} of them twice")
    vanished = cluster.machines["worker-1"].address
    others = [path for path, client in zip(fetched, fast.clients + paced.clients, strict=True) if client != vanished]
    print(f"Fetched twice by the two workers that stayed: {len(others) - len(set(others))}")
    print(f"The longest pause on the hosts with no delay: {max(b - a for a, b in pairwise(fast.times)):.1f} s")
    gaps = sorted(b - a for a, b in pairwise(paced.times))
    print(f"The shortest gaps on the paced host: {', '.join(f'{gap:.2f}' for gap in gaps[:5])} s")
    lost, shortest = total - cluster.pages_found(), gaps[0] / DELAY
    verdict("Pages that the web machine does not find", lost, at_most=0)
    verdict("Workers that fetched nothing", by_worker.count(0), at_most=0)
    verdict("The shortest gap on the paced host, against its delay", shortest, at_least=0.9)
    return not lost and all(by_worker) and shortest >= 0.9


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=250, help=f"on each of {HOSTS} hosts")
    parser.add_argument("--inside", help=argparse.SUPPRESS)
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # so that it cleans up
    if options.inside:
        sys.exit(0 if crawl(options.inside, options.pages) else 1)
    if os.geteuid() != 0 or not shutil.which("ip") or not shutil.which("redis-server"):
        sys.exit("This needs root, and Debian's packages iproute2, postgresql and redis-server.")
    prefix = f"orbweave-{os.getpid()}"
    environment = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
    with network(prefix, MACHINES) as made:
        command = [sys.executable, "-m", "benchmarks.cluster", f"--pages={options.pages}", f"--inside={prefix}"]
        with subprocess.Popen(made["main"].command(*command), cwd=ROOT, env=environment, process_group=0) as inside:
            try:
                sys.exit(inside.wait())
            finally:
                inside.terminate()


if __name__ == "__main__":
    main()
