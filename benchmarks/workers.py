"""Pages a second on 50 hosts: several workers against one with the same limits."""

import argparse
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from typing import NamedTuple

from benchmarks.generated import GeneratedSite
from benchmarks.harness import Installation, serve, verdict
from benchmarks.services import Postgres, Redis

HOSTS = 50


class Comparison(NamedTuple):
    name: str
    workers: int
    latency: float  # seconds
    target: float


COMPARISONS = {
    "two": Comparison("Two workers at {downloads} downloads each, against one", 2, latency=0.2, target=1.7),
    "four": Comparison("Four workers against one, on hosts slow enough to leave CPU free", 4, latency=1, target=3.5),
}


def pages_a_second(workers: int, latency: float, options: argparse.Namespace) -> float:
    """From the first page that is asked for to the last."""
    with ExitStack() as stack:
        shared = {"DATABASE_URL": stack.enter_context(closing(Postgres())).url()}
        if not options.no_redis:
            shared["REDIS_URL"] = stack.enter_context(closing(Redis())).url
        sites = [GeneratedSite(options.pages, first=n * options.pages) for n in range(HOSTS)]
        # Made beforehand: the sites stand for other machines, but share this one's cores.
        pages = {path: site.page_at(path) for site in sites for path in site.paths()}
        served = stack.enter_context(serve(pages.get, hosts=HOSTS, latency=latency))
        seeds = ",".join(origin + site.front for origin, site in zip(served.origins, sites, strict=True))
        cluster = [stack.enter_context(Installation(None, **shared)) for _ in range(workers)]
        with ThreadPoolExecutor(workers) as pool:
            limit = f"--set=CONCURRENT_DOWNLOADS={options.downloads}"
            used = list(pool.map(lambda worker: worker.crawl("dictionary", limit, seeds=seeds, concurrency=2), cluster))
    fetched = len(served.fetched)
    rate = fetched / (served.times[-1] - served.times[0] + latency)
    print(
        f"{workers} × {options.downloads} at once, answers in {latency:g} s: {fetched:,} pages, "
        f"{fetched - len(set(served.fetched))} of them twice, {rate:.1f} a second, "
        f"{1000 * sum(each.cpu for each in used) / fetched:.1f} ms of CPU a page, with their indexes",
        flush=True,
    )
    return rate


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=COMPARISONS, help="one of the two comparisons")
    parser.add_argument("--downloads", type=int, default=16, help="at once, for each worker")
    parser.add_argument("--pages", type=int, default=60, help="on each host")
    parser.add_argument("--no-redis", action="store_true", help="share the work through the database alone")
    options = parser.parse_args()
    for name, workers, latency, target in [COMPARISONS[options.only]] if options.only else COMPARISONS.values():
        one, several = pages_a_second(1, latency, options), pages_a_second(workers, latency, options)
        verdict(name.format(downloads=options.downloads), several / one, at_least=target)


if __name__ == "__main__":
    main()
