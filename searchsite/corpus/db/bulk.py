"""Many rows at once, with no model instance for each: the ORM's own bulk methods cost ten times as much."""

import json
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, groupby, islice
from typing import Any, TypeVar

import orjson
from django.db import DEFAULT_DB_ALIAS, connections, models

T = TypeVar("T")
Row = Sequence[Any]
NEED_ADAPTING = (models.DateField, models.JSONField, models.UUIDField)
NUMBERS = (models.IntegerField, models.FloatField, models.BooleanField, models.ForeignKey)
TEXTS = (models.CharField, models.TextField)
SQLITE_PARAMETERS = 999  # the most that every supported version takes in one statement


@models.ForeignObject.register_lookup
@models.IntegerField.register_lookup
class Among(models.Lookup):
    """Like `__in` for integers, but with one parameter however many there are."""

    lookup_name = "among"
    prepare_rhs = False

    def as_sqlite(self, compiler: Any, connection: Any) -> tuple[str, list[Any]]:
        column, parameters = self.process_lhs(compiler, connection)
        return f"{column} IN (SELECT value FROM json_each(%s))", [*parameters, self._ids(json.dumps)]

    def as_postgresql(self, compiler: Any, connection: Any) -> tuple[str, list[Any]]:
        column, parameters = self.process_lhs(compiler, connection)
        return f"{column} = ANY(%s::bigint[])", [*parameters, self._ids(lambda ids: array_of(map(int, ids)))]

    def _ids(self, written: Callable[[list[int]], str]) -> Any:
        """A compiled query fills its `Ids` in with each call."""
        return self.rhs if isinstance(self.rhs, models.Expression) else written(list(self.rhs))


def ids(column: models.QuerySet[Any, int]) -> "array[int]":
    """For a query that may name every page. This takes 8 bytes an id, and a list with the query's cache about 100."""
    return array("q", column.iterator())


def batches(items: Iterable[T], size: int) -> Iterator[list[T]]:
    iterator = iter(items)
    while batch := list(islice(iterator, size)):
        yield batch


def insert(
    model: type[models.Model], names: Sequence[str], rows: Iterable[Row], *, on_conflict: str = "",
    using: str = DEFAULT_DB_ALIAS,
) -> None:  # fmt: skip
    """Add rows with the named fields; every other field gets its default."""
    connection = connections[using]
    given: list[Any] = [model._meta.get_field(name) for name in names]
    others = [f for f in model._meta.concrete_fields if f not in given and not f.primary_key and not f.null]
    defaults = tuple(field.get_db_prep_save(field.get_default(), connection) for field in others)
    values = list(_adapted(given, rows, connection))
    if defaults:
        values = [(*row, *defaults) for row in values]
    if not values:
        return
    fields = (*given, *others)
    columns = ", ".join(f'"{field.column}"' for field in fields)
    statement = f'INTO "{model._meta.db_table}" ({columns}) {{}} {on_conflict}'
    with connection.cursor() as cursor, connection.wrap_database_errors:
        if connection.vendor != "postgresql":
            _insert_into_sqlite(cursor, statement, values)
        elif all(isinstance(field, NUMBERS + TEXTS) for field in fields):
            query, arrays = _as_arrays(fields, values, connection)
            cursor.execute(f"INSERT {statement.format(query)}", arrays)
        else:
            from psycopg2.extras import execute_values

            execute_values(cursor.cursor, f"INSERT {statement.format('VALUES %s')}", values, page_size=1000)


def _insert_into_sqlite(cursor: Any, statement: str, rows: Sequence[Row]) -> None:
    """Many rows a statement take half the time, if OR FAIL spares SQLite a copy of each page that one changes."""
    width = len(rows[0])
    for length, equally_long in groupby(batches(rows, SQLITE_PARAMETERS // width), len):
        marks = ", ".join([f"({', '.join(['%s'] * width)})"] * length)
        parameters = [list(chain.from_iterable(batch)) for batch in equally_long]
        cursor.executemany(f"INSERT OR FAIL {statement.format(f'VALUES {marks}')}", parameters)


def _as_arrays(fields: Sequence[Any], rows: Sequence[Row], connection: Any) -> tuple[str, list[Any]]:
    """One array a column, which spares psycopg2 and PostgreSQL's parser from taking each number by itself."""
    types, arrays = [], []
    for field, column in zip(fields, zip(*rows, strict=True), strict=True):
        is_text = isinstance(field, TEXTS)
        types.append("text" if is_text else field.db_type(connection))
        arrays.append(list(column) if is_text else array_of(column))
    return f"SELECT * FROM unnest({', '.join(f'%s::{name}[]' for name in types)})", arrays


def array_of(numbers: Iterable[float | None]) -> str:
    return "{" + orjson.dumps(tuple(numbers))[1:-1].decode() + "}"


def insert_missing(model: type[models.Model], names: Sequence[str], rows: Iterable[Row]) -> None:
    insert(model, names, rows, on_conflict="ON CONFLICT DO NOTHING")


def update(model: type[models.Model], names: Sequence[str], rows: Iterable[Row]) -> None:
    """Set the named fields. Each row has their values, and then its primary key."""
    connection = connections[DEFAULT_DB_ALIAS]
    given: list[Any] = [model._meta.get_field(name) for name in names]
    if not (values := list(_adapted(given, rows, connection))):
        return
    assignments = ", ".join(f'"{field.column}" = %s' for field in given)
    statement = f'UPDATE "{model._meta.db_table}" SET {assignments} WHERE "{model._meta.pk.column}" = %s'
    with connection.cursor() as cursor, connection.wrap_database_errors:
        if connection.vendor == "postgresql":
            from psycopg2.extras import execute_batch

            execute_batch(cursor.cursor, statement, values, page_size=500)
        else:
            cursor.executemany(statement, values)


def save(model: type[models.Model], names: Sequence[str], instances: Iterable[models.Model]) -> None:
    update(model, names, ([*(getattr(instance, name) for name in names), instance.pk] for instance in instances))


def delete(unwanted: models.QuerySet[Any]) -> None:
    """One statement, for rows that nothing refers to any more. Django's public delete() would load them all first."""
    unwanted._raw_delete(unwanted.db)


def _adapted(fields: Sequence[Any], rows: Iterable[Row], connection: Any) -> Iterable[Row]:
    special = [(place, field) for place, field in enumerate(fields) if isinstance(field, NEED_ADAPTING)]

    def adapt(row: Row) -> Row:
        values = list(row)
        for place, field in special:
            if values[place] is not None:
                values[place] = field.get_db_prep_save(values[place], connection)
        return values

    return map(adapt, rows) if special else rows
