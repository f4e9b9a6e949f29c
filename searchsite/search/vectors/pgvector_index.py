"""The rough search of `sign_index`, inside PostgreSQL, so that no web process has to hold the signs.

Its table follows EmbeddedPage and can be thrown away. No migration makes it, since the extension may be missing, and
the length of its bit strings depends on the model.
"""

import logging
from collections.abc import Collection
from functools import cache
from typing import Any

from django.db import DatabaseError, connection, transaction

from searchsite.corpus.db.locking import ADVISORY_CLASS, PGVECTOR_KEY
from searchsite.opensearch_address import opensearch_address
from searchsite.search.models import EmbeddedPage
from searchsite.search.vectors.sign_index import VECTORS_READ_FOR_A_PAGE

logger = logging.getLogger(__name__)

PREFIX = "search_signs_"
PAGES = EmbeddedPage._meta.db_table
OLDEST_VERSION = [0, 8]  # the first whose scans go on past 1,000 rows
PAGES_AT_ONCE = 500
CANDIDATES_A_SCAN = 1000


def is_wanted() -> bool:
    return connection.vendor == "postgresql" and opensearch_address() is not None


class PgvectorIndex:
    def __init__(self, generation: int, size: int) -> None:
        self._generation, self._bytes = generation, (size + 63) // 64 * 8
        self._table = _table_of(generation)
        self._has_tried = False  # to make the table

    def exists(self) -> bool:
        return is_wanted() and _run("SELECT to_regclass(%s) IS NOT NULL", self._table) == [(True,)]

    def nearest(self, signs: bytes, limit: int, among: Collection[int] | None = None) -> list[int]:
        """The URL ids of the pages whose vectors differ from these signs in the fewest bits."""
        distance = f"signs <~> %s::bit({8 * self._bytes})"
        vectors = VECTORS_READ_FOR_A_PAGE * limit
        if among is None:
            found = _run(
                "SET LOCAL hnsw.iterative_scan = relaxed_order; SET LOCAL hnsw.ef_search = %s; "
                f"SELECT {distance} AS distance, url_id FROM {self._table} ORDER BY distance LIMIT %s",
                min(vectors, CANDIDATES_A_SCAN), f"x{signs.hex()}", vectors,
            )  # fmt: skip
        else:  # all of their vectors are compared: a scan of the graph might meet none of a few pages
            found = _run(
                f"SELECT min({distance}) AS distance, url_id FROM {self._table} WHERE url_id = ANY(%s::bigint[]) "
                "GROUP BY url_id ORDER BY distance, url_id LIMIT %s",
                f"x{signs.hex()}", list(among), limit,
            )  # fmt: skip
        return list(dict.fromkeys(url_id for _, url_id in sorted(found)))[:limit]

    def follow(self, *, thoroughly: bool = False) -> None:
        """Take in what was embedded since the last call. `thoroughly` compares every row."""
        if not self.exists():
            if is_wanted() and (thoroughly or not self._has_tried) and _has_extension():
                self._create()
            self._has_tried = True
            return
        last = _run(f"SELECT page_id, {self._is_current()} FROM {self._table} own ORDER BY page_id DESC LIMIT 1")
        after, is_current = last[0] if last else (0, True)
        if thoroughly or not is_current:  # as after a restore, whose rows may have any ids
            _run(f"DELETE FROM {self._table} own WHERE NOT {self._is_current()}")
            after = 0
        self._add_after(after)

    def _create(self) -> None:
        """Searches see the table only once it is full. The graph is built last, which is several times faster."""
        with transaction.atomic():
            [(is_ours,)] = _run("SELECT pg_try_advisory_xact_lock(%s, %s)", ADVISORY_CLASS, PGVECTOR_KEY)
            if not is_ours or self.exists():
                return
            _run(
                f"CREATE TABLE {self._table} (page_id bigint, place integer, url_id bigint NOT NULL, "
                f"stored_at timestamptz NOT NULL, signs bit({8 * self._bytes}) NOT NULL, "
                f"PRIMARY KEY (page_id, place)); CREATE INDEX ON {self._table} (url_id)"
            )
            self._add_after(0)
            _run(f"CREATE INDEX ON {self._table} USING hnsw (signs bit_hamming_ops); ANALYZE {self._table}")

    def _is_current(self) -> str:
        return (
            f"EXISTS (SELECT FROM {PAGES} page WHERE page.generation = {self._generation:d} "
            "AND (page.id, page.url_id, page.stored_at) = (own.page_id, own.url_id, own.stored_at))"
        )

    def _add_after(self, page_id: int) -> None:
        """Several processes may do this at once."""
        size, table = self._bytes, self._table
        statement = f"""
            WITH new AS (
                SELECT * FROM {PAGES} page WHERE generation = %s AND id > %s
                AND NOT EXISTS (SELECT FROM {table} WHERE page_id = page.id) ORDER BY id LIMIT {PAGES_AT_ONCE}
            ), replaced AS (
                DELETE FROM {table} own USING new WHERE own.url_id = new.url_id AND own.page_id < new.id
            ), added AS (
                INSERT INTO {table}
                SELECT id, place, url_id, stored_at,
                    ('x' || encode(substring(signs FROM place * {size} + 1 FOR {size}), 'hex'))::bit({8 * size})
                FROM new, generate_series(0, length(signs) / {size} - 1) place ORDER BY id, place
                ON CONFLICT DO NOTHING
            )
            SELECT max(id) FROM new
        """
        while page_id is not None:
            [(page_id,)] = _run(statement, self._generation, page_id)


def remove_tables_except(generations: Collection[int]) -> None:
    if is_wanted():
        for table in set(connection.introspection.table_names()) - set(map(_table_of, generations)):
            if table.startswith(PREFIX):
                _run(f"DROP TABLE IF EXISTS {connection.ops.quote_name(table)}")


def _table_of(generation: int) -> str:
    return f"{PREFIX}{generation % 2**64:x}"


def _has_extension() -> bool:
    """It is created if the database's user may do that."""
    installed = "SELECT string_to_array(extversion, '.')::int[] FROM pg_extension WHERE extname = 'vector'"
    if not _run(installed):
        try:
            with transaction.atomic():
                _run("CREATE EXTENSION IF NOT EXISTS vector")
        except DatabaseError:
            logger.debug("The extension vector could not be created.", exc_info=True)
    if not (is_usable := any(version >= OLDEST_VERSION for (version,) in _run(installed))):
        _say_how_to_get_it()
    return is_usable


@cache
def _say_how_to_get_it() -> None:
    logger.warning(
        "Each web process holds the vectors' index in its memory. To have it in PostgreSQL, install pgvector 0.8 or "
        "later there, and run CREATE EXTENSION vector."
    )


def _run(statement: str, *parameters: Any) -> list[tuple[Any, ...]]:
    with connection.cursor() as cursor:
        cursor.execute(statement, parameters)
        return list(cursor.fetchall()) if cursor.description else []
