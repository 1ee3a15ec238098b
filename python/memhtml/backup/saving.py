"""`backup`: writes a snapshot of all that a store cannot rebuild.

The first record has all but the sessions, and each further record is one of those.
"""

import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import NamedTuple

from memhtml.backup import container
from memhtml.backup.git_history import Bundle, bundle_of
from memhtml.backup.memory_files import read_memories
from memhtml.backup.session_records import count_records, session_records
from memhtml.backup.state_rows import read_state
from memhtml.errors import NotFoundError
from memhtml.memories.changes import holding
from memhtml.memories.index import has_memory_folders
from memhtml.shared import instants, log
from memhtml.shared.files import is_within
from memhtml.shared.git import Git
from memhtml.sleep.pending import pending_runs, present_status
from memhtml.storage.database import get_meta
from memhtml.storage.forgotten import RuleHistory, load_history, turn_names_by_owner
from memhtml.storage.state import STATE
from memhtml.storage.store_folder import StoreFolder
from memhtml.traces.archive import TRACES
from memhtml.traces.forget import forgetting_held_off
from memhtml.traces.forgotten.exclusions import applied_rules
from memhtml.traces.freshness import Freshness
from memhtml.traces.writing import purge
from memhtml.traces.writing.store_paths import known_paths


class Backup(NamedTuple):
    """The file that was written, and what it holds."""

    path: str
    size: int
    """In bytes."""
    sessions: int
    turns: int
    memories: int
    commits: int
    """In the history of the branch that is checked out."""
    links: int
    rules: int
    """The sessions, projects and turns that are forgotten."""
    unreviewed_runs: tuple[str, ...]
    """The sleep runs in it that await review."""
    freshness: Freshness = Freshness()


def back_up(store: StoreFolder, path: str, progress: Callable[[int, int], None] | None) -> Backup:
    """Writes the file at an absolute path. Index runs may go on meanwhile."""
    container.require_replaceable(path)
    if not (TRACES.exists(store) or STATE.exists(store) or has_memory_folders(store)):
        # An empty backup would replace a good one.
        raise NotFoundError(f"there is nothing to back up in {store}", ["memhtml trace index"])
    if is_within(os.path.realpath(path), os.path.realpath(store)):
        log.warn(f"{path} is inside the store, where it may be committed, or lost with it")
    # Marks come before memories, so that none is saved without the memories that it led to.
    with STATE.read(store) as state:
        rows = read_state(state)
    memories, bundle = _checkout(store)
    runs = pending_runs(store) if bundle else []
    unreviewed = [run.run_id for run in runs if present_status(Git(store), run) == "review"]
    with _snapshot(store) as (db, history):
        total, now = count_records(db), instants.now()

        def records() -> Iterator[object]:
            yield {
                "session_records": total,
                "redaction_version": get_meta(db, "redaction_version"),
                "store_paths": {top: left or now for top, left in known_paths(db, store).items()},
                "forgotten": history.as_json(),
                "forgotten_turns": turn_names_by_owner(store, history.rules),
                "state": rows,
                "memories": {name: file.decode("latin-1") for name, file in memories.items()},
                "git": bundle and bundle._asdict(),
            }
            for done, record in enumerate(session_records(db), 1):
                yield record._asdict()
                if progress:
                    progress(done, total)

        container.write_records(path, records())
        return Backup(
            path=path,
            size=os.path.getsize(path),
            sessions=db.execute("SELECT count(*) FROM archived_sessions").fetchone()[0],
            turns=db.execute("SELECT count(*) FROM archived_turns").fetchone()[0],
            memories=len(memories),
            commits=bundle.commits if bundle else 0,
            links=len(rows["links"]),
            rules=sum(not rule.is_dependent for rule in history.rules),
            unreviewed_runs=tuple(unreviewed),
        )


def _checkout(store: StoreFolder) -> tuple[dict[str, bytes], Bundle | None]:
    """The memories and their history, at a moment when none is being moved."""
    if not has_memory_folders(store):
        return {}, None
    with holding(store) if os.access(store, os.W_OK) else nullcontext():
        return read_memories(store), bundle_of(Git(store))


@contextmanager
def _snapshot(store: StoreFolder) -> Iterator[tuple[sqlite3.Connection, RuleHistory]]:
    """A view of the archive that has nothing which its rules cover, and those rules, dated."""
    with TRACES.read(store) as db:
        history = load_history(store, applied_rules(db))
        is_dated = history.rules.keys() <= history.dates.keys()
        is_settled = not history.rules or (is_dated and purge.is_enforced(db, history.rules))
        if not is_settled and TRACES.exists(store):
            db.rollback()
            with forgetting_held_off(store):
                db.execute("BEGIN")
                history = load_history(store, applied_rules(db))
        yield db, history
