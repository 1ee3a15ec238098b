"""What blame asks of the archive: the calls by which sessions wrote files and made commits."""

import json
import sqlite3
from bisect import bisect_right
from collections.abc import Callable, Collection, Iterable
from functools import cache
from typing import NamedTuple

from memhtml._core import path_key
from memhtml.shared.instants import SECOND
from memhtml.storage.database import IN_LIST, as_list
from memhtml.traces.held_calls import calls_where, replayed
from memhtml.traces.tables import ACTIONS, FAILED, WRITE, in_session

RUN, COMMIT, PULL_REQUEST = map(ACTIONS.index, ("run", "commit", "pull request"))
SHORT_HASH = 7
_SAME_STEP = 5 * SECOND
"""Calls so close together may have been made at once, before any of them ran."""
_LONGEST_CALL = 30 * 60 * SECOND
"""With the wait for a person's approval. A session may also just have stood idle."""
_MADE = f"archived_calls AS calls INDEXED BY commits_and_pull_requests WHERE action >= {COMMIT}"


class Deed(NamedTuple):
    """A tool call that did not fail."""

    id: int
    session: int
    at: int
    action: int
    target: str
    detail: str
    turn: int
    """The id of the turn that it follows."""


_COLUMNS = "id, id >> 32, coalesce(at, 0), action, target, detail, id >> 32 << 32 | turn"


class Deeds:
    """Looks calls up. Those that a fork only replays are left out."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self.of_session = cache(self._of_session)
        self._times_of = cache(self._read_times)

    def commits(self, *, hashes: Iterable[str], subjects: Iterable[str]) -> list[Deed]:
        """The commits, in any repository, that have one of the subjects or start like a hash."""
        query = f"""SELECT id FROM {_MADE} AND action = {COMMIT}
                    AND (+target {IN_LIST} OR substr(detail, 1, {SHORT_HASH}) {IN_LIST})"""
        return self._owned(query, [as_list(subjects), as_list(h[:SHORT_HASH] for h in hashes)])

    def pull_requests(self, numbers: Collection[int]) -> list[Deed]:
        """The pull requests, of any repository, that have one of the numbers."""
        number = "substr(target, length(rtrim(target, '0123456789')) + 1)"
        query = f"SELECT id FROM {_MADE} AND action = {PULL_REQUEST} AND {number} {IN_LIST}"
        return self._owned(query, [as_list(map(str, numbers))]) if numbers else []

    def writes(
        self, windows: Iterable[tuple[str, int, int]], is_wanted: Callable[[str], object]
    ) -> list[Deed]:
        """The writes to each wanted file of the same name as a path, from one time to another."""
        query = f"""
            SELECT calls.id, target FROM json_each(?) CROSS JOIN archived_calls AS calls
            WHERE path_key != 0 AND path_key = json_extract(value, '$[0]')
              AND at BETWEEN json_extract(value, '$[1]') AND json_extract(value, '$[2]')
              AND action = {WRITE}"""
        keyed = {(path_key(path), start, end) for path, start, end in windows}
        rows = self._db.execute(query, [json.dumps(list(keyed))])
        ids = as_list(row for row, target in rows if is_wanted(target))
        return self._owned("SELECT value FROM json_each(?)", [ids])

    def _of_session(self, session: int) -> list[Deed]:
        """A session's writes, commits and pull requests, oldest first."""
        query = f"""SELECT {_COLUMNS} FROM archived_calls WHERE {in_session("id", ":n")}
                    AND +action IN ({WRITE}, {COMMIT}, {PULL_REQUEST}) AND outcome != {FAILED}
                    ORDER BY at, id"""
        return list(map(Deed._make, self._db.execute(query, {"n": session})))

    def is_running_at(self, deed: Deed, instant: int) -> bool:
        """Whether a commit with this time could have been made while the call ran."""
        return (
            deed.at - _SAME_STEP <= instant <= deed.at + _LONGEST_CALL
            and instant <= self.finished_by(deed)
        )

    def finished_by(self, deed: Deed) -> int:
        """A time by which the call had ended: the archive has only that at which it was made."""
        times = self._times_of(deed.session)
        place = bisect_right(times, deed.at + _SAME_STEP)
        next_at = times[place] if place < len(times) else 0
        return min(max(next_at, deed.at + _SAME_STEP), deed.at + _LONGEST_CALL)

    def _read_times(self, session: int) -> list[int]:
        """When a session made a call, said something or ended, in order."""
        query = f"""
            SELECT at FROM (
                SELECT at FROM archived_calls WHERE {in_session("id", ":n")}
                UNION ALL SELECT at FROM archived_turns WHERE {in_session("id", ":n")}
                UNION ALL SELECT ended_at FROM archived_sessions WHERE number = :n)
            WHERE at IS NOT NULL"""
        return sorted(at for (at,) in self._db.execute(query, {"n": session}))

    def commands(self, session: int, instant: int) -> list[Deed]:
        """A session's commands that were running at that time."""
        query = f"""SELECT id FROM archived_calls WHERE {in_session("id", "?1")} AND +action = {RUN}
                    AND at BETWEEN ?2 - {_LONGEST_CALL} AND ?2 + {SECOND}
                    AND instr(target, 'git')"""
        commands = self._owned(query, [session, instant])
        return [deed for deed in commands if self.is_running_at(deed, instant)]

    def last_call(self, session: int, instant: int, tools: Collection[str] = ()) -> Deed | None:
        """A session's latest call up to that time, of any tool or of one of these."""
        query = f"""SELECT max(id) FROM archived_calls WHERE {in_session("id", "?1")} AND at <= ?2
                    AND ({int(not tools)} OR tool {IN_LIST})"""
        return next(iter(self._owned(query, [session, instant, as_list(tools)])), None)

    def _owned(self, ids: str, parameters: list[object]) -> list[Deed]:
        """The calls whose ids a query gives, oldest first."""
        held = calls_where(self._db, f"calls.id IN ({ids})", parameters)
        owned = [call.id for call in set(held) - replayed(held)]
        query = f"""SELECT {_COLUMNS} FROM archived_calls
                    WHERE id {IN_LIST} AND outcome != {FAILED} ORDER BY at, id"""
        return list(map(Deed._make, self._db.execute(query, [as_list(owned)]))) if owned else []
