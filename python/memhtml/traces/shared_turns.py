"""Narrows the archive to the turns that may be copies of each other.

Few are, so `shared/replays.py` need not be shown all of them to say who owns what.
"""

import sqlite3
from collections.abc import Collection

from memhtml.storage.database import IN_LIST, as_list
from memhtml.traces.tables import in_session

_HAS_ORIGIN = "length(origin) > 0"

MAY_BE_SHARED = f"""({_HAS_ORIGIN} OR key IN (
    SELECT key FROM archived_turns GROUP BY key HAVING count(*) > 1
    UNION ALL SELECT origin FROM archived_turns WHERE {_HAS_ORIGIN}))"""
"""A condition that every turn meets which has a name in common with another."""

_SHARING = f"""
    WITH own AS (SELECT key, origin FROM archived_sessions
                 CROSS JOIN archived_turns ON {in_session("id", "number")}
                 WHERE session_id {IN_LIST}),
         names AS (SELECT key FROM own UNION SELECT origin FROM own WHERE {_HAS_ORIGIN})
    SELECT session_id FROM archived_sessions WHERE number IN (
        SELECT id >> 32 FROM archived_turns WHERE key IN names OR {_HAS_ORIGIN} AND origin IN names)
"""


def with_relatives(db: sqlite3.Connection, session_ids: Collection[str]) -> set[str]:
    """The sessions, and those that share a turn with one of them, also by way of others."""
    found, newest = set(session_ids), set(session_ids)
    while newest:
        newest = {session_id for (session_id,) in db.execute(_SHARING, [as_list(newest)])} - found
        found |= newest
    return found
