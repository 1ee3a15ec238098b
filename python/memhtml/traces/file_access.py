"""The files that sessions read and wrote, as their successful calls record it."""

import sqlite3
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple

from memhtml._core import path_key
from memhtml.storage.database import IN_LIST, as_list
from memhtml.traces.held_calls import (
    HeldCall,
    TurnFinder,
    calls_of,
    calls_where,
    copies_elsewhere,
    replayed,
)
from memhtml.traces.tables import SUCCEEDED, WRITE, in_session

_IS_ACCESS = f"path_key != 0 AND outcome = {SUCCEEDED}"
_ON_PATHS = f"{_IS_ACCESS} AND path_key {IN_LIST} AND +target {IN_LIST}"


class FileAccess(NamedTuple):
    """A tool call in which a session read or wrote a file."""

    path: str
    session_id: str
    wrote: bool
    at: int | None
    turn_uuid: str | None
    """The turn that it follows."""


def accesses_to(db: sqlite3.Connection, paths: Collection[str]) -> list[FileAccess]:
    """Each successful call on the paths, once, as its owner's."""
    calls = calls_where(db, _ON_PATHS, _path_lists(paths))
    not_owned = replayed(calls)
    return _as_accesses(db, (call for call in calls if call not in not_owned))


def accesses_by(
    db: sqlite3.Connection,
    session_id: str,
    *,
    is_wanted: Callable[[str], bool] | None,
    needs_each: Callable[[str], bool],
) -> list[FileAccess]:
    """A session's own successful calls on files: on all, or on those whose path `is_wanted`.

    The last read and the last write of a file stand for the others, unless its path `needs_each`.
    """
    rows = db.execute(
        f"""SELECT target, action = {WRITE}, id FROM archived_sessions
            CROSS JOIN archived_calls ON {in_session("id", "number")}
            WHERE session_id = ? AND {_IS_ACCESS} ORDER BY coalesce(at, 0), id""",
        [session_id],
    )
    alike: dict[tuple[str, bool], list[int]] = defaultdict(list)
    for path, wrote, call_id in rows:
        alike[path, wrote].append(call_id)
    wanted = {kind: ids for kind, ids in alike.items() if not is_wanted or is_wanted(kind[0])}
    last = _owned(db, (ids[-1] for ids in wanted.values()))
    # Where the last call is only a replay, an earlier one may be the session's own.
    settled = {(call.target, call.action == WRITE) for call in last if not needs_each(call.target)}
    earlier = _owned(
        db, (n for kind, ids in wanted.items() if kind not in settled for n in ids[:-1])
    )
    return _as_accesses(db, sorted(last + earlier, key=lambda call: call.id))


def files_written_by(
    db: sqlite3.Connection, session_ids: Collection[str]
) -> dict[str, tuple[str, ...]]:
    """The paths that each session itself wrote, in the order in which it first did."""
    calls = calls_of(db, session_ids, f"{_IS_ACCESS} AND +action = {WRITE}")
    not_owned = _replayed_among(db, calls)
    paths: dict[str, list[str]] = {session_id: [] for session_id in session_ids}
    for call in sorted(calls, key=lambda call: call.at or 0):
        if call not in not_owned:
            paths[call.session_id].append(call.target)
    return {session_id: tuple(dict.fromkeys(each)) for session_id, each in paths.items()}


def accessed_paths_named(db: sqlite3.Connection, paths: Iterable[str]) -> set[str]:
    """The paths of successful calls that have the file name of one of these, or its hash."""
    query = f"SELECT DISTINCT target FROM archived_calls WHERE {_IS_ACCESS} AND path_key {IN_LIST}"
    return {target for (target,) in db.execute(query, [as_list(map(path_key, paths))])}


def _owned(db: sqlite3.Connection, ids: Iterable[int]) -> list[HeldCall]:
    calls = calls_where(db, f"calls.id {IN_LIST}", [as_list(ids)])
    not_owned = _replayed_among(db, calls)
    return [call for call in calls if call not in not_owned]


def _replayed_among(db: sqlite3.Connection, calls: list[HeldCall]) -> set[HeldCall]:
    paths = {call.target for call in calls}
    return replayed(calls + copies_elsewhere(db, calls, _ON_PATHS, _path_lists(paths)))


def _path_lists(paths: Collection[str]) -> list[str]:
    return [as_list(set(map(path_key, paths))), as_list(paths)]


def _as_accesses(db: sqlite3.Connection, calls: Iterable[HeldCall]) -> list[FileAccess]:
    turns = TurnFinder(db)
    return [
        FileAccess(
            path=call.target,
            session_id=call.session_id,
            wrote=call.action == WRITE,
            at=call.at,
            turn_uuid=turns.uuid_before(call),
        )
        for call in calls
    ]
