"""Which sessions a command is about."""

import os
import sqlite3
from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from typing import Literal, NamedTuple

from memhtml import hosts
from memhtml.errors import InvalidInputError
from memhtml.shared.instants import from_datetime
from memhtml.shared.recorded_paths import spellings
from memhtml.storage.database import IN_LIST, as_list
from memhtml.traces.places import Place, Region, SqlCondition, archived_places

Within = Literal["head", "prompts", "work", "all"]
"""What is searched: the title and first prompt, all prompts too, only what was done, or all."""


class Scope(NamedTuple):
    """Narrows a search to some sessions. All that is given must hold."""

    since: datetime | None = None
    until: datetime | None = None
    """Both bound a session's start, inclusively."""
    cwd: str | os.PathLike[str] | None = None
    """The directory in which it started."""
    project: str | os.PathLike[str] | None = None
    """A name, or a directory in or below which it started. A repository includes its worktrees,
    and `.` is the one that the working directory is in."""
    host: str | None = None
    """Any of a host's names."""
    active: datetime | None = None
    """Its last activity is at or after this time."""
    branch: str | None = None
    """Any branch that it was on."""
    file: str | os.PathLike[str] | None = None
    """A file that it wrote or read: a path, or the end of one."""

    def as_sql(self, db: sqlite3.Connection) -> SqlCondition:
        """A condition on `archived_sessions`, and its values. Work it out once for each answer."""
        return _condition(db, self, _places_for(db, self))

    def why_empty(self, db: sqlite3.Connection) -> str | None:
        """For an answer with no session: what is amiss with the scope itself, if anything."""
        if not self.project:
            return None
        from memhtml.traces.projects import unknown_name_notice

        return unknown_name_notice(db, self.project, archived_places(db))


class Selection(NamedTuple):
    """Chooses sessions to forget, in one of three ways."""

    sessions: Sequence[str] = ()
    """Ids or unique prefixes."""
    project: str | os.PathLike[str] | None = None
    """Every session in or below a directory, future ones too."""
    before: datetime | None = None
    """Every session that ended before this time."""
    turns: Sequence[str] = ()
    """Only these turns of the one session that is named: ids, unique prefixes or numbers."""

    def require_one(self) -> None:
        """Refuses a selection that chooses in no way, or in several."""
        ways = sum(map(bool, (self.sessions, self.project, self.before)))
        if ways != 1:
            raise InvalidInputError(
                "forgetting takes `sessions`, `project` or `before`: one of the three",
                ["memhtml help trace forget"],
                code="ERR_INVALID_FLAG" if ways else "ERR_MISSING_ARGUMENT",
            )
        if self.turns and (len(self.sessions) != 1 or not all(self.turns)):
            raise InvalidInputError(
                "a turn is forgotten by its id, together with exactly one session",
                ["memhtml help trace forget"],
                code="ERR_INVALID_FLAG",
            )


class ScopeTest:
    """A scope's condition, also for sessions that are not in the index."""

    _SESSION = """
        SELECT given.*, number, json_insert(coalesce(branches, '[]'), '$[#]', branch) AS branches
        FROM (SELECT ? AS started_at, ? AS host, ? AS slug, ? AS cwd, ? AS ended_at,
                     ? AS branch, ? AS session_id) AS given
        LEFT JOIN archived_sessions USING (session_id)"""

    def __init__(self, db: sqlite3.Connection, scope: Scope) -> None:
        self._db, self._scope, self._places = db, scope, _places_for(db, scope)
        self._condition = _condition(db, scope, self._places)
        self._elsewhere: dict[Place, SqlCondition] = {}

    def admits(
        self,
        started_at: int | None,
        host: str,
        slug: str,
        cwd: str | None,
        *,
        session_id: str | None = None,
        ended_at: int | None = None,
        branch: str | None = None,
    ) -> bool:
        """Whether a session with these facts is in the scope.

        Its files and its other branches are known only if the archive has its `session_id`.
        """
        condition = self._condition_at(Place(host=host, slug=slug, cwd=cwd).plain())
        query = f"SELECT 1 FROM ({self._SESSION}) WHERE {condition.sql}"
        facts = [started_at, host, slug, cwd, ended_at, branch, session_id]
        return bool(self._db.execute(query, [*facts, *condition.parameters]).fetchone())

    def _condition_at(self, place: Place) -> SqlCondition:
        """A condition lists the places that it admits, so a new place needs one of its own."""
        if place in self._places or not (self._scope.cwd or self._scope.project):
            return self._condition
        if place not in self._elsewhere:
            places = self._places | {place}
            self._elsewhere[place] = _condition(self._db, self._scope, places)
        return self._elsewhere[place]


def _places_for(db: sqlite3.Connection, scope: Scope) -> set[Place]:
    return archived_places(db) if scope.cwd or scope.project or scope.file else set()


def _condition(db: sqlite3.Connection, scope: Scope, places: Collection[Place]) -> SqlCondition:
    _require_text(scope)
    regions = [Region(spellings(scope.cwd), or_below=False)] if scope.cwd else []
    if scope.project:
        from memhtml.traces.projects import project_region

        regions.append(project_region(db, scope.project, places))
    conditions = [*_on_columns(scope), *(region.as_sql(places) for region in regions)]
    if scope.file:
        from memhtml.traces.file_filter import sessions_touching

        numbers = sessions_touching(db, scope.file, places=places, regions=regions)
        conditions.append(_comparison(f"number {IN_LIST}", as_list(numbers)))
    return _all_of(conditions)


def _require_text(scope: Scope) -> None:
    for name, value in scope._asdict().items():
        if isinstance(value, str | os.PathLike) and "\0" in os.fspath(value):
            raise InvalidInputError(f"`{name}` holds a null character")


def _on_columns(scope: Scope) -> Iterator[SqlCondition]:
    bounds = {
        "started_at >= ?": scope.since,
        "started_at <= ?": scope.until,
        "ended_at >= ?": scope.active,
    }
    for sql, moment in bounds.items():
        if moment is not None:
            yield _comparison(sql, from_datetime(moment))
    if scope.host:
        yield _comparison("host = ?", hosts.named(scope.host).name)
    if scope.branch:
        on_branch = "EXISTS (SELECT 1 FROM json_each(branches) AS each WHERE each.value = ?)"
        yield _comparison(on_branch, scope.branch.removeprefix("refs/heads/"))


def _comparison(sql: str, value: object) -> SqlCondition:
    return SqlCondition(sql=sql, parameters=[value])


def _all_of(conditions: Sequence[SqlCondition]) -> SqlCondition:
    return SqlCondition(
        sql=" AND ".join(condition.sql for condition in conditions) or "1",
        parameters=[value for condition in conditions for value in condition.parameters],
    )
