"""Chooses the dialogue that a run hands over."""

import os
import sqlite3
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple
from zlib import crc32

from memhtml import instants
from memhtml.provenance.recorder import linked_sessions
from memhtml.sleep.npm_marks import consolidated_through
from memhtml.sleep.runs import Mark, chars_handed_over
from memhtml.traces.dialogue import turn_rows
from memhtml.traces.forget import finish_forgetting
from memhtml.traces.scope import Scope
from memhtml.traces.store import TRACES

MAX_SESSIONS = 10
DEFAULT_BUDGET = 200_000
LEAST_TRANSCRIPT_BYTES = 8192
QUIET_FOR = instants.HOUR
_LABEL_CHARS = 16


class Piece(NamedTuple):
    role: str
    text: str
    mark: Mark


class Excerpt(NamedTuple):
    session_id: str
    title: str | None
    pieces: list[Piece]
    is_partial: bool
    """More of the session is left for a later run."""


class Batch(NamedTuple):
    excerpts: list[Excerpt]
    backlog: int
    """The sessions that qualify, those of this batch included."""
    indexed: int
    linked: int
    """The indexed sessions that have a recorded link."""


class _Unread(NamedTuple):
    turn_id: int
    mark: Mark
    """How much of the turn earlier runs took."""


def choose_batch(root: str, *, most: int, budget: int, project: str | None) -> Batch:
    if not TRACES.exists(root):
        return Batch([], 0, 0, 0)
    finish_forgetting(root)
    handed, through = chars_handed_over(root), consolidated_through(root)
    with TRACES.read(root) as db:
        unread = _unread_by_session(db, handed, through)
        settled = [row for row in _settled_sessions(db, project) if unread.get(row[0])]
        excerpts, room = [], budget
        for session_id, title in settled[: min(most, MAX_SESSIONS)]:
            pieces, room, is_partial = _fitting(db, unread[session_id], room, budget)
            excerpts += [Excerpt(session_id, title, pieces, is_partial)] if pieces else []
            if is_partial:
                break
        indexed = {session_id for (session_id,) in db.execute("SELECT id FROM sessions")}
    return Batch(excerpts, len(settled), len(indexed), len(indexed & linked_sessions(root)))


def _unread_by_session(
    db: sqlite3.Connection, handed: dict[tuple[str, int], int], through: dict[str, int]
) -> dict[str, list[_Unread]]:
    """A turn that forks share belongs to the session that started, then ended, first."""
    sessions = db.execute(
        """SELECT id FROM sessions WHERE id IN (
               SELECT session_id FROM files WHERE NOT is_subagent AND size >= ?)
           ORDER BY started_at NULLS LAST, ended_at, id""",
        [LEAST_TRANSCRIPT_BYTES],
    )
    claimed: set[tuple[str, int]] = set()
    unread: dict[str, list[_Unread]] = {}
    for (session_id,) in sessions.fetchall():
        for uuid, turn_id, at, text in turn_rows(
            db, session_id, "uuid, id, at, text", "NOT is_subagent"
        ):
            key = (uuid, crc32(text.encode()))
            is_read = handed.get(key, 0) >= len(text) or (at or 0) <= through.get(session_id, -1)
            if key not in claimed and not is_read:
                mark = Mark(session_id, *key, handed.get(key, 0))
                unread.setdefault(session_id, []).append(_Unread(turn_id, mark))
            claimed.add(key)
    return unread


def _settled_sessions(
    db: sqlite3.Connection, project: str | None
) -> Iterator[tuple[str, str | None]]:
    """Newest first. A transcript may have grown since it was indexed, so the file is asked too."""
    condition, parameters = Scope(project=project).as_sql()
    rows = db.execute(
        f"""SELECT s.id,
                   coalesce(title, (SELECT substr(text, 1, 80) FROM turns WHERE id = opening_turn)),
                   (SELECT path FROM files WHERE files.id = file_id),
                   (SELECT max(mtime_ns) FROM files WHERE session_id = s.id) AS changed
            FROM sessions AS s WHERE {condition} ORDER BY changed DESC, ended_at DESC, s.id""",
        parameters,
    )
    limit_ns = (instants.now() - QUIET_FOR) * 1_000_000
    for session_id, title, path, changed_ns in rows:
        with suppress(OSError):
            changed_ns = max(changed_ns, os.stat(path).st_mtime_ns)
        if changed_ns <= limit_ns:
            yield session_id, title


def _fitting(
    db: sqlite3.Connection, unread: list[_Unread], room: int, budget: int
) -> tuple[list[Piece], int, bool]:
    """The pieces, the room left and whether any was left out. Only a huge turn is cut."""
    pieces: list[Piece] = []
    for turn_id, mark in unread:
        role, text = db.execute("SELECT role, text FROM turns WHERE id = ?", [turn_id]).fetchone()
        rest = text[mark.chars :]
        if is_cut := _cost(rest) > room:
            if room < budget // 2:
                return pieces, room, True
            rest = _longest_start(rest, room)
        pieces.append(Piece(role, rest, mark._replace(chars=mark.chars + len(rest))))
        room -= _cost(rest)
        if is_cut:
            return pieces, room, True
    return pieces, room, False


def _cost(text: str) -> int:
    """The prompt labels a turn, and indents each of its lines by one space."""
    return len(text) + len(text.splitlines()) + _LABEL_CHARS


def _longest_start(text: str, room: int) -> str:
    return text[: bisect_right(range(room), room, key=lambda end: _cost(text[:end])) - 1]
