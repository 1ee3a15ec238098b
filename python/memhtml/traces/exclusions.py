"""What was forgotten. The rules live in `state.db`, so no rebuild of the index loses them."""

import sqlite3
from typing import Literal, NamedTuple

from memhtml.cursor_folders import folder_name
from memhtml.database import STATE
from memhtml.records import Facts, TranscriptFile
from memhtml.traces.scope import Scope, ScopeTest


class Rule(NamedTuple):
    kind: Literal["session", "project", "summary"]
    value: str
    """For a summary: its leaf's uuid, a space, and the session or project it was forgotten with."""


def load_rules(root: str) -> list[Rule]:
    if not STATE.exists(root):
        return []
    with STATE.read(root) as state:
        rows = state.execute("SELECT kind, value FROM forgotten ORDER BY kind, value")
        return list(map(Rule._make, rows))


def excluded_sessions(db: sqlite3.Connection) -> set[str]:
    """The sessions whose main files an index run has kept out."""
    query = "SELECT session_id FROM files WHERE status = 'excluded' AND NOT is_subagent"
    return {session_id for (session_id,) in db.execute(query)}


class Exclusions:
    def __init__(self, db: sqlite3.Connection, rules: list[Rule]) -> None:
        self._sessions = {value for kind, value in rules if kind == "session"}
        self._sessions |= excluded_sessions(db) if rules else set()
        projects = [value for kind, value in rules if kind == "project"]
        self._projects = [ScopeTest(db, Scope(project=project)) for project in projects]
        self._folders = tuple(f"{folder_name(project)}-" for project in projects)
        self._leaves = {value.partition(" ")[0] for kind, value in rules if kind == "summary"}

    def covers(self, file: TranscriptFile, facts: Facts) -> bool:
        """A main file in a forgotten project takes its subagents along, wherever they ran."""
        if facts.session_id is None:
            return False
        if facts.session_id in self._sessions:
            return True
        is_covered = any(
            project.admits(None, file.host, file.slug, facts.cwd) for project in self._projects
        )
        if is_covered and not facts.is_subagent:
            self._sessions.add(facts.session_id)
        return is_covered

    def covers_summary(self, slug: str, cwd: str | None, leaf_uuid: str) -> bool:
        """A session's summary sits in another file, which may have no cwd to judge it by."""
        is_in_project = cwd is None and f"{folder_name(slug)}-".startswith(self._folders)
        return is_in_project or leaf_uuid in self._leaves
