"""The files that sessions read and wrote, as their transcripts record it."""

import sqlite3
from typing import NamedTuple

from memhtml.database import IN_LIST, as_list
from memhtml.traces.store import path_key


class Touch(NamedTuple):
    path: str
    session_id: str
    wrote: bool
    at: int | None


def paths_touched_by(db: sqlite3.Connection, session_id: str) -> list[str]:
    query = """SELECT DISTINCT touches.path FROM files JOIN touches ON file_id = files.id
               WHERE session_id = ?"""
    return [path for (path,) in db.execute(query, [session_id])]


def touches_of(db: sqlite3.Connection, paths: list[str], only: str | None = None) -> list[Touch]:
    """Each successful call on the paths, once; with `only`, those of that session.

    A fork repeats its parent's calls. A call goes to a session that does not mark it as a
    replay; among several, to the one that started first, then to the one that ended first.
    """
    rows = db.execute(
        f"""SELECT touches.path, session_id, wrote, calls FROM touches
            JOIN files ON files.id = touches.file_id JOIN sessions ON sessions.id = session_id
            WHERE touches.path_key {IN_LIST} AND +touches.path {IN_LIST}
            ORDER BY sessions.started_at NULLS LAST, sessions.ended_at, session_id""",
        [as_list(path_key(path.encode()) for path in paths), as_list(paths)],
    )
    owners: dict[tuple[str, int, str], tuple[str, bool]] = {}
    for path, session_id, wrote, calls in rows:
        for word in calls.split():
            call, is_replay = (path, wrote, word[:-2]), word[-1] == "1"
            if call not in owners or (owners[call][1] and not is_replay):
                owners[call] = (session_id, is_replay)
    return [
        Touch(path, session_id, bool(wrote), int(call.partition(":")[2] or 0) or None)
        for (path, wrote, call), (session_id, _) in owners.items()
        if only in (None, session_id)
    ]
