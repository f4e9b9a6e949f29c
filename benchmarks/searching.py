"""Search times, of Orbweave over HTTP and of PostgreSQL's own full-text search."""

import io
import json
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from statistics import quantiles
from urllib.parse import urlencode

import psycopg2
from selectolax.lexbor import LexborHTMLParser

from benchmarks.generated import GeneratedSite
from benchmarks.services import Postgres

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


def over_http(port: int, queries: list[str], clients: int = 1) -> tuple[list[float], int]:
    """Each search's time, and the number of errors."""

    def client(own: list[str]) -> list[float | None]:
        times: list[float | None] = []
        with closing(HTTPConnection("127.0.0.1", port, timeout=600)) as connection:
            for query in own:
                started = time.perf_counter()
                connection.request("GET", "/api/search?" + urlencode({"q": query}))
                response = connection.getresponse()
                body = response.read()
                is_answer = response.status == 200 and "results" in json.loads(body)
                times.append(time.perf_counter() - started if is_answer else None)
        return times

    with ThreadPoolExecutor(clients) as pool:
        times = [each for own in pool.map(client, (queries[n::clients] for n in range(clients))) for each in own]
    return [each for each in times if each is not None], times.count(None)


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
