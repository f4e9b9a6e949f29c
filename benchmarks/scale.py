"""Crawl and search at 100,000 generated pages, against 10,000, against PostgreSQL, and while a crawl writes."""

import argparse
import json
import sys
import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks import generated, searching
from benchmarks.generated import GeneratedSite
from benchmarks.harness import Installation, Usage, serve, verdict
from benchmarks.searching import Ask, ask_orbweave, connected, in_turn, p95, report, seconds_of
from benchmarks.services import wait_for

QUERIES, WARM_UP = 400, 50
QUERIES_BY_ORDER, VIEWS_OF_LINKS = 100, 15
CLIENTS, QUERIES_UNDER_LOAD = 16, 800


def crawl(orbweave: Installation, pages: int) -> Usage:
    """A kept installation is crawled once, and remembers what that took."""
    if (record := orbweave.home / "crawl.json").exists():
        usage = Usage(*json.loads(record.read_text()))
        print(f"The figures of this crawl are from {time.ctime(record.stat().st_mtime)}, not from this run:")
    elif json.loads(orbweave.manage("sites", "list", "--json")):
        sys.exit(f"The crawl in {orbweave.home} has not ended. Wait for it, or remove that folder.")
    else:
        with serve(GeneratedSite(pages).page_at) as site:
            usage = orbweave.crawl(seeds=site.url("/p/0"), pages=pages, concurrency=16)
        record.write_text(json.dumps(usage))
    indexed = orbweave.pages_indexed()
    database, index = orbweave.bytes_on_disk("orbweave.sqlite3*"), orbweave.bytes_on_disk("index/*/*")
    print(f"{indexed:,} of {pages:,} pages indexed: {1000 * usage.cpu / pages:.2f} ms of CPU a page,", end=" ")
    print(f"{pages / usage.wall:.0f} pages a second, {usage.peak_megabytes:.0f} MB at most")
    print(f"  bytes a page: {database // pages:,} in the database, {index // pages:,} in the index", flush=True)
    return usage


def session_of_staff(orbweave: Installation) -> str:
    """The Cookie header."""
    script = (
        "from django.test import Client; from django.contrib.auth.models import User; client = Client();"
        "client.force_login(User.objects.get_or_create(username='staff', is_staff=True, is_superuser=True)[0]);"
        "print('sessionid=' + client.session.session_key)"
    )
    return orbweave.manage("shell", "--command", script).split()[-1]


def search(small: Installation, large: Installation, queries: list[str]) -> float:
    """Returns the large one's p95."""
    with ExitStack() as stack:
        sizes = {"small": small, "large": large}
        cookies = {size: session_of_staff(orbweave) for size, orbweave in sizes.items()}
        ports = {size: stack.enter_context(orbweave.serving()) for size, orbweave in sizes.items()}
        servers = {size: stack.enter_context(connected(port)) for size, port in ports.items()}

        def ask(sort: str, asked: list[str]) -> tuple[list[float], list[float]]:
            times = in_turn({size: partial(ask_orbweave, each, sort=sort) for size, each in servers.items()}, asked)
            return times["small"], times["large"]

        ask("best", queries[:WARM_UP])
        few, many = ask("best", queries[WARM_UP : WARM_UP + QUERIES])
        report({"Search, small": few, "Search, large": many})
        best = p95(many)
        verdict("Search p95, large against small", best / p95(few), at_most=1.27)
        for sort in ("hits", "tfidf"):
            few, many = ask(sort, queries[-QUERIES_BY_ORDER:])
            report({f"{sort}, small": few, f"{sort}, large": many})
            verdict(f"{sort}: p95, large against small", p95(many) / p95(few), at_most=3)
        viewers: dict[str, Ask] = {size: partial(seconds_of, servers[size], cookie=cookies[size]) for size in sizes}
        times = in_turn(viewers, ["/dashboard/links"] * VIEWS_OF_LINKS)
    report({f"The links page, {size}": own for size, own in times.items()})
    verdict("The links page: median, large against small", median(times["large"]) / median(times["small"]), at_most=3)
    return best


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


def against_postgres(pages: int, queries: list[str], own_p95: float) -> None:
    theirs = searching.in_postgres(GeneratedSite(pages), queries[WARM_UP : WARM_UP + QUERIES])
    report({f"PostgreSQL, {name}": times for name, times in theirs.items()})
    verdict("PostgreSQL's p95 for any word, against Orbweave's", p95(theirs["any word"]) / own_p95, at_least=10)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=100_000, help="of the large site; the small one has a tenth")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the installations there, to use them again")
    parser.add_argument("--skip", choices=("load", "postgresql"), action="append", default=[], help="leave a part out")
    options = parser.parse_args()
    pages, queries = options.pages, generated.queries(QUERIES_UNDER_LOAD)
    with ExitStack() as stack:
        small, large = (stack.enter_context(Installation.kept_in(options.keep, str(n))) for n in (pages // 10, pages))
        few, many = crawl(small, pages // 10), crawl(large, pages)
        verdict("CPU a page, large against small", many.cpu / 10 / few.cpu, at_most=1.3)
        verdict("Peak memory, large against small", many.peak_megabytes / few.peak_megabytes, at_most=1.11)
        verdict("Peak memory in MB", many.peak_megabytes, at_most=500)
        own_p95 = search(small, large, queries)
        if "load" not in options.skip:  # this adds pages
            search_beside_a_crawl(stack.enter_context(Installation(large)) if options.keep else large, pages, queries)
    if "postgresql" not in options.skip:
        against_postgres(pages, queries, own_p95)


if __name__ == "__main__":
    main()
