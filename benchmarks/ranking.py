"""MRR@10 on manuals' own back-of-book indexes: each entry is a query, and the pages that it points to are right.

A manual with a file of questions beside this one is scored on those too.
"""

import argparse
import json
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, closing
from itertools import product
from pathlib import Path
from urllib.parse import unquote

from selectolax.lexbor import LexborHTMLParser, LexborNode

from benchmarks import assistant
from benchmarks.harness import MANUALS, Installation, manual_folder, measure, serve_manual, verdict
from benchmarks.opensearch_server import OpenSearch, pgvector_programs
from benchmarks.services import Postgres
from searchsite.config import ROOT

MORE_MANUALS = {
    "Django": ("python-django-doc", ["genindex*", "py-modindex.html", "search.html", "_modules/*", "_sources/*"]),
    "SQLite": ("sqlite3-doc", ["keyword_index.html", "doc_*crossref.html", "sitemap.html", "doclist.html"]),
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
    """A sub-entry follows its entry's words."""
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
    return _plain(own)


def _plain(text: str) -> str:
    """Dashes and quotes are no operators here."""
    return " ".join(re.sub(r'(?<!\S)-(?=\w)|["(),]', " ", text).split())


def _words(item: LexborNode) -> str:
    first = next((child for child in item.iter(include_text=True) if child.text().strip()), None)
    return first.text().strip(" ,\n") if first is not None else ""


def keywords_of(package: str) -> dict[str, set[str]]:
    """SQLite's index is a flat list of links."""
    tree = LexborHTMLParser((manual_folder(package) / "keyword_index.html").read_text())
    entries: dict[str, set[str]] = defaultdict(set)
    for link in tree.css("li a"):
        if not any("menu" in (node.attributes.get("class") or "") for node in _ancestors(link)):
            entries[_plain(link.text())].add(str(link.attributes["href"]).partition("#")[0])
    return {query: pages for query, pages in entries.items() if query}


def _ancestors(node: LexborNode) -> Iterator[LexborNode]:
    while (parent := node.parent) is not None and parent.tag != "body":
        yield (node := parent)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("weights", nargs="*", help="changes to measure beside the defaults, such as link_text=0")
    parser.add_argument("--manual", choices=list(MANUALS | MORE_MANUALS), action="append", help="only this one")
    parser.add_argument("--opensearch", action="store_true", help="then move to OpenSearch and pgvector, and compare")
    options = parser.parse_args()
    for name in options.manual or MANUALS | MORE_MANUALS:
        package, hidden = (MANUALS | MORE_MANUALS)[name]
        entries = sorted((keywords_of if name == "SQLite" else entries_of)(package).items())
        sample = entries[:: max(1, len(entries) // QUERIES)]
        with ExitStack() as stack:
            settings = {"ORBWEAVE_EMBEDDINGS": ""}
            if options.opensearch:
                settings["DATABASE_URL"] = stack.enter_context(closing(Postgres(programs=pgvector_programs()))).url()
            site = stack.enter_context(serve_manual(package, hidden))
            orbweave = stack.enter_context(Installation(None, **settings))
            orbweave.crawl(seeds=site.url("/index.html"), concurrency=16)
            usage = measure([sys.executable, "manage.py", "embed"], env=orbweave.environment, cwd=ROOT)
            pages = json.loads(orbweave.manage("search", "--json", "--limit=0", "lang:en"))["total"]
            verdict(f"{name}: ms of CPU to embed a page", 1000 * usage.cpu / pages, at_most=120)
            cases = orbweave.home / "queries.tsv"
            cases.write_text("".join(f"{query}\t{' '.join(site.url('/' + p) for p in own)}\n" for query, own in sample))
            runs = {"entries": [str(cases)]}
            if (questions := Path(__file__).with_name(f"{name.lower()}-questions.tsv")).exists():
                runs |= {"questions": [str(questions)], "questions by words": [str(questions), "--mode=words"]}
                named, whole = assistant.percentages(assistant.ask(questions, orbweave.environment))
                verdict(f"{name}: % of questions with a right page in an assistant's 2,000 tokens", named, at_least=75)
                print(f"{name}: % with that page's whole passage: {whole:.0f}")
            for (label, arguments), weights in product(runs.items(), ["", *options.weights]):
                figures = orbweave.manage("evaluate", *arguments, f"--weights={weights}")
                print(f"{name}, {label} {weights}", figures, end="", flush=True)
            if options.opensearch:
                _compare_with_opensearch(name, orbweave, runs)


def _compare_with_opensearch(name: str, orbweave: Installation, runs: dict[str, list[str]]) -> None:
    def mrr(arguments: list[str]) -> float:
        return float(json.loads(orbweave.manage("evaluate", "--json", *arguments))["MRR@10"])

    embedded = {label: mrr(arguments) for label, arguments in runs.items()}
    with closing(OpenSearch(heap="1g")) as server:
        orbweave.environment |= {"OPENSEARCH_URL": server.url, "ORBWEAVE_OPENSEARCH_SHARDS": "3"}
        orbweave.manage("reindex")
        for label, arguments in runs.items():
            moved = mrr(arguments)
            figures = f"{name}, {label}: MRR@10 is {moved:.3f} in OpenSearch and {embedded[label]:.3f} embedded"
            verdict(f"{figures}; the difference", abs(moved - embedded[label]), at_most=0.02)


if __name__ == "__main__":
    main()
