"""A session's turns, in order and each once, however many files hold them."""

import sqlite3
from collections.abc import Iterator
from typing import Any

_FILES = """SELECT id FROM files WHERE session_id = ? AND status != 'excluded'
            ORDER BY is_subagent, started_at NULLS LAST, ended_at, path"""


def turn_rows(
    db: sqlite3.Connection, session_id: str, columns: str, condition: str = "1"
) -> Iterator[Any]:
    """Rows of `columns`: the main dialogue first, then each subagent's replies."""
    seen = set()
    query = f"SELECT {columns}, key FROM file_turns WHERE file_id = ? AND {condition} ORDER BY id"
    for (file_id,) in db.execute(_FILES, [session_id]).fetchall():
        for row in db.execute(query, [file_id]):
            if row[-1] not in seen:
                seen.add(row[-1])
                yield row[:-1]
