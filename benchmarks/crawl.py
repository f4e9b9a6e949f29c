"""CPU to crawl, store and index two manuals, against stock Scrapy; and a recrawl against the first crawl."""

import compileall
import sys
from collections import defaultdict
from pathlib import Path

from benchmarks.harness import MANUALS, Installation, measure, serve_manual, verdict
from searchsite.config import ROOT

STOCK_SETTINGS = (
    "CONCURRENT_REQUESTS_PER_DOMAIN=16",
    "LOG_LEVEL=ERROR",
    "TELNETCONSOLE_ENABLED=0",
    "REMOTE_CONTROL_ENABLED=0",
)


def crawl_after_stock(orbweave: Installation, seed: str) -> dict[str, float]:
    """Seconds of CPU."""
    for package in ("crawler", "searchsite"):  # as pip has done for Scrapy
        compileall.compile_dir(ROOT / package, quiet=1)
    stock = [sys.executable, "-m", "scrapy", "runspider", Path(__file__).with_name("stock_spider.py")]
    stock += ["-a", f"seed={seed}", *(f"--set={setting}" for setting in STOCK_SETTINGS)]
    return {"stock": measure(stock, cwd=orbweave.home).cpu, "first": orbweave.crawl(seeds=seed, concurrency=16).cpu}


def main() -> None:
    cpu: dict[str, float] = defaultdict(float)
    for name, (package, hidden) in MANUALS.items():
        with serve_manual(package, hidden) as site, Installation() as orbweave:
            used = crawl_after_stock(orbweave, site.url("/index.html"))
            used["recrawl"] = orbweave.crawl().cpu  # the server sends no ETag, so every page is sent again
            pages = orbweave.pages_indexed()
            stored = orbweave.bytes_on_disk("orbweave.sqlite3*"), orbweave.bytes_on_disk("index/*/**/*")
        print(f"{name}, {pages:,} pages: " + ", ".join(f"{what} {seconds:.1f} s" for what, seconds in used.items()))
        print(f"  bytes a page: {stored[0] // pages:,} in the database, {stored[1] // pages:,} in the index")
        for what, seconds in used.items():
            cpu[what] += seconds
    verdict("CPU against stock Scrapy", cpu["first"] / cpu["stock"], at_most=0.7)
    verdict("Recrawl against the first crawl", cpu["recrawl"] / cpu["first"], at_most=0.5)


if __name__ == "__main__":
    main()
