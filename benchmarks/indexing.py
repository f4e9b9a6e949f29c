"""The same generated pages into OpenSearch from one process, and from two that share the work.

Each process catches up as a worker does, and nothing tells it of the other. The wall time can only fall if each has a
core of its own, beside those of OpenSearch and PostgreSQL. The busiest process's CPU shows how far it then would.
"""

import argparse
import multiprocessing
import os
import time
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from threading import Barrier
from typing import Any, NamedTuple
from unittest.mock import patch

from django.db import connection

from benchmarks.harness import Installation, forget_settings, verdict
from benchmarks.large_search import store_pages
from benchmarks.opensearch_server import OpenSearch
from benchmarks.services import Postgres
from searchsite.config import config
from searchsite.startup import load_django

TARGET = 1.6


class Work(NamedTuple):
    wall: float
    cpu: float
    url_ids: list[int]


def catch_up(start: Barrier) -> Work:
    from searchsite.search.indexing import indexer
    from searchsite.search.indexing.entries import entries_of

    def noted(batch: Collection[int]) -> Iterator[Any]:
        for entry in entries_of(batch):
            url_ids.append(entry.id)
            yield entry

    url_ids: list[int] = []
    indexer.is_current()  # opens the connections
    start.wait()
    wall, cpu = time.monotonic(), time.process_time()
    with patch.object(indexer, "entries_of", noted):
        indexer.catch_up()
    return Work(time.monotonic() - wall, time.process_time() - cpu, url_ids)


def run(processes: int, change: Callable[[], None]) -> list[Work]:
    from searchsite.corpus.db.locking import writing

    with writing():
        change()
    connection.close()
    context = multiprocessing.get_context("spawn")
    with context.Manager() as manager, ProcessPoolExecutor(processes, context, load_django) as pool:
        return list(pool.map(catch_up, [manager.Barrier(processes)] * processes))


def compare(name: str, change: Callable[[], None]) -> None:
    [alone], pair = run(1, change), run(2, change)
    print(f"\n{name}")
    for label, work in zip(("Alone", "First of two", "Second of two"), (alone, *pair), strict=True):
        print(f"{label}: {len(work.url_ids):,} pages, {work.cpu:.1f} s of CPU, done after {work.wall:.1f} s")
    first, second = (set(work.url_ids) for work in pair)
    print(f"The shares are disjoint: {'yes' if first.isdisjoint(second) else 'NO'}")
    print(f"Together they are the same pages: {'yes' if first | second == set(alone.url_ids) else 'NO'}")
    verdict("Wall time, one process against two", alone.wall / max(work.wall for work in pair), at_least=TARGET)
    verdict("CPU, one process against the busier of two", alone.cpu / max(work.cpu for work in pair), at_least=TARGET)


def measure(pages: int) -> None:
    from searchsite.corpus.models import Page
    from searchsite.corpus.writing import changes
    from searchsite.search.indexing import indexer

    store_pages(pages)
    with connection.cursor() as cursor:
        cursor.execute("ANALYZE")  # or autovacuum does it in the middle of one run
    indexer.catch_up()  # warms the JVM up
    print(f"{pages:,} pages, on {os.cpu_count()} cores that OpenSearch and PostgreSQL use too")
    compare("A rebuild", changes.restart)
    changed = list(Page.objects.values_list("pk", flat=True)[: int(pages * indexer.SHARE_WORTH_A_REBUILD)])
    compare("Catching up with the change log", lambda: changes.log(changed))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=8000)
    pages = parser.parse_args().pages
    with (
        closing(Postgres()) as postgres,
        closing(OpenSearch(heap="1g")) as server,
        Installation(DATABASE_URL=postgres.url(), OPENSEARCH_URL=f"{server.url}/benchmark") as machine,
    ):
        forget_settings()
        os.environ.update(machine.environment)
        config.cache_clear()
        load_django()
        measure(pages)
        connection.close()


if __name__ == "__main__":
    main()
