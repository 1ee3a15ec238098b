"""A session as commands report it, and finding one by its id."""

import os
import shlex
import sqlite3
from collections.abc import Iterable
from typing import NamedTuple

from memhtml.database import IN_LIST, as_list, starts_with
from memhtml.errors import MemhtmlError
from memhtml.instants import iso_or_none
from memhtml.kinds import Host

FIRST_PROMPT_CHARS = 500
_RESUME = {
    "claude-code": "claude --resume{}",
    "codex": "codex resume{}",
    "cursor": "cursor-agent --resume{}",
}


class Session(NamedTuple):
    session_id: str
    slug: str
    cwd: str | None
    started_at: str | None
    prompt_count: int
    first_prompt: str
    ai_title: str | None
    title: str | None
    ended_at: str | None
    git_branch: str | None
    host: Host
    transcript_path: str
    transcript_missing: bool
    resume: str


_SESSIONS = f"""
    SELECT s.id, s.slug, s.cwd, s.started_at, s.prompt_count,
           (SELECT substr(text, 1, {4 * FIRST_PROMPT_CHARS}) FROM turns WHERE id = s.opening_turn),
           s.ai_title, title, s.ended_at, s.git_branch, s.host, path, status != 'present'
    FROM sessions AS s JOIN files ON files.id = file_id WHERE s.id {IN_LIST}
"""


def load_sessions(db: sqlite3.Connection, session_ids: Iterable[str]) -> dict[str, Session]:
    sessions = {}
    for row in db.execute(_SESSIONS, [as_list(session_ids)]):
        session_id, slug, cwd, started, count, opening, ai_title, title, ended, *rest = row
        branch, host, path, is_missing = rest
        sessions[session_id] = Session(
            session_id,
            slug,
            cwd,
            iso_or_none(started),
            count,
            " ".join((opening or "").split())[:FIRST_PROMPT_CHARS],
            ai_title,
            title,
            iso_or_none(ended),
            branch,
            host,
            os.fsdecode(path),
            bool(is_missing),
            resume_command(host, session_id, cwd),
        )
    return sessions


def resume_command(host: Host, session_id: str, cwd: str | None) -> str:
    # An id or directory that starts with a dash must not pass for an option.
    attached = ("=" if host != "codex" else " -- ") if session_id.startswith("-") else " "
    command = _RESUME[host].format(attached + shlex.quote(session_id))
    if not cwd:
        return command
    return f"cd {shlex.quote(f'./{cwd}' if cwd.startswith('-') else cwd)} && {command}"


def ids_starting_with(db: sqlite3.Connection, prefix: str) -> list[str]:
    query = f"SELECT id FROM sessions WHERE {starts_with('id')} ORDER BY id LIMIT 6"
    return [session_id for (session_id,) in db.execute(query, [prefix])]


def only_match(prefix: str, candidates: Iterable[str], what: str = "session") -> str | None:
    """The id that `prefix` stands for, among candidates that start with it."""
    ids = sorted(set(candidates))
    if prefix in ids:
        return prefix
    if len(ids) > 1:
        message = f"{prefix} is ambiguous: it starts more than one {what} id"
        raise MemhtmlError("ERR_INVALID_MEMORY", message, ids[:5])
    return ids[0] if ids else None


def require_session(db: sqlite3.Connection, prefix: str) -> str:
    if prefix and (session_id := only_match(prefix, ids_starting_with(db, prefix))):
        return session_id
    suggestions = ["memhtml trace index", "memhtml trace search <query>"]
    raise MemhtmlError("ERR_PATH_NOT_FOUND", f"no indexed session {prefix}", suggestions)
