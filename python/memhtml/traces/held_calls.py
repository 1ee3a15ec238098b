"""Calls as sessions hold them: whose each one is, and which turn it follows."""

import sqlite3
from collections.abc import Collection, Hashable, Sequence
from typing import NamedTuple

from memhtml.shared.core_rows import turn_uuid
from memhtml.shared.replays import Copy, Holder, are_owned, turn_names
from memhtml.storage.database import IN_LIST, as_list
from memhtml.traces.dialogue import BEFORE_ALL, Entry, Timeline, outline
from memhtml.traces.tables import in_session

_MARK = f"(calls.key & {0xFFFFFF})"
_COLUMNS = f"""calls.id, session_id, started_at, ended_at, {_MARK}, calls.is_replay, calls.source,
               calls.position, calls.at, action, target, detail, turns.key, turns.origin"""
_WITH_TURN = "LEFT JOIN archived_turns AS turns ON turns.id = number << 32 | calls.turn"


class HeldCall(NamedTuple):
    """One session's copy of a call. Its fields are in the order of `_COLUMNS`."""

    id: int
    session_id: str
    started_at: int | None
    ended_at: int | None
    """Both are the session's."""
    mark: int
    """The bits of its key that every copy has, in every format. They come from the host's id."""
    is_replay: bool
    source: int
    position: int
    at: int | None
    action: int
    target: str
    detail: str
    turn_key: bytes | str | None
    turn_origin: bytes | str | None


def calls_where(db: sqlite3.Connection, condition: str, values: Sequence[object]) -> list[HeldCall]:
    """The calls of any session that meet a condition on `calls`."""
    query = f"""SELECT {_COLUMNS} FROM archived_calls AS calls
                CROSS JOIN archived_sessions ON number = calls.id >> 32 {_WITH_TURN}
                WHERE {condition}"""
    return list(map(HeldCall._make, db.execute(query, values)))


def calls_of(
    db: sqlite3.Connection,
    session_ids: Collection[str],
    condition: str,
    values: Sequence[object] = (),
) -> list[HeldCall]:
    """The calls of some sessions that meet a condition, each session's in the order of reading."""
    query = f"""SELECT {_COLUMNS} FROM archived_sessions
                CROSS JOIN archived_calls AS calls ON {in_session("calls.id", "number")}
                {_WITH_TURN} WHERE session_id {IN_LIST} AND {condition}"""
    return list(map(HeldCall._make, db.execute(query, [as_list(session_ids), *values])))


def copies_elsewhere(
    db: sqlite3.Connection, calls: Sequence[HeldCall], condition: str, values: Sequence[object]
) -> list[HeldCall]:
    """What may be other sessions' copies of the calls. `condition` leads an index to them."""
    if not calls:
        return []
    holders = f"SELECT number FROM archived_sessions WHERE session_id {IN_LIST}"
    return calls_where(
        db,
        f"calls.id >> 32 NOT IN ({holders}) AND {_MARK} {IN_LIST} AND {condition}",
        [as_list({c.session_id for c in calls}), as_list({c.mark for c in calls}), *values],
    )


def replayed(calls: Sequence[HeldCall]) -> set[HeldCall]:
    """Those of the calls whose owner is the session of another of them."""
    holder_of = {call.mark: call.session_id for call in calls}
    contested = {call.mark for call in calls if holder_of[call.mark] != call.session_id}
    rivals = [call for call in calls if call.mark in contested]
    copies = [
        Copy(Holder(call.session_id, call.started_at, call.ended_at), _names(call), call.is_replay)
        for call in rivals
    ]
    return {call for call, is_owned in zip(rivals, are_owned(copies), strict=True) if not is_owned}


def _names(call: HeldCall) -> list[Hashable]:
    """A replayed call keeps its id, and either its time or the turn that it follows."""
    deed = (call.mark, call.target, call.action)
    turns = turn_names(call.turn_key, call.turn_origin, deed) if call.turn_key else []
    return [(call.at, deed), *turns]


class TurnFinder:
    """Names the turn under which `trace show` lists a call."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._dialogues: dict[str, tuple[list[Entry], Timeline]] = {}

    def uuid_before(self, call: HeldCall) -> str | None:
        """The id of that turn. A call that came before every turn has none."""
        if call.turn_key:
            return turn_uuid(call.turn_key)
        if call.session_id not in self._dialogues:
            entries = outline(self._db, call.session_id)
            self._dialogues[call.session_id] = entries, Timeline(entries)
        entries, timeline = self._dialogues[call.session_id]
        place = timeline.place_before(call.source, call.position, call.at)
        return None if place == BEFORE_ALL else turn_uuid(entries[place].key)
