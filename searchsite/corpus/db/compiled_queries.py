"""Queries that every search makes, with their SQL written once: the ORM takes far longer to write than the database
to run it."""

from collections.abc import Callable, Collection
from functools import cache
from typing import Any

import orjson
from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import BigIntegerField, Expression, Field, QuerySet, TextField

from searchsite.corpus.db.bulk import array_of


class Parameter(Expression):
    """Stands for the value at this place among the arguments of a call."""

    def __init__(self, place: int, output_field: "Field[Any, Any]") -> None:
        super().__init__(output_field)
        self.place = place

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, tuple[Any, ...]]:
        return "%s", (self,)

    def adapt(self, value: Any, connection: Any) -> Any:
        return self.output_field.get_db_prep_value(value, connection)


class Ids(Parameter):
    """Any number of integers, for `__in` or `__among`."""

    def __init__(self, place: int) -> None:
        super().__init__(place, BigIntegerField())

    def as_sqlite(self, compiler: Any, connection: Any) -> tuple[str, tuple[Any, ...]]:
        return "(SELECT value FROM json_each(%s))", (self,)

    def as_postgresql(self, compiler: Any, connection: Any) -> tuple[str, tuple[Any, ...]]:
        return "(SELECT unnest(%s::bigint[]))", (self,)

    def adapt(self, value: Collection[int], connection: Any) -> str:
        return array_of(value) if connection.vendor == "postgresql" else orjson.dumps(list(value)).decode()


def integer(place: int) -> Parameter:
    return Parameter(place, BigIntegerField())


def text(place: int) -> Parameter:
    return Parameter(place, TextField())


def compiled(build: Callable[[], QuerySet[Any, Any]]) -> Callable[..., list[tuple[Any, ...]]]:
    """`build` returns a `values_list`, and runs once. Each call asks the database, with its own arguments."""

    @cache
    def statement(vendor: str) -> tuple[str, Any, dict[int, Any]]:
        compiler = build().query.get_compiler(DEFAULT_DB_ALIAS)
        sql, parameters = compiler.as_sql()
        columns = enumerate(column for column, *_ in compiler.select)
        return sql, parameters, {place: each for place, each in columns if _converters_of(each, compiler.connection)}

    def run(*arguments: object) -> list[tuple[Any, ...]]:
        connection = connections[DEFAULT_DB_ALIAS]
        sql, parameters, converted = statement(connection.vendor)
        values = [p.adapt(arguments[p.place], connection) if isinstance(p, Parameter) else p for p in parameters]
        rows: list[tuple[Any, ...]] = _fetched(sql, values, connection)
        return _converted(rows, converted, connection) if rows and converted else rows

    return run


def _fetched(sql: str, values: list[Any], connection: Any) -> Any:
    """Django's cursor takes as long as SQLite does."""
    if connection.vendor == "sqlite" and connection.connection and not connection.queries_logged:
        with connection.wrap_database_errors:
            return connection.connection.execute(sql % (("?",) * len(values)), values).fetchall()
    with connection.cursor() as cursor:
        cursor.execute(sql, values)
        return cursor.fetchall()


def _converters_of(column: Any, connection: Any) -> list[Callable[..., Any]]:
    return [*connection.ops.get_db_converters(column), *column.get_db_converters(connection)]


def _converted(rows: list[tuple[Any, ...]], columns: dict[int, Any], connection: Any) -> list[tuple[Any, ...]]:
    """As the ORM would: SQLite has no dates and no booleans."""
    values: list[Any] = list(zip(*rows, strict=True))
    for place, column in columns.items():
        for convert in _converters_of(column, connection) if values[place].count(None) < len(rows) else ():
            values[place] = [convert(value, column, connection) for value in values[place]]
    return list(zip(*values, strict=True))
