"""`traces.db`, and the small things that all who use it share."""

import sqlite3
from collections.abc import Sequence
from itertools import chain
from typing import Literal
from zlib import crc32

from memhtml.database import Database

TRACES = Database("traces.db", "memhtml.traces.schema", version=1)

FileStatus = Literal["present", "emptied", "gone", "excluded"]
"""An emptied or gone file keeps its rows. An excluded one has a watermark and nothing else."""

_ROWS_PER_STATEMENT = 32


def insert_rows(
    db: sqlite3.Connection,
    table: str,
    slots: str,
    rows: Sequence[Sequence[object]],
    on_conflict: str = "",
) -> None:
    """Like `executemany`, but many rows to a statement: starting one costs more than a row."""
    whole = len(rows) - len(rows) % _ROWS_PER_STATEMENT
    groups = (
        list(chain(*rows[start : start + _ROWS_PER_STATEMENT]))
        for start in range(0, whole, _ROWS_PER_STATEMENT)
    )
    # OR FAIL spares each statement a journal of its own; a failure ends the transaction anyway.
    statement = f"INSERT OR FAIL INTO {table} VALUES {{}} {on_conflict}"
    if whole:
        db.executemany(statement.format(", ".join([f"({slots})"] * _ROWS_PER_STATEMENT)), groups)
    db.executemany(statement.format(f"({slots})"), rows[whole:])


def path_key(path: bytes) -> int:
    return crc32(path) - 2**31


def at_path(path: bytes) -> tuple[str, list[object]]:
    """A condition on `files`."""
    return "path_key = ? AND path = ?", [path_key(path), path]


def turn_id(file_id: int, place: int) -> int:
    return file_id << 32 | place


def turn_range(file_id: int) -> tuple[int, int]:
    return turn_id(file_id, 0), turn_id(file_id + 1, 0) - 1
