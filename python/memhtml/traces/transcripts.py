"""Whether a session's transcript is there on this machine, now."""

import os
import sqlite3
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from memhtml.storage.database import IN_LIST, as_list

# Subagents stand for a session only where it has no main file.
_CANDIDATES = """
    SELECT session_id, path, stamp, holds_session, is_subagent FROM source_facts AS own
    WHERE {} AND knows_session AND (NOT is_subagent OR NOT EXISTS (
        SELECT 1 FROM source_facts AS main
        WHERE main.session_id = own.session_id AND NOT is_subagent AND knows_session))
    ORDER BY stamp IS NULL, ended_at DESC, path DESC
"""


class Whereabouts(NamedTuple):
    """Where a session's transcript is, or was."""

    path: str
    """The transcript that was written to last, of those that are left."""
    is_missing: bool
    is_subagent: bool = False
    is_database: bool = False
    """The file holds other sessions too."""


NOWHERE = Whereabouts(path="", is_missing=True)


class _Source(NamedTuple):
    path: bytes
    stamp: int | None
    holds_session: bool


def locate(
    db: sqlite3.Connection, session_ids: Iterable[str] | None = None
) -> dict[str, Whereabouts]:
    """For the sessions named, or for all."""
    if session_ids is None:
        rows = db.execute(_CANDIDATES.format("1"))
    else:
        rows = db.execute(_CANDIDATES.format(f"session_id {IN_LIST}"), [as_list(session_ids)])
    candidates, only_subagents = defaultdict(list), {}
    for session_id, path, stamp, holds_session, is_subagent in rows:
        candidates[session_id].append(_Source(path=path, stamp=stamp, holds_session=holds_session))
        only_subagents[session_id] = bool(is_subagent)
    found = {}
    for session_id, files in candidates.items():
        # A host that moves to a database leaves the old files behind, and no longer reads them.
        if len(files) > 1:
            files.sort(key=lambda file: file.stamp is None or not database_of(file.path))
        there = next(filter(_is_there, files), None)
        database = database_of(path := (there or files[0]).path)
        found[session_id] = Whereabouts(
            path=os.fsdecode(database or path),
            is_missing=there is None,
            is_subagent=only_subagents[session_id],
            is_database=database is not None,
        )
    return found


def _is_there(source: _Source) -> bool:
    """Whether a database still has a session is as the last index run found it."""
    is_lost = source.stamp is None and database_of(source.path)
    return source.holds_session and not is_lost and has_content(source.path)


def database_of(path: bytes) -> bytes | None:
    """The database that a source is rows of, if it is. Its path then ends in the session's id."""
    holder = os.path.dirname(path)
    return holder if os.path.isfile(holder) else None


def has_content(path: bytes) -> bool:
    """True also where it may well be there: in a database, or in a folder that is unreadable."""
    try:
        return os.stat(path).st_size > 0
    except (FileNotFoundError, NotADirectoryError):
        return database_of(path) is not None
    except OSError:
        return True
