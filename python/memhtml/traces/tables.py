"""How the archive's rows are numbered and coded, and writing them in bulk."""

import sqlite3
from functools import lru_cache
from typing import Any

from memhtml._core import COLUMNS
from memhtml.shared.core_rows import ROLES

ACTIONS = ("other", "read", "write", "run", "commit", "pull request")
OUTCOMES = ("unknown", "succeeded", "failed")
"""Each of these two is stored as its place in the list."""
USER, SUBAGENT = ROLES.index("user"), ROLES.index("subagent")
WRITE = ACTIONS.index("write")
UNKNOWN, SUCCEEDED = OUTCOMES.index("unknown"), OUTCOMES.index("succeeded")
FAILED = OUTCOMES.index("failed")

UNFINISHED = 0
"""The stamp of a source that is still to be read. One whose file is gone has none."""

_ROWS_PER_STATEMENT = (64, 8, 1)


def row_id(session: int, number: int) -> int:
    """The id of a session's source, turn or call. So its rows are one range, and need no index."""
    return session << 32 | number


def session_of(row: int) -> int:
    """The number of the session that a row's id belongs to."""
    return row >> 32


def own_number(row: int) -> int:
    """A row's number within its session."""
    return row & 0xFFFFFFFF


def in_session(column: str, session: str) -> str:
    """A condition that an id belongs to the session whose number is the expression `session`."""
    return f"{column} BETWEEN {session} << 32 AND ({session} + 1 << 32) - 1"


def last_session_number(db: sqlite3.Connection) -> int:
    """Every session has a source, even one that has no row of its own."""
    return session_of(db.execute("SELECT coalesce(max(id), 0) FROM sources").fetchone()[0])


@lru_cache
def _statement(opening: str, slots: str, count: int, then: str) -> str:
    return f"{opening} VALUES {', '.join([slots] * count)} {then}"


class BulkTable:
    """A table whose rows the core hands over as one flat list of values, and takes back as tuples.

    The core names the columns, so no value is known here by its position.
    """

    def __init__(self, db: sqlite3.Connection, table: str, kind: str) -> None:
        self._db = db
        self.table = table
        self.kind = kind
        self.columns = COLUMNS[kind]
        declared = dict(db.execute("SELECT name, type FROM pragma_table_info(?)", [table]))
        # Text arrives as UTF-8 bytes.
        self._slots = ", ".join(
            "CAST(? AS TEXT)" if declared[name] == "TEXT" else "?" for name in self.columns
        )

    def insert(
        self, values: list[Any], *, verb: str = "INSERT OR FAIL", then: str = "", **constants: int
    ) -> None:
        """Like `executemany`, but many rows to a statement: starting one costs more than a row.

        `OR FAIL` spares each statement a journal of its own; a failure ends the transaction anyway.
        """
        names = ", ".join([*self.columns, *constants])
        slots = f"({', '.join([self._slots, *map(str, constants.values())])})"
        start = 0
        for count in _ROWS_PER_STATEMENT:
            step = count * len(self.columns)
            starts = range(start, len(values) - step + 1, step)
            if starts:
                self._db.executemany(
                    _statement(f"{verb} INTO {self.table} ({names})", slots, count, then),
                    (values[first : first + step] for first in starts),
                )
            start += len(starts) * step

    def upsert(self, values: list[Any], expressions: dict[str, str]) -> None:
        """Updates the rows with these ids. `expressions` set what is not just copied."""
        copied = {name: f"excluded.{name}" for name in self.columns if name != "id"}
        assignments = ", ".join(f"{name} = {sql}" for name, sql in (copied | expressions).items())
        self.insert(values, then=f"ON CONFLICT (id) DO UPDATE SET {assignments}")

    def of_session(self, session: int) -> sqlite3.Cursor:
        """A session's rows, in the form that the core takes back."""
        query = f"SELECT {', '.join(self.columns)} FROM {self.table} WHERE {in_session('id', ':n')}"
        return self._db.execute(query, {"n": session})
