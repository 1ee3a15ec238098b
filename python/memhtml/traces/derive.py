"""Derives sessions from their files. Nothing here depends on the order they were read in."""

import sqlite3
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from memhtml.traces.store import IN_LIST, as_list


class SessionRow(NamedTuple):
    id: str
    host: str
    slug: str
    cwd: str | None
    git_branch: str | None
    started_at: int | None
    ended_at: int | None
    prompt_count: int
    opening_turn: int | None
    ai_title: str | None
    title: str | None
    is_titled_by_summary: bool
    file_id: int


class _File(NamedTuple):
    session_id: str
    id: int
    is_subagent: bool
    is_present: bool
    host: str
    slug: str
    cwd: str | None
    git_branch: str | None
    started_at: int | None
    ended_at: int | None
    ai_title: str | None
    custom_title: str | None


# Cursor may record no time at all; the file's then stands in.
_FILES = f"""
    SELECT session_id, id, is_subagent, status = 'present', host, slug, cwd, git_branch,
           coalesce(started_at, iif(host = 'cursor', mtime_ns / 1000000, NULL)) AS began,
           coalesce(ended_at, iif(host = 'cursor', mtime_ns / 1000000, NULL)) AS ended,
           ai_title, custom_title
    FROM files WHERE session_id {IN_LIST} AND status != 'excluded'
    ORDER BY session_id, is_subagent, began NULLS LAST, ended, path
"""
_PROMPTS = "SELECT id, uuid FROM file_turns WHERE file_id = ? AND role = 'user'"
_SUMMARY = """
    SELECT title FROM file_turns CROSS JOIN summaries ON leaf_uuid = uuid
    WHERE session_id = ? ORDER BY at DESC, leaf_uuid, title LIMIT 1
"""


def derive_sessions(db: sqlite3.Connection, session_ids: Iterable[str]) -> Iterator[SessionRow]:
    """A row for each of the sessions that still has a file."""
    for _, rows in groupby(db.execute(_FILES, [as_list(session_ids)]).fetchall(), itemgetter(0)):
        yield _derive(db, list(map(_File._make, rows)))


def _derive(db: sqlite3.Connection, files: list[_File]) -> SessionRow:
    """Subagent files lend a session their times and path only where it has no main file."""
    mains = [file for file in files if not file.is_subagent]
    lead = max(mains or files, key=lambda file: (file.is_present, file.ended_at or 0))
    prompts = [row for file in mains for row in db.execute(_PROMPTS, [file.id])]
    cwd = git_branch = ai_title = custom_title = None
    for file in mains:
        cwd, git_branch = cwd or file.cwd, git_branch or file.git_branch
        ai_title, custom_title = file.ai_title or ai_title, file.custom_title or custom_title
    title = custom_title or ai_title
    summary = None if title or not mains else db.execute(_SUMMARY, [lead.session_id]).fetchone()
    ends = [file.ended_at for file in mains or files if file.ended_at is not None]
    return SessionRow(
        lead.session_id,
        lead.host,
        lead.slug,
        cwd,
        git_branch,
        files[0].started_at,
        max(ends, default=None),
        len({uuid for _, uuid in prompts}),
        prompts[0][0] if prompts else None,
        ai_title,
        summary[0] if summary else title,
        summary is not None,
        lead.id,
    )


def sessions_with_summaries(db: sqlite3.Connection) -> set[str]:
    """The sessions that a summary titles, or could: one usually sits in another session's file."""
    rows = db.execute(
        """SELECT id FROM sessions
           WHERE is_titled_by_summary OR title IS NULL AND EXISTS (
               SELECT 1 FROM file_turns CROSS JOIN summaries ON leaf_uuid = uuid
               WHERE session_id = sessions.id)"""
    )
    return {session_id for (session_id,) in rows}
