"""Rebuilds `traces.db` from the rows of a damaged one, through the ordinary writer."""

import sqlite3
from collections import defaultdict
from itertools import groupby
from typing import Any

from memhtml.kinds import ROLES
from memhtml.records import Facts, Turn
from memhtml.recovery.rows import readable_rows
from memhtml.traces.imported import ImportedFile, imported_chunk
from memhtml.traces.tidy import tidy
from memhtml.traces.writer import Writer

_Row = dict[str, Any]


def salvage_sessions(damaged: sqlite3.Connection, db: sqlite3.Connection) -> int:
    """No watermark is kept, so the next index run reads each remaining transcript anew."""
    # A session's row stands in for that of its main file, in case that one is lost.
    sessions = readable_rows(damaged, "sessions")
    files = {row["file_id"]: row | {"session_id": row["id"]} for row in sessions}
    files |= {row["_rowid"]: row for row in readable_rows(damaged, "files")}
    touches, summaries = defaultdict(list), defaultdict(list)
    for row in readable_rows(damaged, "touches"):
        touches[row["file_id"]].append((row["path"], row["wrote"], row["calls"]))
    for row in readable_rows(damaged, "summaries"):
        summaries[row["file_id"]].append((row["leaf_uuid"], row["title"]))
    writer = Writer(db)

    def store(file_id: int, file: _Row, turns: list[Turn]) -> None:
        path = file.get("path") or f"(lost path {file_id})".encode()
        place = ImportedFile(path, file.get("host") or "claude-code", file.get("slug") or "")
        named = {name: file[name] for name in Facts._fields if name in file}
        chunk = imported_chunk(
            place, Facts(**named), turns, file.get("size") or 0, file.get("mtime_ns") or 0
        )
        writer.store(chunk._replace(touches=touches[file_id], summaries=summaries[file_id]))
        if file.get("status") != "present":
            writer.mark_gone(path)
        if writer.is_full:
            writer.commit()

    for file_id, rows in groupby(
        readable_rows(damaged, "packed_turns"), lambda row: row["_rowid"] >> 32
    ):
        file = files.pop(file_id, {})
        file["session_id"] = file.get("session_id") or f"recovered-{file_id}"
        store(file_id, file, [_turn(row) for row in rows if _is_turn(row)])
    for file_id, file in files.items():
        if file.get("status") in ("present", "gone", "emptied"):
            store(file_id, file, [])
    writer.commit()
    tidy(db)
    return int(db.execute("SELECT count(*) FROM sessions").fetchone()[0])


def _is_turn(row: _Row) -> bool:
    is_text = isinstance(row["text"], str) and isinstance(row["key"], str | bytes)
    return is_text and row["role"] in range(len(ROLES))


def _turn(row: _Row) -> Turn:
    at = row["at"] if isinstance(row["at"], int) else None
    return row["key"], row["role"], at, bytearray(row["text"], "utf-8")
