"""Pages a second on 50 hosts that answer in 200 ms: two workers against one with the same concurrency."""

import argparse
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

from benchmarks.generated import GeneratedSite
from benchmarks.harness import Installation, serve, verdict
from benchmarks.services import Postgres, Redis

HOSTS, PAGES_A_HOST, LATENCY = 50, 60, 0.2


def pages_a_second(workers: int, downloads: int) -> float:
    with ExitStack() as stack:
        postgres, redis = stack.enter_context(closing(Postgres())), stack.enter_context(closing(Redis()))
        sites = [GeneratedSite(PAGES_A_HOST, first=n * PAGES_A_HOST) for n in range(HOSTS)]
        # Made beforehand: the sites stand for other machines, but share this one's cores.
        pages = {path: site.page_at(path) for site in sites for path in site.paths()}
        served = stack.enter_context(serve(pages.get, hosts=HOSTS, latency=LATENCY))
        seeds = ",".join(origin + site.front for origin, site in zip(served.origins, sites, strict=True))
        cluster = [
            stack.enter_context(Installation(DATABASE_URL=postgres.url(), REDIS_URL=redis.url)) for _ in range(workers)
        ]
        with ThreadPoolExecutor(workers) as pool:
            limit = f"--set=CONCURRENT_DOWNLOADS={downloads}"
            list(pool.map(lambda worker: worker.crawl("dictionary", limit, seeds=seeds, concurrency=2), cluster))
    rate = len(served.fetched) / (served.times[-1] - served.times[0] + LATENCY)
    twice = len(served.fetched) - len(set(served.fetched))
    print(f"{workers} × {downloads} at once: {len(served.fetched):,} pages, {twice} of them twice, {rate:.1f} a second")
    return rate


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--downloads", type=int, default=16, help="at once, for each worker")
    downloads = parser.parse_args().downloads
    one, two = pages_a_second(1, downloads), pages_a_second(2, downloads)
    verdict("Two workers against one", two / one, at_least=1.7)


if __name__ == "__main__":
    main()
