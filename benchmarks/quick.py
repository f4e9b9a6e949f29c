"""The two ratios that every feature can spoil: a crawl's CPU against stock Scrapy, and a search against OpenSearch."""

from collections import Counter
from contextlib import ExitStack

from benchmarks.crawl import crawl_after_stock
from benchmarks.harness import MANUALS, Installation, serve_manual, verdict
from benchmarks.searching import QUERIES, WARM_UP, against_opensearch, entries_by_turns

SEARCHED = "PostgreSQL"


def main() -> None:
    with ExitStack() as stack:
        installations = {name: stack.enter_context(Installation()) for name in MANUALS}
        cpu = Counter[str]()
        for name, orbweave in installations.items():
            with serve_manual(*MANUALS[name]) as site:
                cpu.update(used := crawl_after_stock(orbweave, site.url("/index.html")))
            print(f"{name}'s manual: {used['first']:.1f} s of CPU, and {used['stock']:.1f} s for stock Scrapy")
        verdict("Crawl CPU against stock Scrapy", cpu["first"] / cpu["stock"], at_most=0.7)
        entries = entries_by_turns(MANUALS[SEARCHED][0])
        against_opensearch(installations[SEARCHED], entries[:QUERIES], entries[QUERIES:][:WARM_UP])


if __name__ == "__main__":
    main()
