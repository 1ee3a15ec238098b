"""Derives sessions from their files. Nothing here depends on the order they were read in."""

import sqlite3
from collections.abc import Iterable
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from memhtml.database import IN_LIST, as_list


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
    is_titled_by_summary: int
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
    prompt_count: int
    opening_turn: int | None


# Cursor may record no time at all; the file's then stands in.
_FILES = f"""
    SELECT session_id, id, is_subagent, status = 'present', host, slug, cwd, git_branch,
           coalesce(started_at, iif(host = 'cursor', mtime_ns / 1000000, NULL)) AS began,
           coalesce(ended_at, iif(host = 'cursor', mtime_ns / 1000000, NULL)) AS ended,
           ai_title, custom_title, prompt_count, opening_turn
    FROM files WHERE session_id {IN_LIST} AND status != 'excluded'
    ORDER BY session_id, is_subagent, began NULLS LAST, ended, path
"""
_DISTINCT_PROMPTS = (
    "SELECT count(DISTINCT key) FROM file_turns WHERE session_id = ? AND role = 'user'"
)


def derive_sessions(db: sqlite3.Connection, session_ids: Iterable[str]) -> list[SessionRow]:
    """A row for each of the sessions that still has a file."""
    rows = db.execute(_FILES, [as_list(session_ids)]).fetchall()
    by_session = groupby(rows, itemgetter(0))
    sessions = [_derive(db, list(map(_File._make, files))) for _, files in by_session]
    titles = summary_titles(db, [session.id for session in sessions if not session.title])
    return [
        row._replace(title=titles[row.id], is_titled_by_summary=1) if row.id in titles else row
        for row in sessions
    ]


def _derive(db: sqlite3.Connection, files: list[_File]) -> SessionRow:
    """Subagent files lend a session their times and path only where it has no main file."""
    mains = [file for file in files if not file.is_subagent]
    lead = files[0]
    cwd = git_branch = opening_turn = ai_title = custom_title = ended_at = None
    for file in mains or files:
        if (file.is_present, file.ended_at or 0) > (lead.is_present, lead.ended_at or 0):
            lead = file
        if file.ended_at is not None:
            ended_at = max(file.ended_at, ended_at or 0)
    for file in mains:
        cwd, git_branch = cwd or file.cwd, git_branch or file.git_branch
        ai_title, custom_title = file.ai_title or ai_title, file.custom_title or custom_title
        opening_turn = opening_turn or file.opening_turn
    prompt_count = lead.prompt_count
    if len(mains) > 1:
        (prompt_count,) = db.execute(_DISTINCT_PROMPTS, [lead.session_id]).fetchone()
    return SessionRow(
        lead.session_id,
        lead.host,
        lead.slug,
        cwd,
        git_branch,
        files[0].started_at,
        ended_at,
        prompt_count,
        opening_turn,
        ai_title,
        custom_title or ai_title,
        0,
        lead.id,
    )


def summary_titles(db: sqlite3.Connection, session_ids: Iterable[str]) -> dict[str, str]:
    """Each session's latest summary. One usually sits in another session's file."""
    if not db.execute("SELECT 1 FROM summaries").fetchone():
        return {}
    return dict(
        db.execute(
            f"""SELECT session_id, title FROM file_turns CROSS JOIN summaries ON leaf_key = key
                WHERE session_id {IN_LIST} AND NOT is_subagent ORDER BY at, leaf_uuid, title""",
            [as_list(session_ids)],
        )
    )
