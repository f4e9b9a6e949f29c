"""Crawl and search at 100,000 generated pages, against 10,000, against PostgreSQL, and while a crawl writes."""

import argparse
import json
import time
from contextlib import ExitStack
from statistics import median

from benchmarks import generated, searching
from benchmarks.generated import GeneratedSite
from benchmarks.harness import Installation, Usage, serve, verdict
from benchmarks.searching import p95
from benchmarks.services import wait_for

QUERIES, WARM_UP = 400, 50
CLIENTS, QUERIES_UNDER_LOAD = 16, 1200


def crawl(orbweave: Installation, pages: int) -> Usage:
    """A kept installation is crawled once, and remembers what that took."""
    if (record := orbweave.home / "crawl.json").exists():
        usage = Usage(*json.loads(record.read_text()))
        print(f"The figures of this crawl are from {time.ctime(record.stat().st_mtime)}, not from this run:")
    else:
        with serve(GeneratedSite(pages).page_at) as site:
            usage = orbweave.crawl(seeds=site.url("/p/0"), pages=pages, concurrency=16)
        record.write_text(json.dumps(usage))
    indexed = json.loads(orbweave.manage("search", "--json", "--limit=0", "lang:en"))["total"]
    database, index = orbweave.bytes_on_disk("orbweave.sqlite3*"), orbweave.bytes_on_disk("index/*/*")
    print(f"{indexed:,} of {pages:,} pages indexed: {1000 * usage.cpu / pages:.2f} ms of CPU a page,", end=" ")
    print(f"{pages / usage.wall:.0f} pages a second, {usage.peak_megabytes:.0f} MB at most")
    print(f"  bytes a page: {database // pages:,} in the database, {index // pages:,} in the index", flush=True)
    return usage


def search(orbweave: Installation, queries: list[str]) -> float:
    with orbweave.serving() as port:
        searching.over_http(port, queries[:WARM_UP])
        times, errors = searching.over_http(port, queries[WARM_UP : WARM_UP + QUERIES])
    print(f"  search: median {1000 * median(times):.1f} ms, p95 {p95(times):.1f} ms, {errors} errors", flush=True)
    return p95(times)


def search_beside_a_crawl(orbweave: Installation, pages: int, queries: list[str]) -> None:
    more = GeneratedSite(pages, first=pages)
    with orbweave.serving() as port, serve(more.page_at) as site:
        searching.over_http(port, queries[:WARM_UP])
        calm, calm_errors = searching.over_http(port, queries, CLIENTS)
        with orbweave.running(orbweave.crawl_command(seeds=site.url(more.front), concurrency=16)):
            wait_for(lambda: len(site.fetched) > 300)
            before = len(site.fetched)
            busy, errors = searching.over_http(port, queries, CLIENTS)
            written = len(site.fetched) - before
    print(f"{CLIENTS} clients: p95 {p95(calm):.0f} ms, and {p95(busy):.0f} ms while {written:,} pages were crawled")
    verdict("Search p95 while a crawl writes", p95(busy) / p95(calm), at_most=2.5)
    verdict("Errors", errors + calm_errors, at_most=0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=100_000, help="of the large site; the small one has a tenth")
    pages = parser.parse_args().pages
    queries = generated.queries(QUERIES_UNDER_LOAD)
    with ExitStack() as stack:
        small, large = (stack.enter_context(Installation()) for _ in range(2))
        few, few_p95 = crawl(small, pages // 10), search(small, queries)
        many, many_p95 = crawl(large, pages), search(large, queries)
        verdict("CPU a page, large against small", many.cpu / 10 / few.cpu, at_most=1.3)
        verdict("Peak memory, large against small", many.peak_megabytes / few.peak_megabytes, at_most=1.5)
        verdict("Peak memory in MB", many.peak_megabytes, at_most=500)
        verdict("Search p95, large against small", many_p95 / few_p95, at_most=2)
        search_beside_a_crawl(large, pages, queries)
    theirs = searching.in_postgres(GeneratedSite(pages), queries[WARM_UP : WARM_UP + QUERIES])
    for name, times in theirs.items():
        print(f"PostgreSQL, {name}: median {1000 * median(times):.1f} ms, p95 {p95(times):.1f} ms")
    verdict("PostgreSQL's p95 for any word, against Orbweave's", p95(theirs["any word"]) / many_p95, at_least=10)


if __name__ == "__main__":
    main()
