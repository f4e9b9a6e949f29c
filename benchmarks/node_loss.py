"""Two OpenSearch nodes with four shards, and one is killed while a crawl writes and a client searches."""

import argparse
import json
import os
import time
from collections import Counter
from contextlib import ExitStack, closing
from itertools import cycle
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.parse import quote
from urllib.request import ProxyHandler, build_opener

from benchmarks.generated import GeneratedSite, queries
from benchmarks.harness import Installation, serve, verdict
from benchmarks.opensearch_server import OpenSearch
from benchmarks.services import Postgres, free_port, wait_for


def fetch(url: str) -> Any:
    with build_opener(ProxyHandler({})).open(url, timeout=120) as answer:
        return json.load(answer)


def status_of(url: str) -> int:
    try:
        fetch(url)
    except HTTPError as error:
        return error.code
    return 200


def cpu_seconds(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def two_nodes(stack: ExitStack) -> tuple[OpenSearch, OpenSearch]:
    """Only the first can manage the cluster: of two that could, neither would be a majority alone."""
    port = free_port()
    common = f"discovery.seed_hosts=127.0.0.1:{port}", "cluster.initial_cluster_manager_nodes=first"
    first = stack.enter_context(closing(OpenSearch(*common, "node.name=first", f"transport.port={port}", wait=False)))
    second = stack.enter_context(closing(OpenSearch(*common, "node.name=second", "node.roles=data", wait=False)))
    first.wait_until_ready()
    second.wait_until_ready()
    return first, second


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=2000)
    pages = parser.parse_args().pages
    site = GeneratedSite(pages)
    with ExitStack() as stack:
        first, second = two_nodes(stack)
        shared = {
            "DATABASE_URL": stack.enter_context(closing(Postgres())).url(),
            "OPENSEARCH_URL": f"{first.url},127.0.0.1:{second.port}",
            "ORBWEAVE_OPENSEARCH_SHARDS": "4",
        }
        crawler, web = (stack.enter_context(Installation(None, **shared)) for _ in range(2))
        served = stack.enter_context(serve(site.page_at, latency=0.2))
        search = f"http://127.0.0.1:{stack.enter_context(web.serving())}/api/search?q="
        statuses: Counter[int] = Counter()

        def indexed() -> int:
            return int(fetch(f"{search}lang:en")["total"])

        with crawler.running(crawler.crawl_command(seeds=served.url(site.front), depth=20, pages=pages)) as crawl:
            wait_for(lambda: len(served.fetched) > pages / 2 and indexed(), 900)
            health = fetch(f"{first.url}/_cluster/health?wait_for_status=green&timeout=100s")
            print(f"{health['active_shards']} shards are active, and {indexed():,} of {pages:,} pages indexed: killing")
            second.kill()
            for query in cycle(queries(200)):
                statuses[status_of(search + quote(query))] += 1
                time.sleep(0.05)
                if crawl.poll() is not None:
                    break
        print(f"Answers from then on, by status: {dict(statuses)}. The crawl ended with status {crawl.returncode}.")
        verdict("Searches that failed", statuses.total() - statuses[200], at_most=0)
        verdict("Pages that the index lacks", pages - indexed(), at_most=0)
        before = cpu_seconds(first.pid)
        crawler.manage("reindex")
        print(f"A rebuild takes {1000 * (cpu_seconds(first.pid) - before) / pages:.1f} ms of OpenSearch's CPU a page.")


if __name__ == "__main__":
    main()
