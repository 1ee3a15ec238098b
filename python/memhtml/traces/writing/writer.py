"""Writes the core's rows into the archive. Rows and their watermarks commit together."""

import sqlite3
from collections.abc import Collection, Iterable, Sequence

from memhtml._core import Batch, EntryRows, Scan, SessionJob, Transcript, Words
from memhtml.shared.core_rows import named_values
from memhtml.storage.database import IN_LIST, as_list
from memhtml.traces import erasure, revisions
from memhtml.traces.forgotten.exclusions import Exclusions
from memhtml.traces.forgotten.turns import TurnFilter
from memhtml.traces.tables import UNKNOWN, BulkTable, last_session_number, own_number, session_of
from memhtml.traces.writing import summaries

SESSIONS_PER_SCAN = 500
"""Of those that the archive holds, whose rows a scan keeps account of in memory."""

# What an id of format 1 became, so that marks and links that name it still find their turn.
_REVISED_TURN = {"former_key": "iif(key = excluded.key, former_key, coalesce(former_key, key))"}
# A call keeps its outcome when the record of that has left the transcript.
_REVISED_CALL = {
    name: f"iif(excluded.outcome = {UNKNOWN}, {name}, excluded.{name})"
    for name in ("outcome", "detail")
}
_COMPLETE = """UPDATE archived_calls SET outcome = :outcome, detail = CAST(:detail AS TEXT)
               WHERE id = :id"""
_MOVE = """UPDATE {} SET source = :source, position = :position, has_left = :has_left,
                         is_withdrawn = :is_withdrawn WHERE id = :id"""


class ErasureNeededError(Exception):
    """A batch replaces archived text, and its writer may not. Roll the transaction back."""


class Writer:
    """Collects batches in one transaction. Each transaction has a revision of its own."""

    def __init__(
        self,
        db: sqlite3.Connection,
        exclusions: Exclusions | None = None,
        *,
        may_erase: bool = True,
    ) -> None:
        """The turns and summaries that `exclusions` cover are not stored."""
        self._db = db
        self._may_erase = may_erase
        self._exclusions = exclusions
        self._filter = TurnFilter(exclusions.turns if exclusions else {})
        self._revision: int | None = None
        self._sessions = BulkTable(db, "archived_sessions", "sessions")
        self._sources = BulkTable(db, "sources", "sources")
        self._turns = BulkTable(db, "archived_turns", "turns")
        self._calls = BulkTable(db, "archived_calls", "calls")

    def job_for(
        self,
        session_id: str,
        number: int,
        files: Sequence[Transcript] = (),
        given_title: str | None = None,
        gone: Collection[int] = (),
    ) -> SessionJob:
        """The job of a session that the archive holds. `gone` are ids of its sources."""
        query = "SELECT given_title FROM archived_sessions WHERE number = ?"
        (kept_title,) = self._db.execute(query, [number]).fetchone() or [None]
        job = SessionJob(session_id, files, given_title or kept_title)
        job.add_archived(
            number=number,
            sources=self._sources.of_session(number),
            turns=self._turns.of_session(number),
            calls=self._calls.of_session(number),
            gone=[own_number(source) for source in gone],
        )
        return job

    def scan(self, jobs: Iterable[SessionJob], *, full: bool = False) -> Scan:
        """Starts the core's workers on these sessions."""
        return Scan(jobs, last_number=last_session_number(self._db), full=full)

    def write(self, batch: Batch) -> list[Words]:
        """Stores a batch, and returns the words of its turns, as far as all of those are stored."""
        db, revision = self._db, self._begin()
        self._filter.note_sessions(batch)
        self._sessions.insert(batch.sessions, verb="REPLACE", revision=revision)
        self._sources.insert(self._filter.kept("sources", batch.sources), verb="REPLACE")
        self._delete("sources", batch.spent_sources)
        self._write_entries(self._turns, batch.turns, _REVISED_TURN)
        self._write_entries(self._calls, batch.calls, _REVISED_CALL)
        stated = [
            summary
            for summary in named_values("summaries", batch.summaries)
            if not (self._exclusions and self._exclusions.covers_summary_of(summary["turn_key"]))
        ]
        has_reworded = summaries.store(db, stated)
        if batch.erases_text or has_reworded:
            if not self._may_erase:
                raise ErasureNeededError
            erasure.order(db)
        return [words for words in batch.words if not self._filter.affects(words.first_turn)]

    def sum_up(self, session_ids: Collection[str]) -> None:
        """Makes the sessions' own rows anew from their sources and turns, reading no file."""
        numbers = list(session_numbers(self._db, session_ids).items())
        for start in range(0, len(numbers), SESSIONS_PER_SCAN):
            jobs = [
                self.job_for(*session) for session in numbers[start : start + SESSIONS_PER_SCAN]
            ]
            for batch in self.scan(jobs):
                self.write(batch)
        self.finish()

    def finish(self) -> None:
        """Completes the revision, for a caller whose own transaction it is in."""
        if self._revision is not None:
            summaries.give_titles(self._db, self._revision)
            self._revision = None

    def commit(self) -> None:
        """Completes the revision and its transaction."""
        self.sum_up(self._filter.miscounted)
        self._filter.miscounted.clear()
        self._db.commit()

    def _begin(self) -> int:
        if not self._db.in_transaction:
            self._db.execute("BEGIN IMMEDIATE")
        if self._revision is None:
            self._revision = revisions.advance(self._db)
        return self._revision

    def _write_entries(self, table: BulkTable, rows: EntryRows, revised: dict[str, str]) -> None:
        table.insert(self._filter.kept(table.kind, rows.added))
        table.upsert(self._filter.kept(table.kind, rows.revised), revised)
        if rows.completed:
            self._db.executemany(_COMPLETE, named_values("calls", rows.completed))
        if rows.moved:
            self._db.executemany(_MOVE.format(table.table), named_values("placements", rows.moved))
        self._delete(table.table, rows.removed)

    def _delete(self, table: str, ids: list[int]) -> None:
        if ids:
            self._db.execute(f"DELETE FROM {table} WHERE id {IN_LIST}", [as_list(ids)])


def session_numbers(db: sqlite3.Connection, session_ids: Collection[str]) -> dict[str, int]:
    """The numbers of those of the sessions that have a source in the archive."""
    query = f"SELECT session_id, min(id) FROM sources WHERE session_id {IN_LIST} GROUP BY 1"
    return {key: session_of(first) for key, first in db.execute(query, [as_list(session_ids)])}
