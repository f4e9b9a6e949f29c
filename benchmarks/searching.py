"""Search by words on the manuals, over HTTP: against OpenSearch with highlights, with it as the back end, and with two
web processes against one."""

import argparse
import io
import json
import os
import random
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from http.client import HTTPConnection
from itertools import chain
from pathlib import Path
from statistics import median, quantiles
from typing import Any
from urllib.parse import urlencode

import psycopg2
from opensearchpy import OpenSearch as Client
from opensearchpy.helpers import bulk
from selectolax.lexbor import LexborHTMLParser

from benchmarks.generated import GeneratedSite
from benchmarks.harness import MANUALS, Installation, serve_manual, verdict
from benchmarks.opensearch_server import OpenSearch
from benchmarks.ranking import entries_of
from benchmarks.services import Postgres
from searchsite.startup import load_django

QUERIES, QUERIES_UNDER_LOAD = 400, 1200
WARM_UP = 1500
CLIENTS, ROUNDS = 8, 4
# The ten best by ts_rank, and headlines for those alone. Any word matches, as in Orbweave.
RANKED = """
    SELECT id, ts_headline('english', body, query) FROM (
        SELECT id, body, query FROM pages, websearch_to_tsquery('english', %s) AS query
        WHERE vector @@ query ORDER BY ts_rank(vector, query) DESC LIMIT 10
    ) AS best
"""


def p95(seconds: list[float]) -> float:
    """In milliseconds."""
    return 1000 * quantiles(seconds, n=20)[-1]


Ask = Callable[[str], float | None]  # a search's seconds, or None for an error


def seconds_of(connection: HTTPConnection, path: str, body: object = None, cookie: str = "") -> float | None:
    """Until the answer's last byte."""
    sent = json.dumps(body).encode() if body else None
    headers = {"Content-Type": "application/json"} if sent else {"Cookie": cookie} if cookie else {}
    started = time.perf_counter()
    connection.request("POST" if sent else "GET", path, sent, headers)
    response = connection.getresponse()
    response.read()
    return time.perf_counter() - started if response.status == 200 else None


def connected(port: int) -> closing[HTTPConnection]:
    return closing(HTTPConnection("127.0.0.1", port, timeout=600))


def ask_orbweave(connection: HTTPConnection, query: str, **parameters: str) -> float | None:
    return seconds_of(connection, "/api/search?" + urlencode({"q": query} | parameters))


def ask_opensearch(connection: HTTPConnection, query: str) -> float | None:
    """BM25F, in which any word matches. The answer has each title and one fragment, and not the pages' text."""
    words = {"combined_fields": {"query": query, "fields": ["title^3", "headings^2", "text"]}}
    marked = {"fields": {"text": {"fragment_size": 200, "number_of_fragments": 1}}}
    return seconds_of(connection, "/pages/_search", {"query": words, "_source": ["title"], "highlight": marked})


def over_http(port: int, queries: list[str], clients: int = 1) -> tuple[list[float], int]:
    """Each search's time, and the number of errors."""

    def client(own: list[str]) -> list[float | None]:
        with connected(port) as connection:
            return [ask_orbweave(connection, query) for query in own]

    with ThreadPoolExecutor(clients) as pool:
        times = [each for own in pool.map(client, (queries[n::clients] for n in range(clients))) for each in own]
    return [each for each in times if each is not None], times.count(None)


def in_turn(askers: Mapping[str, Ask], queries: list[str]) -> dict[str, list[float]]:
    """Each query goes to all in turn, so that a slow minute weighs on all alike."""
    times = defaultdict(list)
    for number, query in enumerate(queries):
        for name, ask in random.Random(number).sample(list(askers.items()), len(askers)):
            if (seconds := ask(query)) is None:
                raise RuntimeError(f"{name} gave no answer to {query!r}")
            times[name].append(seconds)
    return {name: times[name] for name in askers}


def report(times: Mapping[str, list[float]]) -> None:
    for name, own in times.items():
        print(f"{name}: median {1000 * median(own):.1f} ms, p95 {p95(own):.1f} ms", flush=True)


def in_postgres(site: GeneratedSite, queries: list[str]) -> dict[str, list[float]]:
    """With stored vectors, a GIN index, and all of it in memory."""
    server = Postgres("fsync=off", "shared_buffers=2GB", "work_mem=64MB", "maintenance_work_mem=512MB", "jit=off")
    with closing(server), closing(psycopg2.connect(server.url())) as connection:
        connection.autocommit = True
        cursor = connection.cursor()
        vector = "vector tsvector GENERATED ALWAYS AS (to_tsvector('english', body)) STORED"
        cursor.execute(f"CREATE TABLE pages (id integer PRIMARY KEY, body text, {vector})")
        texts = (LexborHTMLParser(site.page_at(f"/p/{n}") or b"").text(separator=" ") for n in range(site.pages))
        cursor.copy_from(
            io.StringIO("".join(f"{n}\t{text}\n" for n, text in enumerate(texts))), "pages", columns=("id", "body")
        )
        cursor.execute("CREATE INDEX ON pages USING gin (vector)")
        cursor.execute("VACUUM ANALYZE pages")

        def timed(query: str) -> float:
            started = time.perf_counter()
            cursor.execute(RANKED, [query])
            cursor.fetchall()
            return time.perf_counter() - started

        for query in queries[:20]:
            timed(query)
        return {
            "any word": [timed(query.replace(" ", " or ")) for query in queries],
            "all words": [timed(query) for query in queries],
        }


