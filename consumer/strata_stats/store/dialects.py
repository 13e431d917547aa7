"""The few things that SQLite and PostgreSQL spell differently."""

import json
import statistics
from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, Float, Table, func, literal, select
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement


def among(connection: Connection, column: ColumnElement[Any], values: Collection[str]) -> ColumnElement[bool]:
    """`column IN values`, with one parameter however many values there are."""
    listed = json.dumps(list(values))
    if connection.dialect.name == "sqlite":
        return column.in_(select(func.json_each(listed).table_valued("value").c.value))
    elements = select(func.json_array_elements_text(literal(listed, postgresql.TEXT).cast(postgresql.JSON)))
    return column == func.any(func.array(elements.scalar_subquery()))


def upsert(connection: Connection, table: Table) -> sqlite.Insert | postgresql.Insert:
    return sqlite.insert(table) if connection.dialect.name == "sqlite" else postgresql.insert(table)


def insert_rows(connection: Connection, table: Table, rows: Sequence[tuple[Any, ...]]) -> None:
    """Tuples of every column but the first, by the driver's fastest way: several times `table.insert()`."""
    names = [column.name for column in table.columns][1:]
    target = f"{table.name} ({', '.join(names)})"
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql(f"INSERT INTO {target} VALUES ({', '.join('?' * len(names))})", list(rows))
        return
    with connection.connection.cursor().copy(f"COPY {target} FROM STDIN") as copy:
        for row in rows:
            copy.write_row(row)


class Median(FunctionElement[float]):
    type = Float()
    inherit_cache = True


@compiles(Median, "postgresql")
def _median_on_postgresql(median: Median, compiler: SQLCompiler, **options: Any) -> str:
    return f"percentile_cont(0.5) WITHIN GROUP (ORDER BY {compiler.process(median.clauses, **options)})"


@compiles(Median, "sqlite")
def _median_on_sqlite(median: Median, compiler: SQLCompiler, **options: Any) -> str:
    return f"median({compiler.process(median.clauses, **options)})"


class SqliteMedian(list[int | None]):
    """The aggregate that SQLite lacks."""

    step = list.append

    def finalize(self) -> Any:
        values = [value for value in self if value is not None]
        return statistics.median(values) if values else None
