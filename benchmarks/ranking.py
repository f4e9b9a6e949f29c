"""MRR@10 on manuals' own back-of-book indexes: each entry is a query, and the pages that it points to are right."""

import argparse
import re
from collections import defaultdict
from urllib.parse import unquote

from selectolax.lexbor import LexborHTMLParser, LexborNode

from benchmarks.harness import MANUALS, Installation, manual_folder, serve_manual

# No weight was chosen on this one.
HELD_OUT = {
    "Django": ("python-django-doc", ["genindex*", "py-modindex.html", "search.html", "_modules/*", "_sources/*"])
}
INDEXES = ("bookindex.html", "genindex-all.html", "genindex.html")
QUERIES = 600
OWNER = re.compile(r"\((?:in module |class in )?([\w.]+)(?: \w+){0,2}\)$")


def entries_of(package: str) -> dict[str, set[str]]:
    folder = manual_folder(package)
    tree = LexborHTMLParser(next(folder / name for name in INDEXES if (folder / name).exists()).read_text())
    entries: dict[str, set[str]] = defaultdict(set)
    for item in tree.css(".indexdiv dt, .indextable li"):
        links = [child for child in item.iter() if child.tag == "a" and child.attributes.get("href")]
        pages = {unquote(str(link.attributes["href"]).partition("#")[0]) for link in links} - {"", INDEXES[0]}
        if pages and (query := _query(item)):
            entries[query] |= pages
    return entries


def _query(item: LexborNode) -> str:
    """A sub-entry follows its entry's words. Dashes and quotes are no operators here."""
    above = item.parent.parent if item.parent else None
    above = above.prev if above is not None and above.tag == "dd" else above
    own = _words(item)
    if above is not None and above.tag in ("dt", "li"):
        own = f"{_words(above).partition('(')[0]} {own}"
    if owner := OWNER.search(own):  # "join() (in module os.path)" is asked for as path.join
        name = own.partition("(")[0].strip()
        own = (
            f"{owner[1].rpartition('.')[2]}.{name}"
            if " " not in name and "." in owner[1] + "." * ("in " in owner[0])
            else name
        )
    return " ".join(re.sub(r'(?<!\S)-(?=\w)|["(),]', " ", own).split())


def _words(item: LexborNode) -> str:
    first = next((child for child in item.iter(include_text=True) if child.text().strip()), None)
    return first.text().strip(" ,\n") if first is not None else ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("weights", nargs="*", help="changes to measure beside the defaults, such as link_text=0")
    trials = ["", *parser.parse_args().weights]
    for name, (package, hidden) in (MANUALS | HELD_OUT).items():
        entries = sorted(entries_of(package).items())
        sample = entries[:: max(1, len(entries) // QUERIES)]
        with serve_manual(package, hidden) as site, Installation() as orbweave:
            orbweave.crawl(seeds=site.url("/index.html"), concurrency=16)
            cases = orbweave.home / "queries.tsv"
            cases.write_text(
                "".join(f"{query}\t{' '.join(site.url('/' + p) for p in pages)}\n" for query, pages in sample)
            )
            for weights in trials:
                print(
                    name, weights, orbweave.manage("evaluate", str(cases), f"--weights={weights}"), end="", flush=True
                )


if __name__ == "__main__":
    main()
