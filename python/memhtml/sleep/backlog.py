"""Finds the sessions that a run may take, and says why the others are not ready."""

import os
import sqlite3
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from memhtml.shared import instants
from memhtml.shared.recorded_paths import spellings
from memhtml.sleep.unread import LEAST_TRANSCRIPT_BYTES, UnreadDialogue
from memhtml.storage.database import named_rows
from memhtml.storage.store_folder import StoreFolder
from memhtml.traces.archive import TRACES
from memhtml.traces.places import Place, Region, archived_places
from memhtml.traces.tables import in_session
from memhtml.traces.transcripts import locate

QUIET_FOR = instants.HOUR
_NONE_READY = "no session is ready to consolidate"
_SMALL = f"too short (under {LEAST_TRANSCRIPT_BYTES >> 10} KB)"
_BUSY = "changed within the last hour"
_READ = "with nothing left to read"


class ReadySession(NamedTuple):
    """A session that a run may take."""

    session_id: str
    title: str | None
    place: Place
    branch: str | None


class Backlog(NamedTuple):
    """The sessions that are ready, newest first, or else the reason."""

    ready: tuple[ReadySession, ...] = ()
    why_empty: str | None = None


def find_backlog(store: StoreFolder, project: str | None = None) -> Backlog:
    """The backlog as the archive has it now."""
    if not TRACES.exists(store):
        return Backlog(why_empty=f"{_NONE_READY}: none is indexed")
    with TRACES.read(store) as db:
        return backlog_in(db, UnreadDialogue(store, db), project)


def backlog_in(db: sqlite3.Connection, unread: UnreadDialogue, project: str | None) -> Backlog:
    """The sessions in or below `project` that are large, quiet and not read to their end."""
    ready: list[ReadySession] = []
    passed_over: Counter[str] = Counter()
    for row, is_quiet in _sessions(db, project):
        session_id = row["session_id"]
        if (row["largest_size"] or 0) < LEAST_TRANSCRIPT_BYTES:
            passed_over[_SMALL] += 1
        elif not unread.has_any(session_id):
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
                )
            )
    if ready:
        return Backlog(ready=tuple(ready))
    reasons = ", ".join(f"{count:,} {why}" for why, count in passed_over.most_common())
    none = f"none that is indexed ran in or below {project}" if project else "none is indexed"
    return Backlog(why_empty=f"{_NONE_READY}: {reasons or none}")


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
