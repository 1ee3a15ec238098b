"""`trace search`: finds sessions by what was said or done in them."""

import os
import shlex
import sqlite3
from collections.abc import Sequence
from typing import Literal, NamedTuple

from memhtml._core import Assessed
from memhtml.shared import defaults
from memhtml.shared.core_rows import turn_uuid
from memhtml.shared.fts_query import Query, as_unfinished, parse_query
from memhtml.storage.database import IN_LIST, as_list
from memhtml.storage.store_folder import StoreFolder
from memhtml.traces.archive import TRACES
from memhtml.traces.freshness import NO_INDEX, Freshness
from memhtml.traces.fulltext import search_index
from memhtml.traces.scope import Scope, Within
from memhtml.traces.search import spelling
from memhtml.traces.search.ranking import Search
from memhtml.traces.search.spelling import Correction
from memhtml.traces.sessions import Session, load_sessions

MAX_LIMIT = 200
_OPENING_CHARS = 220

SnippetKind = Literal[
    "prompt", "reply", "command", "error", "file", "commit", "pull request", "place"
]
"""What a snippet is from. A place is a branch, or the project's name."""


class SessionHit(NamedTuple):
    """A session that a search found, with the words that show why."""

    session: Session
    snippet: str
    """For a query it never repeats the title, so it is empty where a session has nothing else."""
    turn_uuid: str | None
    """The turn that the snippet is from, or that its call follows."""
    missing_terms: tuple[str, ...] = ()
    snippet_kind: SnippetKind | None = None
    highlights: tuple[tuple[int, int], ...] = ()
    """Where the query's words are: each is `snippet[start:end]`."""
    withdrawn: bool = False
    """A rewind or rollback took the snippet's turn back."""

    def is_in_call(self) -> bool:
        """Whether the snippet is of what was done, and not of what was said."""
        return self.snippet_kind not in (None, "prompt", "reply", "place")


class SessionHits(NamedTuple):
    """What a search of sessions found, best first."""

    sessions: tuple[SessionHit, ...]
    degraded: bool
    """The query had no terms, so these are simply the newest sessions."""
    relaxed: bool
    """Some hit lacks some of the terms."""
    corrections: tuple[Correction, ...] = ()
    left_out: tuple[str, ...] = ()
    """The indexed sessions that the caller asked to leave out, such as the one that is running."""
    suggestion: str | None = None
    """Where no hit has all the terms: a command that looks at more than the index holds."""
    freshness: Freshness = Freshness()


def search_sessions(
    store: str | os.PathLike[str],
    query: str,
    scope: Scope | None = None,
    *,
    limit: int = defaults.SESSION_HITS,
    within: Within = "all",
    leave_out: Sequence[str] = (),
    need_dialogue: bool = False,
    unfinished: bool = False,
) -> SessionHits:
    """The sessions that match best. It reads the index as it is, and never waits for a run.

    `leave_out` are ids of sessions. With `need_dialogue`, those in which nothing was said go too.
    """
    store, scope = StoreFolder.of(store), scope or Scope()
    parsed = parse_query(as_unfinished(query) if unfinished else query)
    limit = min(max(limit, 1), MAX_LIMIT)
    if not TRACES.exists(store):
        return SessionHits(
            sessions=(), degraded=not parsed.terms, relaxed=False, freshness=NO_INDEX
        )

    def ask(db: sqlite3.Connection) -> SessionHits:
        condition, parameters = scope.as_sql(db)
        condition += " AND archived_sessions.last_turn" if need_dialogue else ""
        known = f"SELECT session_id FROM archived_sessions WHERE session_id {IN_LIST}"
        left_out = tuple(session_id for (session_id,) in db.execute(known, [as_list(leave_out)]))
        if parsed.terms:
            search = Search(db, condition=(condition, parameters), within=within, left_out=left_out)
            searched = spelling.respelt(db, search, parsed, unfinished=unfinished)
            found = _best(db, search, parsed, searched, limit)
        else:
            condition += f" AND session_id NOT {IN_LIST}"
            newest = _newest(db, condition, [*parameters, as_list(left_out)], limit)
            found = SessionHits(sessions=newest, degraded=True, relaxed=False)
        notice = None if found.sessions else scope.why_empty(db)
        return found._replace(left_out=left_out, freshness=Freshness(notice=notice))

    if not parsed.terms:
        with TRACES.read(store) as db:
            return ask(db)
    found = search_index.query(store, ask)
    has_good_hit = any(not hit.missing_terms for hit in found.sessions)
    return found if has_good_hit else found._replace(suggestion=_grep_for(query))


def _best(
    db: sqlite3.Connection, search: Search, typed: Query, query: Query, limit: int
) -> SessionHits:
    ranked, finder = search.best(query, limit), query.finder()
    sessions = load_sessions(db, [each.session_id for each in ranked])
    missing = search.missing_terms(query, list(sessions))
    hits = []
    for session_id, assessed in ranked:
        uuid, is_withdrawn = _turn_of(db, assessed)
        hits.append(
            SessionHit(
                session=sessions[session_id],
                snippet=assessed.snippet,
                turn_uuid=uuid,
                missing_terms=tuple(missing[session_id]),
                snippet_kind=assessed.kind,
                highlights=tuple(finder.spans(assessed.snippet)),
                withdrawn=is_withdrawn,
            )
        )
    return SessionHits(
        sessions=tuple(hits),
        degraded=False,
        relaxed=query.is_shortened or any(missing.values()),
        corrections=tuple(spelling.corrections(typed, query, ranked)),
    )


def _turn_of(db: sqlite3.Connection, assessed: Assessed) -> tuple[str | None, bool]:
    """The id of the turn at which a snippet is, and whether that was withdrawn."""
    query = """SELECT key, is_withdrawn FROM archived_turns WHERE id = coalesce(
                   :turn, (SELECT id >> 32 << 32 | turn FROM archived_calls WHERE id = :call))"""
    row = db.execute(query, {"turn": assessed.turn, "call": assessed.call}).fetchone()
    return (turn_uuid(row[0]), bool(row[1])) if row else (None, False)


def _grep_for(query: str) -> str:
    pattern = " ".join(query.split()).strip('"*')
    return shlex.join(
        ["memhtml", "trace", "grep", "-i", *["--"] * pattern.startswith("-"), pattern]
    )


def _newest(
    db: sqlite3.Connection, condition: str, parameters: list[object], limit: int
) -> tuple[SessionHit, ...]:
    rows = db.execute(
        f"""SELECT session_id, (SELECT key FROM archived_turns WHERE id = opening) FROM (
                SELECT session_id, number << 32 | opening_turn AS opening FROM archived_sessions
                WHERE {condition} ORDER BY started_at DESC, session_id LIMIT ?)""",
        [*parameters, limit],
    ).fetchall()
    sessions = load_sessions(db, [session_id for session_id, _ in rows])
    return tuple(
        SessionHit(
            session=sessions[session_id],
            snippet=sessions[session_id].first_prompt[:_OPENING_CHARS],
            turn_uuid=turn and turn_uuid(turn),
            snippet_kind="prompt" if turn else None,
        )
        for session_id, turn in rows
    )
