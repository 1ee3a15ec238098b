"""The index run of a refresh: it reads the newest changes first, and stops at a deadline.

What cannot be done in parts is left to `trace index`, and the answer says so.
"""

import os
import sqlite3
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial

from memhtml._core import Batch, Problem, Tally, Walk
from memhtml.errors import StorageError
from memhtml.npm import index as npm_index
from memhtml.storage.forgotten import Rules
from memhtml.storage.store_folder import StoreFolder
from memhtml.traces import freshness
from memhtml.traces.archive import TRACES
from memhtml.traces.forgotten.exclusions import Exclusions
from memhtml.traces.freshness import Freshness
from memhtml.traces.fulltext import search_index
from memhtml.traces.indexing import coverage, privacy_notice
from memhtml.traces.indexing.deadline import Deadline, OutOfTimeError
from memhtml.traces.indexing.planning import Plan, compare
from memhtml.traces.indexing.portions import Portion, in_portions
from memhtml.traces.indexing.recording import record
from memhtml.traces.writing import purge, settling, summaries
from memhtml.traces.writing.writer import ErasureNeededError, Writer

_BUSY_SECONDS = 0.1
_GRACE_SECONDS = 0.4
"""A statement that is still running this long after the deadline is interrupted."""
_STEPS_BETWEEN_CHECKS = 20_000
REWRITABLE_BYTES = 20 << 20
"""Erasing rewrites the archive and rebuilds its index, which for more than this takes too long."""
_LARGEST_BATCH_BYTES = 16 << 20
"""Of dialogue. A file that is read again comes as one batch, and is indexed in one go."""

_OLD_TEXT = "text that was changed or forgotten is still in the store; run `memhtml trace index`"


class _OversizedBatchError(Exception):
    """Storing a batch would take too long."""


def run_until(deadline: Deadline, store: StoreFolder, walk: Walk, state: list[object]) -> Freshness:
    """Takes in what the `walk` found. `state` is the archive's when the walk began."""
    # Connections of its own, which wait for no other writer.
    store = StoreFolder(store.path, busy_seconds=_BUSY_SECONDS)
    with TRACES.lock(store, wait=False) as lock:
        if not lock or not search_index.catch_up(store, rebuild=False, wait=False):
            return freshness.BUSY
        with TRACES.open(store) as db:
            roots = coverage.followed(db).roots
            if coverage.state_of(store, db) != state:
                # The run that came between has seen later transcripts, and maybe other roots.
                walk = Walk(roots)
                deadline.wait_for(walk.digest)
            return _ShortRun(store, db, walk, deadline).take_in(roots)


