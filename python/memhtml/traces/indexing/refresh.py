"""Takes in what changed in the transcripts before the archive is read.

Mostly nothing did. Finding that out takes a walk and a few reads: none of the modules that
write, and no lock or write but one in an hour, which notes the time.
"""

import os
from contextlib import suppress
from datetime import timedelta

from memhtml.errors import StorageError, as_named
from memhtml.storage.store_folder import StoreFolder
from memhtml.traces import freshness
from memhtml.traces.archive import TRACES
from memhtml.traces.freshness import Freshness
from memhtml.traces.indexing import coverage
from memhtml.traces.indexing.deadline import Deadline, OutOfTimeError
from memhtml.traces.indexing.head_start import walk_of

READING_SECONDS = 0.7
"""Leaves the rest of a second for committing and indexing what was read."""
_UNNOTED_PAUSE = timedelta(hours=1)
"""Far below the shortest time for which a host keeps transcripts."""


class Refresh:
    """One look at the transcripts. Its walk runs in the background until `finish`."""

    def __init__(self, store: StoreFolder, *, is_wanted: bool = True) -> None:
        self._store = store
        self._outcome: Freshness | None = None
        if not TRACES.exists(store):
            self._outcome = freshness.NO_INDEX
        elif not is_wanted:
            self._outcome = Freshness()
        else:
            try:
                self._start()
            except Exception as error:
                self._outcome = _failed(error)

    def finish(self) -> Freshness:
        """Takes in what it can in about a second. It never waits for a run, and never fails."""
        if self._outcome:
            return self._outcome
        try:
            outcome = self._take_in()
        except OutOfTimeError:
            return freshness.UNFINISHED
        except Exception as error:
            return _failed(error)
        gone = [root for root in self._followed.existing if not os.path.exists(root)]
        if gone:
            return freshness.without_roots(outcome, gone)
        if not outcome.stale and self._pause > _UNNOTED_PAUSE:
            self._note_time()
        return outcome

    def _start(self) -> None:
        with TRACES.read(self._store) as db:
            self._followed = coverage.followed(db)
            self._walk = walk_of(self._followed.roots)
            self._digest_then, self._state_then = coverage.all_read(db)
            self._state = coverage.state_of(self._store, db)
            self._lacks_files = coverage.has_unreported_problems(db)
            self._pause = coverage.pauses(db).latest
            if not self._followed.roots:
                has_sessions = db.execute("SELECT 1 FROM archived_sessions").fetchone()
                self._outcome = freshness.NO_ROOTS if has_sessions else freshness.NO_INDEX

    def _take_in(self) -> Freshness:
        deadline = Deadline(READING_SECONDS)
        is_same_walk = self._digest_then == deadline.wait_for(self._walk.digest)
        if is_same_walk and self._state == self._state_then:
            return Freshness(stale=self._lacks_files)
        if not os.access(self._store.databases, os.W_OK):
            return Freshness(stale=self._lacks_files) if is_same_walk else freshness.READ_ONLY
        from memhtml.traces.indexing.short_run import run_until

        return run_until(deadline, self._store, self._walk, self._state)

    def _note_time(self) -> None:
        """If the store cannot be written at once, a later refresh does it."""
        store = StoreFolder(self._store.path, busy_seconds=0)
        with suppress(OSError, StorageError), TRACES.lock(store, wait=False) as lock:
            if lock:
                with TRACES.open(store) as db:
                    coverage.note_refresh(db)


def _failed(error: Exception) -> Freshness:
    return freshness.lacking(f"they could not be taken in: {as_named(error)}")
