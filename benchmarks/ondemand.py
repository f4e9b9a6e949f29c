"""How often the on-demand spider reaches the page that a manual's own index names, against breadth-first.

The PostgreSQL manual is crawled to depth 1, without its index. Each on-demand crawl starts from a copy of that home.
"""

import argparse
import multiprocessing
import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from benchmarks.harness import MANUALS, Installation, ServedSite, manual_folder, serve_manual, verdict
from searchsite.config import ROOT

BUDGET = 30
TARGET = 3
# Starting Python costs more than an on-demand crawl does, so each is forked from a process that has these loaded.
PRELOADED = [
    "__main__",
    "scrapy.cmdline",
    "scrapy.crawler",
    "crawler.spiders.ondemand",
    "crawler.download.handler",
    "numpy",
]
FORKS = multiprocessing.get_context("forkserver")


class Entry(NamedTuple):
    words: str
    paths: frozenset[str]


def entries_of(index: Path) -> Iterator[Entry]:
    """A subentry's words follow those of the entry above it. "See" references lead to no page."""
    for term in LexborHTMLParser(index.read_text()).css("dt"):
        if links := term.css("a.indexterm"):
            paths = ("/" + (link.attributes["href"] or "").partition("#")[0] for link in links)
            yield Entry(_words_of(term), frozenset(paths))


def _words_of(term: LexborNode) -> str:
    own = term.text(deep=False).split(", ")[0].strip(" ,\n")
    above = term.parent.parent if term.parent else None
    if above and above.tag == "dd" and above.prev:
        return f"{_words_of(above.prev)} {own}"
    return own


def breadth_first(start: Installation, site: ServedSite, known: set[str]) -> set[str]:
    """The first new pages of a dictionary crawl that may go as deep as an on-demand one."""
    site.fetched.clear()
    with Installation(copy_of=start) as deeper:
        deeper.crawl(seeds=site.url("/index.html"), depth=3, pages=len(known) + 2 * BUDGET, concurrency=1)
    return set([path for path in site.fetched if path not in known][:BUDGET])


def look_for(entry: Entry, start: Installation, copy: Installation, site: ServedSite) -> bool:
    shutil.rmtree(copy.home)
    shutil.copytree(start.home, copy.home)
    site.fetched.clear()
    command = copy.crawl_command("ondemand", word=entry.words, pages=BUDGET, seconds=600)
    spider = FORKS.Process(target=_run_scrapy, args=(command[command.index("scrapy") :],))
    spider.start()
    while spider.is_alive() and entry.paths.isdisjoint(site.fetched):
        spider.join(0.02)
    if spider.exitcode not in (None, 0, 2):  # 2: an entry such as "$" has no word to look for
        raise SystemExit(f"The crawl for {entry.words!r} ended with status {spider.exitcode}.")
    spider.kill()  # once it has the page, the rest changes nothing
    spider.join()
    return not entry.paths.isdisjoint(site.fetched[:BUDGET])


def _run_scrapy(arguments: list[str]) -> None:
    from scrapy.cmdline import execute

    for stream in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    os.chdir(ROOT)
    execute(arguments)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--every", type=int, default=5, metavar="N", help="take every Nth entry")
    parser.add_argument("--misses", action="store_true", help="list the entries whose page was not reached")
    parser.add_argument("--no-meaning", action="store_true", help="steer by words alone")
    options = parser.parse_args()
    package, hidden = MANUALS["PostgreSQL"]
    model = {"ORBWEAVE_EMBEDDINGS": "off" if options.no_meaning else ""}
    with (
        serve_manual(package, hidden) as site,
        Installation(None, **model) as start,
        Installation(start, **model) as copy,
    ):
        start.crawl(seeds=site.url("/index.html"), depth=1)
        start.manage("embed")
        known = set(site.fetched)
        unfetched = [e for e in entries_of(manual_folder(package) / "bookindex.html") if known.isdisjoint(e.paths)]
        entries = unfetched[:: options.every]
        print(
            f"{len(known)} pages at depth 1; {len(entries)} of the {len(unfetched):,} entries beyond them", flush=True
        )
        blind = breadth_first(start, site, known)
        by_breadth = sum(not blind.isdisjoint(entry.paths) for entry in entries)

        os.environ.clear()
        os.environ.update(copy.environment)
        FORKS.set_forkserver_preload(PRELOADED)
        on_demand = 0
        for entry in entries:
            on_demand += (found := look_for(entry, start, copy, site))
            if options.misses and not found:
                print(f"missed {entry.words!r} on {min(entry.paths)} in {len(site.fetched)} fetches", flush=True)
    for name, count in (("on demand", on_demand), ("breadth-first", by_breadth)):
        print(f"{name}: {count} of {len(entries)} within {BUDGET} fetches ({count / len(entries):.1%})")
    verdict("on demand / breadth-first", on_demand / by_breadth if by_breadth else float("inf"), at_least=TARGET)


if __name__ == "__main__":
    main()
