"""Carries what `state.db` records: links, read counts, and the runs and marks of sleep."""

import re
import sqlite3
from collections.abc import Mapping
from typing import Any, get_args

from memhtml.recovery.odd_values import STATE_COLUMNS, mend_values
from memhtml.shared import log
from memhtml.sleep.marks import TurnMark
from memhtml.sleep.runs import Run, RunStatus, run_from_row
from memhtml.storage.database import insert_rows, named_rows

_COLUMNS = {
    "links": ("memory", "session_id", "kind", "at", "path", "prompt_id", "turn_uuid"),
    "accesses": ("memory", "count", "last_at"),
    "npm_marks": ("session_id", "through"),
    "sleep_runs": ("id", *Run._fields),
    "sleep_marks": ("run", *TurnMark._fields),
}
_PLAIN_NAME = re.compile(r"\w[\w-]*([./]\w[\w-]*)*")
_NUMBERS = ("id", "run", "count", "last_at", "through", "text_crc", "chars")
_OPTIONAL = ("prompt_id", "turn_uuid", "base_branch", "base_sha", "head_sha")

StateRows = Mapping[str, list[dict[str, Any]]]
"""By table."""


def read_state(state: sqlite3.Connection) -> StateRows:
    """The rows that travel."""
    queries = {
        table: f"SELECT {', '.join(columns)} FROM {table}" for table, columns in _COLUMNS.items()
    }
    return {table: list(map(dict, named_rows(state, query))) for table, query in queries.items()}


def checked_state(scratch: sqlite3.Connection, rows: StateRows) -> StateRows:
    """The rows as an empty `scratch` gives them back. Raises at any that no store writes."""
    for table, columns in _COLUMNS.items():
        insert_rows(scratch, table, [{name: row[name] for name in columns} for row in rows[table]])
    mend_values(scratch, STATE_COLUMNS)
    for run in map(run_from_row, named_rows(scratch, "SELECT * FROM sleep_runs")):
        # These reach git's command line.
        names = filter(None, (run.run_id, run.base_sha, run.head_sha))
        is_plain = all(map(_PLAIN_NAME.fullmatch, names)) and (run.base_branch or "")[:1] != "-"
        if run.status not in get_args(RunStatus) or not is_plain:
            raise ValueError("a sleep run has an impossible name or status")
    checked = read_state(scratch)
    usable = {table: list(filter(_is_usable, checked[table])) for table in checked}
    for table in checked:
        if dropped := len(checked[table]) - len(usable[table]):
            log.warn(f"left out {dropped} damaged row(s) of {table}")
    return usable


def _is_usable(row: Mapping[str, object]) -> bool:
    """A store that was recovered may have kept a row without some of its values."""
    return all(
        (value is None and name in _OPTIONAL) or isinstance(value, int if name in _NUMBERS else str)
        for name, value in row.items()
    )


def merge_state(state: sqlite3.Connection, rows: StateRows, stand_ins: Mapping[str, str]) -> int:
    """Merges all but sleep's runs, and returns how many links were new.

    Of two counts the higher holds: a sum would grow forever.
    """

    def of_our_memories(table: str) -> list[dict[str, Any]]:
        return [
            row | {"memory": stand_ins.get(row["memory"], row["memory"])} for row in rows[table]
        ]

    changes_before = state.total_changes
    insert_rows(state, "links", of_our_memories("links"), verb="INSERT OR IGNORE")
    links = state.total_changes - changes_before
    state.executemany(
        """INSERT INTO accesses (memory, count, last_at) VALUES (:memory, :count, :last_at)
           ON CONFLICT (memory) DO UPDATE
           SET count = max(count, :count), last_at = max(last_at, :last_at)""",
        of_our_memories("accesses"),
    )
    state.executemany(
        """INSERT INTO npm_marks (session_id, through) VALUES (:session_id, :through)
           ON CONFLICT (session_id) DO UPDATE SET through = max(through, :through)""",
        rows["npm_marks"],
    )
    return links
