"""Imports the sessions that only the npm tool's index still knows: their transcripts are gone."""

import os
import sqlite3
from collections import defaultdict
from typing import Any

from memhtml import instants, log, npm_index
from memhtml._core import redact, turn_key
from memhtml.database import STATE
from memhtml.errors import MemhtmlError
from memhtml.kinds import USER
from memhtml.records import Chunk, Facts, Turn
from memhtml.traces.exclusions import Exclusions
from memhtml.traces.imported import ImportedFile, imported_chunk
from memhtml.traces.store import at_path
from memhtml.traces.writer import Writer

_SESSIONS = """SELECT session_id, slug, file_path, file_size, cwd, git_branch, started_at, ended_at,
                      first_prompt, ai_title FROM traces"""
_PROMPTS = """SELECT session_id, coalesce(turn_uuid, prompt_id), at, text_head FROM trace_prompts
              WHERE agent_id IS NULL AND text_head != '' ORDER BY ordinal"""
_Prompt = tuple[str, int | None, str]


def import_sessions(root: str, db: sqlite3.Connection, exclusions: Exclusions) -> None:
    try:
        sessions, prompt_rows = npm_index.read_tables(root, _SESSIONS, _PROMPTS)
    except MemhtmlError as error:
        log.warn(str(error))
        return
    prompts: dict[str, list[_Prompt]] = defaultdict(list)
    for session_id, uuid, at, text in prompt_rows:
        prompts[session_id].append((uuid, instants.from_iso_or_none(at), text))
    writer = Writer(db)
    for session in sessions:
        chunk = _as_chunk(session, prompts[session[0]])
        file = chunk.transcript
        condition, parameters = at_path(file.path)
        known = f"SELECT 1 FROM files WHERE session_id = ? OR {condition}"
        is_known = db.execute(known, [session[0], *parameters]).fetchone()
        if not (is_known or os.path.exists(file.path) or exclusions.covers(file, chunk.facts)):
            writer.store(chunk)
            writer.mark_gone(file.path)
    writer.commit()
    with STATE.write(root) as state:
        npm_index.mark_imported(state, "sessions")


def _as_chunk(session: Any, prompts: list[_Prompt]) -> Chunk:
    session_id, slug, path, size, cwd, branch, started, ended, first_prompt, title = session
    started_at, ended_at = map(instants.from_iso_or_none, (started, ended))
    # It kept 500 characters of the first prompt, and 200 of each prompt that had an id.
    if prompts and first_prompt.startswith(prompts[0][2][:100]):
        prompts = [(*prompts[0][:2], first_prompt), *prompts[1:]]
    elif first_prompt:
        prompts = [(f"{session_id}-opening", started_at, first_prompt), *prompts]
    turns: list[Turn] = [
        (turn_key(uuid), USER, at, bytearray(redact(text), "utf-8")) for uuid, at, text in prompts
    ]
    cwd, branch, title = (text and redact(text) for text in (cwd, branch, title))
    facts = Facts(session_id, False, False, cwd, branch, started_at, ended_at, title)
    file = ImportedFile(os.fsencode(path), "claude-code", slug)
    return imported_chunk(file, facts, turns, size, (ended_at or 0) * 1_000_000)
