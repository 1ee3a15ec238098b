"""`trace show`: reads a session from the index, a page at a time."""

import sqlite3
from typing import NamedTuple

from memhtml.errors import MemhtmlError, UsageError
from memhtml.instants import iso_or_none
from memhtml.kinds import Role
from memhtml.traces.dialogue import turn_rows
from memhtml.traces.sessions import Session, load_sessions, only_match, require_session
from memhtml.traces.store import TRACES

PAGE_TURNS = 50
PAGE_CHARS = 60_000
CONTEXT_TURNS = 3
"""Shown on each side of the turn that `around` names."""


class ShownTurn(NamedTuple):
    number: int
    uuid: str
    role: Role
    at: str | None
    text: str


class Page(NamedTuple):
    session: Session
    turn_count: int
    turns: list[ShownTurn]
    next_cursor: str | None


def show_session(
    root: str,
    session: str,
    *,
    around: str | None = None,
    cursor: str | None = None,
    limit: int | None = None,
    bounded: bool = True,
) -> Page:
    """`session` and `around` are ids or unique prefixes; `around` may also be a turn's number.

    A bounded page holds `PAGE_TURNS` turns unless `limit` says otherwise, and `PAGE_CHARS`
    characters at most: a longer turn continues on the next page.
    """
    if not TRACES.exists(root):
        raise MemhtmlError("ERR_PATH_NOT_FOUND", "nothing is indexed yet", ["memhtml trace index"])
    with TRACES.read(root) as db:
        session_id = require_session(db, session)
        outline = [turn_id for (turn_id,) in turn_rows(db, session_id, "id")]
        start, skipped_chars = _parse_cursor(cursor) if cursor else (0, 0)
        count = max(limit, 1) if limit is not None else PAGE_TURNS if bounded else len(outline)
        if around and not cursor:
            focus = _place_of(around, [uuid for (uuid,) in turn_rows(db, session_id, "uuid")])
            count = count if limit is not None else 2 * CONTEXT_TURNS + 1
            start = max(0, focus - count // 2)
            while bounded and start < focus and _chars(db, outline[start:focus]) > PAGE_CHARS // 2:
                start += 1
        turns, next_cursor = _read(db, outline, start, skipped_chars, count, bounded=bounded)
        return Page(load_sessions(db, [session_id])[session_id], len(outline), turns, next_cursor)


def _chars(db: sqlite3.Connection, outline: list[int]) -> int:
    query = "SELECT length(text) FROM turns WHERE id = ?"
    return sum(db.execute(query, [turn_id]).fetchone()[0] for turn_id in outline)


def _read(
    db: sqlite3.Connection,
    outline: list[int],
    start: int,
    skipped_chars: int,
    count: int,
    *,
    bounded: bool,
) -> tuple[list[ShownTurn], str | None]:
    turns: list[ShownTurn] = []
    room = PAGE_CHARS
    for number, turn_id in enumerate(outline[start : start + count], start + 1):
        query = "SELECT uuid, role, at, substr(text, ?) FROM turns WHERE id = ?"
        uuid, role, at, text = db.execute(query, [skipped_chars + 1, turn_id]).fetchone()
        turn = ShownTurn(number, uuid, role, iso_or_none(at), text)
        if bounded and len(text) > room:
            if room < PAGE_CHARS // 2:
                return turns, str(number)
            return [*turns, turn._replace(text=text[:room])], f"{number}+{skipped_chars + room}"
        turns.append(turn)
        room, skipped_chars = room - len(text), 0
    return turns, str(start + count + 1) if start + count < len(outline) else None


def _parse_cursor(cursor: str) -> tuple[int, int]:
    number, _, chars = cursor.partition("+")
    if not (number.isdecimal() and (chars or "0").isdecimal() and len(cursor) < 20):
        message = f"not a cursor: {cursor}. Pass the nextCursor of the previous page"
        raise UsageError("ERR_INVALID_FLAG", message)
    return max(int(number) - 1, 0), int(chars or 0)


def _place_of(turn: str, uuids: list[str]) -> int:
    # Eight digits are the short form of a uuid, not a number.
    if turn not in uuids and turn.isdecimal() and len(turn) < 8 and 0 < int(turn) <= len(uuids):
        return int(turn) - 1
    if uuid := only_match(turn, (uuid for uuid in uuids if uuid.startswith(turn)), "turn"):
        return uuids.index(uuid)
    raise MemhtmlError("ERR_PATH_NOT_FOUND", f"no turn {turn} among the session's {len(uuids)}")
