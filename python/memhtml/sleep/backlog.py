"""Finds the dialogue that no run has taken, and says why the other sessions are not ready."""

import os
import sqlite3
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple
from zlib import crc32

from memhtml.npm.marks import consolidated_through
from memhtml.shared import instants
from memhtml.shared.core_rows import turn_uuid
from memhtml.shared.recorded_paths import spellings
from memhtml.shared.replays import Copy, Holder, are_owned, turn_names
from memhtml.sleep.announcements import only_announces
from memhtml.sleep.marks import EarlierMarks, TurnMark
from memhtml.storage.database import named_rows
from memhtml.storage.forgotten import forgotten_turn_names, load_rules
from memhtml.storage.store_folder import StoreFolder
from memhtml.traces.archive import TRACES
from memhtml.traces.places import Place, Region, archived_places
from memhtml.traces.tables import USER, in_session
from memhtml.traces.transcripts import locate

LEAST_TRANSCRIPT_BYTES = 8192
QUIET_FOR = instants.HOUR
_NONE_READY = "no session is ready to consolidate"
_SMALL = f"too short (under {LEAST_TRANSCRIPT_BYTES >> 10} KB)"
_BUSY = "changed within the last hour"
_READ = "with nothing left to read"


class UnreadTurn(NamedTuple):
    """A turn that no run has taken whole."""

    turn_id: int
    mark: TurnMark
    """How much of it earlier runs took."""


class ReadySession(NamedTuple):
    """A session that a run may take."""

    session_id: str
    title: str | None
    place: Place
    branch: str | None
    unread: tuple[UnreadTurn, ...]
    is_continued: bool
    """Some of its dialogue was read before, or belongs to the session that it was forked from."""


class Backlog(NamedTuple):
    """The sessions that are ready, newest first, or else the reason."""

    ready: tuple[ReadySession, ...] = ()
    why_empty: str | None = None


class _Dialogue(NamedTuple):
    """What is unread by session, and the sessions of which that is not all."""

    unread: dict[str, list[UnreadTurn]]
    continued: set[str]


def find_backlog(store: StoreFolder, project: str | None = None) -> Backlog:
    """The backlog as the archive has it now."""
    if not TRACES.exists(store):
        return Backlog(why_empty=f"{_NONE_READY}: none is indexed")
    with TRACES.read(store) as db:
        return backlog_in(store, db, project)


def backlog_in(store: StoreFolder, db: sqlite3.Connection, project: str | None) -> Backlog:
    """The sessions in or below `project` that are large, quiet and not read to their end."""
    unread, continued = _unread_dialogue(store, db)
    ready: list[ReadySession] = []
    passed_over: Counter[str] = Counter()
    for row, is_quiet in _sessions(db, project):
        session_id = row["session_id"]
        if (row["largest_size"] or 0) < LEAST_TRANSCRIPT_BYTES:
            passed_over[_SMALL] += 1
        elif session_id not in unread:
            passed_over[_READ] += 1
        elif not is_quiet:
            passed_over[_BUSY] += 1
        else:
            ready.append(
                ReadySession(
                    session_id=session_id,
                    title=row["title"],
                    place=Place(host=row["host"], slug=row["slug"], cwd=row["cwd"]),
                    branch=row["git_branch"],
                    unread=tuple(unread[session_id]),
                    is_continued=session_id in continued,
                )
            )
    if ready:
        return Backlog(ready=tuple(ready))
    reasons = ", ".join(f"{count:,} {why}" for why, count in passed_over.most_common())
    none = f"none that is indexed ran in or below {project}" if project else "none is indexed"
    return Backlog(why_empty=f"{_NONE_READY}: {reasons or none}")


def _unread_dialogue(store: StoreFolder, db: sqlite3.Connection) -> _Dialogue:
    """Each session's own turns that still stand, say something, and were not taken whole.

    A fork does not come to own the turns that it replays of a forgotten session.
    """
    marks, npm_marks = EarlierMarks(store), consolidated_through(store)
    forgotten = forgotten_turn_names(store, load_rules(store))
    rows = db.execute(
        f"""SELECT sessions.session_id, started_at, ended_at, turns.id, key, former_key, origin,
                   is_replay, role, at, text
            FROM archived_sessions AS sessions
            CROSS JOIN archived_turns AS turns ON {in_session("turns.id", "sessions.number")}
            CROSS JOIN sources ON sources.id = sessions.number << 32 | turns.source
            WHERE largest_size >= ? AND NOT is_withdrawn AND NOT is_subagent""",
        [LEAST_TRANSCRIPT_BYTES],
    )
    turns: list[UnreadTurn | None] = []
    copies = []
    for session_id, started, ended, turn_id, key, former, origin, is_replay, role, at, text in rows:
        if role != USER and only_announces(text):
            continue
        if forgotten and not forgotten.isdisjoint(map(turn_uuid, (key, origin))):
            continue
        crc = crc32(text.encode())
        taken = max(
            marks.chars_taken(session_id, turn_uuid(name), text_crc=crc, length=len(text))
            for name in (key, former, origin)
            if name
        )
        if taken >= len(text) or (at or 0) <= npm_marks.get(session_id, -1):
            turns.append(None)
        else:
            mark = TurnMark(
                session_id=session_id, turn_uuid=turn_uuid(key), text_crc=crc, chars=taken
            )
            turns.append(UnreadTurn(turn_id=turn_id, mark=mark))
        holder = Holder(session_id=session_id, started_at=started, ended_at=ended)
        copies.append(Copy(holder=holder, names=turn_names(key, origin, crc), is_replay=is_replay))
    dialogue = _Dialogue(unread={}, continued=set())
    for turn, copy, is_owned in zip(turns, copies, are_owned(copies), strict=True):
        if turn and is_owned:
            dialogue.unread.setdefault(turn.mark.session_id, []).append(turn)
        if not (turn and is_owned) or turn.mark.chars:
            dialogue.continued.add(copy.holder.session_id)
    return dialogue


def _sessions(db: sqlite3.Connection, project: str | None) -> Iterator[tuple[sqlite3.Row, bool]]:
    """Each session, newest first, and whether it has not changed lately."""
    # A run hands dialogue to an agent, so it takes no more than the path that it was given.
    condition, parameters = (
        Region(spellings(project)).as_sql(archived_places(db)) if project else ("1", [])
    )
    rows = named_rows(
        db,
        f"""SELECT session_id, host, slug, cwd, git_branch, largest_size,
                coalesce(title, summary, (SELECT substr(text, 1, 80) FROM archived_turns
                                          WHERE id = number << 32 | opening_turn)) AS title,
                (SELECT max(modified_at) FROM source_facts
                 WHERE {in_session("id", "number")}) AS changed
            FROM archived_sessions WHERE {condition}
            ORDER BY changed DESC, ended_at DESC, session_id""",
        parameters,
    )
    limit, transcripts = instants.now() - QUIET_FOR, locate(db)
    for row in rows:
        changed = row["changed"] or 0
        # A transcript may have grown since it was indexed, so the file is asked too. Not a
        # database, which changes with any of its sessions.
        with suppress(OSError, KeyError):
            if not (transcript := transcripts[row["session_id"]]).is_database:
                changed = max(changed, os.stat(transcript.path).st_mtime_ns // 1_000_000)
        yield row, changed <= limit
