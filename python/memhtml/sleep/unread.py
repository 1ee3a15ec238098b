"""Finds the turns of a session that are its own to hand over, and that no run has taken whole."""

import sqlite3
from collections.abc import Iterator
from typing import NamedTuple
from zlib import crc32

from memhtml.npm.marks import consolidated_through
from memhtml.shared.core_rows import turn_uuid
from memhtml.shared.replays import Copy, Holder, are_owned, turn_names
from memhtml.sleep.announcements import only_announces
from memhtml.sleep.marks import EarlierMarks, TurnMark
from memhtml.storage.forgotten import forgotten_turn_names, load_rules
from memhtml.storage.store_folder import StoreFolder
from memhtml.traces.shared_turns import MAY_BE_SHARED
from memhtml.traces.tables import USER, in_session

LEAST_TRANSCRIPT_BYTES = 8192


class UnreadTurn(NamedTuple):
    """A turn that no run has taken whole."""

    turn_id: int
    mark: TurnMark
    """How much of it earlier runs took."""


class Unread(NamedTuple):
    """What is left to read of one session."""

    turns: tuple[UnreadTurn, ...]
    is_continued: bool
    """Some of its dialogue was read before, or belongs to the session that it was forked from."""


class _Said(NamedTuple):
    """One session's copy of a turn. Its fields are in the order of `_SAID`."""

    session_id: str
    started_at: int | None
    ended_at: int | None
    """Both are the session's."""
    id: int
    key: bytes | str
    former_key: bytes | str | None
    origin: bytes | str
    is_replay: bool
    role: int
    at: int | None
    text: str


_SAID = f"""
    SELECT sessions.session_id, started_at, ended_at, turns.id, key, former_key, origin,
           is_replay, role, at, text
    FROM archived_sessions AS sessions
    CROSS JOIN archived_turns AS turns ON {in_session("turns.id", "sessions.number")}
    CROSS JOIN sources ON sources.id = sessions.number << 32 | turns.source
    WHERE largest_size >= {LEAST_TRANSCRIPT_BYTES} AND NOT is_withdrawn AND NOT is_subagent"""


class UnreadDialogue:
    """Reads a session only when it is asked about, and no further than the question needs."""

    def __init__(self, store: StoreFolder, db: sqlite3.Connection) -> None:
        self._db = db
        self._marks, self._npm_marks = EarlierMarks(store), consolidated_through(store)
        self._forgotten = forgotten_turn_names(store, load_rules(store))
        self._replayed = self._find_replayed()

    def has_any(self, session_id: str) -> bool:
        """Whether something is left to read."""
        return any(map(self._if_unread, self._said_in(session_id)))

    def of(self, session_id: str) -> Unread:
        """All that is left to read."""
        turns = list(map(self._if_unread, self._said_in(session_id)))
        return Unread(
            turns=tuple(filter(None, turns)),
            is_continued=any(not turn or turn.mark.chars for turn in turns),
        )

    def _said_in(self, session_id: str) -> Iterator[_Said]:
        return self._said("sessions.session_id = ?", session_id)

    def _said(self, condition: str, *values: object) -> Iterator[_Said]:
        """The turns that still stand and say something.

        A fork does not come to own the turns that it replays of a forgotten session.
        """
        for turn in map(_Said._make, self._db.execute(f"{_SAID} AND {condition}", values)):
            if turn.role != USER and only_announces(turn.text):
                continue
            names = map(turn_uuid, (turn.key, turn.origin))
            if not self._forgotten or self._forgotten.isdisjoint(names):
                yield turn

    def _find_replayed(self) -> set[int]:
        """The ids of the turns whose owner is another session."""
        copies = {
            turn.id: Copy(
                holder=Holder(
                    session_id=turn.session_id, started_at=turn.started_at, ended_at=turn.ended_at
                ),
                names=turn_names(turn.key, turn.origin, crc32(turn.text.encode())),
                is_replay=turn.is_replay,
            )
            for turn in self._said(MAY_BE_SHARED)
        }
        owned = are_owned(list(copies.values()))
        return {turn_id for turn_id, is_owned in zip(copies, owned, strict=True) if not is_owned}

    def _if_unread(self, turn: _Said) -> UnreadTurn | None:
        if turn.id in self._replayed or (turn.at or 0) <= self._npm_marks.get(turn.session_id, -1):
            return None
        crc, length = crc32(turn.text.encode()), len(turn.text)
        taken = max(
            self._marks.chars_taken(turn.session_id, turn_uuid(name), text_crc=crc, length=length)
            for name in (turn.key, turn.former_key, turn.origin)
            if name
        )
        if taken >= length:
            return None
        mark = TurnMark(
            session_id=turn.session_id, turn_uuid=turn_uuid(turn.key), text_crc=crc, chars=taken
        )
        return UnreadTurn(turn_id=turn.id, mark=mark)
