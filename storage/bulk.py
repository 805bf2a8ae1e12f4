"""Inserting many rows at the driver's own speed, several times that of dictionaries."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, Table


def insert_tuples(
    connection: Connection,
    table: Table,
    columns: Sequence[str],
    rows: Sequence[tuple[Any, ...]],
    *,
    if_new: bool = False,
) -> None:
    """No column's type is applied, so values are plain text and numbers, and JSON is its text."""
    if not rows:
        return
    target = f"{table.name} ({', '.join(columns)})"
    conflict = " ON CONFLICT DO NOTHING" if if_new else ""
    if connection.dialect.name == "sqlite":
        places = ", ".join("?" * len(columns))
        connection.exec_driver_sql(f"INSERT INTO {target} VALUES ({places}){conflict}", rows)
        return
    # Arrays keep this one ordinary statement, whose failures are explained like any other's.
    types = (table.c[name].type.compile(connection.dialect).split()[0] for name in columns)
    arrays = ", ".join(f"%s::{name}[]" for name in types)
    by_column = tuple(map(list, zip(*rows, strict=True)))
    statement = f"INSERT INTO {target} SELECT * FROM unnest({arrays}){conflict}"
    connection.exec_driver_sql(statement, by_column)