def stored_pages(orbweave: Installation) -> Iterator[dict[str, Any]]:
    """The peer gets the text that Orbweave extracted, without the menus."""
    os.environ.clear()
    os.environ.update(orbweave.environment)
    load_django()
    from searchsite.corpus.models import Url
    from searchsite.corpus.states import State
    from searchsite.corpus.writing import content
    from searchsite.text.documents import NAMING

    for _, page in content.documents_of([url.id for url in Url.objects.filter(state=State.INDEXED)]):
        headings = "\n".join(block.text for block in page.blocks if block.main and block.kind in NAMING)
        yield {"title": page.title, "headings": headings, "text": page.main_text()}


@contextmanager
def opensearch_with(pages: list[dict[str, Any]]) -> Iterator[int]:
    """Yields the port. It is set up to be quickest: one segment, and stored offsets, from which it highlights."""
    with closing(OpenSearch(heap="1g")) as server:
        client, text = Client(server.url, timeout=600), {"type": "text", "analyzer": "english"}
        fields = {"title": text, "headings": text, "text": text | {"term_vector": "with_positions_offsets"}}
        body = {"settings": {"number_of_replicas": 0}, "mappings": {"properties": fields}}
        client.indices.create(index="pages", body=body)
        bulk(client, pages, index="pages", refresh=True)
        client.indices.forcemerge(index="pages", max_num_segments=1)
        client.indices.refresh(index="pages")
        yield server.port


def against_opensearch(orbweave: Installation, queries: list[str], others: list[str]) -> None:
    """The `others` warm both servers. OpenSearch gets them twice, since Java's compiler needs thousands."""
    with (
        orbweave.serving() as port,
        opensearch_with(list(stored_pages(orbweave))) as theirs,
        connected(port) as own,
        connected(theirs) as peer,
    ):
        askers: dict[str, Ask] = {"Orbweave": partial(ask_orbweave, own), "OpenSearch": partial(ask_opensearch, peer)}
        with ThreadPoolExecutor() as pool:
            list(pool.map(lambda ask, warm_up: list(map(ask, warm_up)), askers.values(), (others, 2 * others)))
        times = in_turn(askers, queries)
    report(times)
    ours, peers = times.values()
    verdict("Search p50 against OpenSearch", median(ours) / median(peers), at_most=1.5)
    verdict("Search p95 against OpenSearch", p95(ours) / p95(peers), at_most=0.35)


def entries_by_turns(*packages: str) -> list[str]:
    """Of the manuals' indexes, in a mixed order, and each once: no query is timed that a server has had before."""
    chance, indexes = random.Random(0), [sorted(entries_of(package)) for package in packages]
    by_turns = zip(*(chance.sample(each, len(each)) for each in indexes), strict=False)
    return list(dict.fromkeys(chain.from_iterable(by_turns)))


def through_opensearch(orbweave: Installation, port: int, queries: list[str], others: list[str]) -> None:
    with (
        closing(OpenSearch(heap="1g")) as server,
        Installation(orbweave, OPENSEARCH_URL=f"{server.url}/orbweave") as moved,
    ):
        moved.manage("reindex")
        with moved.serving() as theirs, connected(theirs) as remote, connected(port) as embedded:
            over_http(theirs, others[:WARM_UP])
            askers = {"The embedded back end": embedded, "OpenSearch as the back end": remote}
            times = in_turn({name: partial(ask_orbweave, each) for name, each in askers.items()}, queries)
    report(times)
    own, through = times.values()
    print(f"OpenSearch as the back end, against the embedded one: p50 {median(through) / median(own):.2f},", end=" ")
    print(f"p95 {p95(through) / p95(own):.2f}", flush=True)


def two_against_one(one: int, two: int, queries: list[str]) -> None:
    seconds, errors = dict.fromkeys((one, two), 0.0), 0
    for number in range(ROUNDS):
        for port in (one, two) if number % 2 else (two, one):
            started = time.perf_counter()
            errors += over_http(port, queries[number::ROUNDS], CLIENTS)[1]
            seconds[port] += time.perf_counter() - started
    rates = [len(queries) / each for each in seconds.values()]
    print(f"{CLIENTS} clients: {rates[0]:.0f} searches a second with one web process, and {rates[1]:.0f} with two")
    verdict("Searches a second, two web processes against one", rates[1] / rates[0], at_least=1.6)
    verdict("Errors", errors, at_most=0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the crawled manuals there, to use them again")
    kept = parser.parse_args().keep
    entries = entries_by_turns(*(package for package, _ in MANUALS.values()))
    queries, others = entries[:QUERIES], entries[QUERIES:]
    with ExitStack() as stack:
        orbweave = stack.enter_context(Installation.kept_in(kept, "manuals"))
        for manual in () if orbweave.pages_indexed() else MANUALS.values():
            with serve_manual(*manual) as site:
                orbweave.crawl(seeds=site.url("/index.html"), concurrency=16)
        print(f"{orbweave.pages_indexed():,} pages; the queries are entries of the manuals' indexes", flush=True)
        against_opensearch(orbweave, queries, others[:WARM_UP])
        one, two = (stack.enter_context(orbweave.serving(processes)) for processes in (1, 2))
        over_http(one, others[:WARM_UP])
        through_opensearch(orbweave, one, others[WARM_UP : WARM_UP + QUERIES], others)
        over_http(two, others[:WARM_UP], CLIENTS)
        two_against_one(one, two, others[-QUERIES_UNDER_LOAD:])


if __name__ == "__main__":
    main()
