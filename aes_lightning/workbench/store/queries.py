"""What the parts of a transaction share: its connection, and the plainest queries."""

import json
import sqlite3
from collections.abc import Mapping, Sequence
from typing import Any


class Queries:
    def __init__(self, conn: sqlite3.Connection) -> None:
        self._conn = conn

    def _rows(self, query: str, values: Sequence[Any] | Mapping[str, Any]) -> sqlite3.Cursor:
        """Run a query whose rows come as plain tuples, which are quicker to take apart."""
        cursor = self._conn.cursor()
        cursor.row_factory = None
        return cursor.execute(query, values)

    def _insert(self, table: str, /, **cells: Any) -> int:
        query = f"INSERT INTO {table} ({', '.join(cells)}) VALUES (:{', :'.join(cells)})"
        return self._conn.execute(query, cells).lastrowid or 0

    def _update(self, table: str, number: int, /, **cells: Any) -> None:
        changes = ", ".join(f"{column} = :{column}" for column in cells)
        self._conn.execute(f"UPDATE {table} SET {changes} WHERE id = :id", cells | {"id": number})


def among(assignment: int, ids: Sequence[int] | None) -> tuple[str, dict[str, Any]]:
    """Make the condition, and its values, for these submissions of an assignment or all of them."""
    if ids is None:
        return "submissions.assignment = :assignment", {"assignment": assignment}
    # The plus has SQLite go by the ids, and not through the whole assignment.
    where = (
        "+submissions.assignment = :assignment "
        "AND submissions.id IN (SELECT value FROM json_each(:ids))"
    )
    return where, {"assignment": assignment, "ids": json.dumps(ids)}


def strings(cell: str) -> tuple[str, ...]:
    return tuple(json.loads(cell))