class _ShortRun:
    """Holds what one such run has met. The caller holds the archive's lock."""

    def __init__(
        self, store: StoreFolder, db: sqlite3.Connection, walk: Walk, deadline: Deadline
    ) -> None:
        self._store = store
        self._db = db
        self._walk = walk
        self._deadline = deadline
        self._may_erase = os.path.getsize(TRACES.path(store)) <= REWRITABLE_BYTES
        self._problems: list[Problem] = []
        self._has_read = False
        self._has_skipped_lines = False
        self._has_left_files = False
        self._has_left_old_text = False

    def take_in(self, roots: list[str]) -> Freshness:
        store, db = self._store, self._db
        rules = settling.prepare(store, db)
        exclusions = Exclusions(store, db, rules, self._walk)
        changes = compare(db, self._walk, self._deadline)
        # A root that is not there says nothing of its transcripts: a disk may be unplugged.
        changes = changes._replace(within=list(filter(os.path.exists, roots)))
        self._problems += self._walk.problems()
        try:
            self._read_all(deque(in_portions(changes)), exclusions, rules)
        finally:
            # Forgetting is obeyed however long it takes.
            purge.enforce(store, db, rules)
        self._settle()
        self._has_left_files |= npm_index.awaits_import(store, "sessions")
        unreadable = self._note_problems(exclusions)
        if not (self._has_left_files or self._has_left_old_text):
            coverage.note_all_read(store, db, self._walk)
        return self._outcome(unreadable)

    def _read_all(self, pending: deque[Portion], exclusions: Exclusions, rules: Rules) -> None:
        while pending and self._deadline.seconds_left > 0:
            portion = pending.popleft()
            if rules and portion.sessions:
                purge.expect_new_rows(self._db)
            try:
                with self._interrupting():
                    self._read(portion, exclusions)
            except (ErasureNeededError, _OversizedBatchError) as obstacle:
                # One session that must wait for `trace index` does not hold up the others.
                if halves := portion.halves():
                    pending.extendleft(reversed(halves))
                elif isinstance(obstacle, ErasureNeededError):
                    self._has_left_old_text = True
                else:
                    self._has_left_files = True
        self._has_left_files |= bool(pending)

    def _read(self, portion: Portion, exclusions: Exclusions) -> None:
        plan = Plan(self._db, self._walk, exclusions, portion.changes())
        self._problems += [*plan.failures, *plan.unreadable_titles]
        writer = Writer(self._db, exclusions, may_erase=self._may_erase)
        record(self._store, writer, self._batches(plan, writer), self._count)
        if not self._has_left_files:
            plan.mark_done()

    def _batches(self, plan: Plan, writer: Writer) -> Iterator[Batch]:
        """Those that come before the deadline."""
        try:
            for scan in plan.scans(writer):
                while batch := self._deadline.wait_for(partial(next, scan, None)):
                    if sum(words.size for words in batch.words) > _LARGEST_BATCH_BYTES:
                        raise _OversizedBatchError
                    yield batch
        except OutOfTimeError:
            self._has_left_files = True

    @contextmanager
    def _interrupting(self) -> Iterator[None]:
        """Stops a statement that runs far past the deadline, and undoes what is not committed."""
        self._db.set_progress_handler(
            lambda: self._deadline.seconds_left < -_GRACE_SECONDS, _STEPS_BETWEEN_CHECKS
        )
        try:
            yield
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_INTERRUPT:
                raise
            self._has_left_files = True
        finally:
            self._db.set_progress_handler(None, 0)
            self._db.rollback()

    def _count(self, tally: Tally) -> None:
        self._problems += tally.failures
        self._has_read |= bool(tally.bytes_read)
        self._has_skipped_lines |= bool(tally.damaged_lines or tally.oversized_lines)

    def _settle(self) -> None:
        if self._may_erase and settling.must_rewrite(self._db):
            # It fails while another program reads the archive, and is then still owed.
            with suppress(StorageError):
                settling.settle(self._store, self._db)
        summaries.settle(self._db)
        search_index.catch_up(self._store, rebuild=False)
        self._has_left_old_text |= settling.must_rewrite(self._db)

    def _note_problems(self, exclusions: Exclusions) -> list[str]:
        """Returns the paths that were not known to be unreadable."""
        known = coverage.problems(self._db)
        met = {p.path: p.reason for p in self._problems if not exclusions.covers_path(p.path)}
        coverage.note_problems(self._db, known | met if self._has_left_files else met)
        return sorted(met.keys() - known.keys())

    def _outcome(self, unreadable: list[str]) -> Freshness:
        outcome = Freshness(stale=coverage.has_unreported_problems(self._db))
        if self._has_left_files:
            outcome = freshness.UNFINISHED
        if self._has_left_old_text:
            outcome = outcome._replace(stale=True).adding(_OLD_TEXT)
        if unreadable or self._has_skipped_lines:
            what = f"{len(unreadable):,} file(s)" if unreadable else "some lines"
            outcome = outcome.adding(f"{what} could not be read; `memhtml trace status` says which")
        if self._has_read and privacy_notice.is_outdated(self._db):
            outcome = outcome.adding(" ".join(privacy_notice.text(self._store).split()))
        return outcome
