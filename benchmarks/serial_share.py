"""What would limit a large cluster: the time a page under each kind of lock, and the servers' CPU a page.

Two workers crawl generated sites into PostgreSQL, while `pg_locks` is sampled from outside.
"""

import argparse
import os
import resource
import sys
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import psycopg2

from benchmarks.generated import GeneratedSite
from benchmarks.harness import Installation, measure, serve, verdict
from benchmarks.opensearch_server import OpenSearch, opensearch_home
from benchmarks.services import Postgres
from searchsite.config import ROOT

HOSTS, WORKERS = 4, 2
SECONDS_BETWEEN_SAMPLES = 0.005
# The numbers are the lanes of searchsite/corpus/writing/backlog.py, and RUNS_LOCK.
HELD_LOCKS = """
    SELECT CASE WHEN locktype = 'relation' THEN 'the corpus'
                WHEN objid::int = -1 THEN 'copies and the change log' WHEN objid::int = -3 THEN 'counts of hosts'
                WHEN objid::int = 1000 THEN 'the queue of runs' ELSE 'word lists' END
    FROM pg_locks
    WHERE granted AND mode = 'ExclusiveLock' AND (locktype = 'advisory' OR relation = 'corpus_installation'::regclass)
"""


@dataclass
class Samples:
    seconds: Counter[str] = field(default_factory=Counter)
    own_cpu: float = 0  # of the database, for answering them


def cpu_of(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


@contextmanager
def sampling_locks(url: str) -> Iterator[Samples]:
    samples, done = Samples(), threading.Event()

    def sample() -> None:
        with closing(psycopg2.connect(url)) as connection:
            connection.autocommit, cursor, last = True, connection.cursor(), time.monotonic()
            while not done.wait(SECONDS_BETWEEN_SAMPLES):
                cursor.execute(HELD_LOCKS)
                passed, last = time.monotonic() - last, time.monotonic()
                for (name,) in cursor.fetchall():
                    samples.seconds.update({name: passed})
            samples.own_cpu = cpu_of(connection.get_backend_pid())

    with ThreadPoolExecutor(1) as pool:
        sampler = pool.submit(sample)
        try:
            yield samples
        finally:
            done.set()
    sampler.result()


def restart_for_cpu(postgres: Postgres) -> float:
    """The CPU of all its processes since it started, which the kernel gives once it has ended."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    postgres.stop()
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    postgres.start()
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def report_indexing(database_url: str, pages: int) -> None:
    with closing(OpenSearch(heap="1g")) as server, Installation(
        DATABASE_URL=database_url, OPENSEARCH_URL=f"{server.url}/benchmark"
    ) as machine:  # fmt: skip
        rebuild = "from searchsite.search.indexing import indexer; indexer.rebuild()"
        command = [sys.executable, "manage.py", "shell", "--command", rebuild]
        for _ in range(2):  # the first warms the JVM up
            before = cpu_of(server.pid)
            indexer = measure(command, env=machine.environment, cwd=ROOT).cpu
        print(f"OpenSearch's CPU: {1000 * (cpu_of(server.pid) - before) / pages:.1f} ms a page")
        print(f"The one indexing process's CPU: {1000 * indexer / pages:.1f} ms a page")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=2000, help="on each host")
    each = parser.parse_args().pages
    sites = [GeneratedSite(each, first=n * each) for n in range(HOSTS)]
    pages = {path: site.page_at(path) for site in sites for path in site.paths()}
    with ExitStack() as stack:
        postgres, served = stack.enter_context(closing(Postgres())), stack.enter_context(serve(pages.get, hosts=HOSTS))
        seeds = ",".join(origin + site.front for origin, site in zip(served.origins, sites, strict=True))
        cluster = [stack.enter_context(Installation(DATABASE_URL=postgres.url())) for _ in range(WORKERS)]
        restart_for_cpu(postgres)
        with sampling_locks(postgres.url()) as samples, ThreadPoolExecutor(WORKERS) as pool:
            used = list(pool.map(lambda worker: worker.crawl(seeds=seeds), cluster))
        a_page = 1000 / len(served.fetched)
        print(f"{len(served.fetched):,} pages")
        print(f"The workers' CPU, each with an index of its own: {a_page * sum(one.cpu for one in used):.1f} ms a page")
        print(f"The database's CPU: {a_page * (restart_for_cpu(postgres) - samples.own_cpu):.1f} ms a page")
        for name, seconds in samples.seconds.most_common():
            print(f"Under the lock on {name}: {a_page * seconds:.3f} ms a page")
        wide = samples.seconds.total() - samples.seconds["word lists"]  # each of their 16 lanes has its own
        verdict("Milliseconds a page under any installation-wide lock", a_page * wide, at_most=0.3)
        if opensearch_home():
            report_indexing(postgres.url(), len(served.fetched))


if __name__ == "__main__":
    main()
