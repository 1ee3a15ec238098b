"""Makes `traces.db` agree with what was forgotten, down to the bytes of its files."""

import sqlite3
from collections.abc import Sequence

from memhtml.database import IN_LIST, as_list, get_meta, set_meta, transaction
from memhtml.errors import MemhtmlError
from memhtml.traces import documents
from memhtml.traces.exclusions import Exclusions, Rule, excluded_sessions
from memhtml.traces.scope import Scope
from memhtml.traces.tidy import tidy
from memhtml.traces.writer import Writer


def enforce(db: sqlite3.Connection, rules: list[Rule], *, has_new_rows: bool = False) -> None:
    """Removes whatever the rules cover, and finishes a removal that was killed."""
    applied = [Rule(*rule) for rule in get_meta(db, "applied_rules") or []]
    if set(applied) - set(rules):
        # A rule was lifted. The next index run reads these files and judges them anew.
        db.execute("DELETE FROM files WHERE status = 'excluded'")
    if rules and (has_new_rows or applied != rules):
        _remove(db, _covered_files(db, rules), _covered_summaries(db, rules))
    if applied != rules:
        set_meta(db, "applied_rules", rules)
    if get_meta(db, "needs_scrub"):
        _scrub(db)


def sessions_in_project(db: sqlite3.Connection, project: str) -> set[str]:
    """By any main file, or by its subagents' files where a session has nothing else."""
    condition, parameters = Scope(project=project).as_sql()
    query = f"""SELECT session_id FROM files WHERE session_id IS NOT NULL AND {condition}
                AND (NOT is_subagent OR id IN (SELECT file_id FROM sessions))"""
    return {session_id for (session_id,) in db.execute(query, parameters)}


def _covered_files(db: sqlite3.Connection, rules: list[Rule]) -> set[int]:
    sessions, files = excluded_sessions(db), set()
    for kind, value in rules:
        if kind == "session":
            sessions.add(value)
        else:
            sessions |= sessions_in_project(db, value)
            files |= _stored_files(db, *Scope(project=value).as_sql())
    return files | _stored_files(db, f"session_id {IN_LIST}", [as_list(sessions)])


def _stored_files(db: sqlite3.Connection, condition: str, parameters: Sequence[object]) -> set[int]:
    query = "SELECT id FROM files WHERE status != 'excluded' AND session_id IS NOT NULL AND "
    return {file_id for (file_id,) in db.execute(query + condition, parameters)}


def _covered_summaries(db: sqlite3.Connection, rules: list[Rule]) -> list[int]:
    exclusions = Exclusions(db, rules)
    query = "SELECT summaries.rowid, slug, cwd, leaf_uuid FROM summaries JOIN files ON id = file_id"
    return [rowid for rowid, *summary in db.execute(query) if exclusions.covers_summary(*summary)]


def _remove(db: sqlite3.Connection, file_ids: set[int], summary_rowids: list[int]) -> None:
    if not file_ids and not summary_rowids:
        return
    with transaction(db):
        set_meta(db, "needs_scrub", True)
        set_meta(db, "summaries_changed", True)
        db.execute(f"DELETE FROM summaries WHERE rowid {IN_LIST}", [as_list(summary_rowids)])
        writer = Writer(db)
        for file_id in file_ids:
            writer.drop(file_id)
        writer.commit()


def _scrub(db: sqlite3.Connection) -> None:
    """Deleted text stays in FTS segments, free pages and the WAL until all are rewritten."""
    tidy(db)
    with transaction(db):
        documents.reindex(db)
    db.execute("VACUUM")
    is_blocked, _, _ = db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    if is_blocked:
        message = "the sessions are forgotten, but a reader of traces.db keeps their bytes on disk"
        raise MemhtmlError("ERR_STORAGE", message, ["close it, then run: memhtml trace index"])
    set_meta(db, "needs_scrub", False)
