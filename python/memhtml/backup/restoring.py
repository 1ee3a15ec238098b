"""`restore`: merges a backup into a store.

Each step adds only what is missing, so after a kill the same command finishes the job. Rules come
first, so that nothing forgotten is ever stored, and sleep's marks come before their sessions.
"""

import sqlite3
from collections.abc import Callable, Mapping
from itertools import islice
from typing import Literal, NamedTuple

from memhtml.backup.history_merge import HistoryMerge, add_references, usable_in
from memhtml.backup.memory_files import commit_in_batches, merge_memories
from memhtml.backup.rules import ForgottenTurn, JoinedRules
from memhtml.backup.run_merge import merge_runs
from memhtml.backup.session_merge import Gain, merge_session
from memhtml.backup.session_records import count_records, session_records
from memhtml.backup.state_rows import merge_state
from memhtml.backup.unpacking import Unpacked, unpack
from memhtml.memories.changes import holding
from memhtml.sleep.marks import TurnMark
from memhtml.sleep.runs import run_from_row
from memhtml.storage.database import set_meta, transaction
from memhtml.storage.forgotten import Rule, Rules, save_rules
from memhtml.storage.state import STATE
from memhtml.storage.store_folder import StoreFolder
from memhtml.traces.archive import TRACES
from memhtml.traces.forget import with_dependents
from memhtml.traces.sessions import Session
from memhtml.traces.writing import purge
from memhtml.traces.writing.settling import prepare, settle
from memhtml.traces.writing.store_paths import known_paths
from memhtml.traces.writing.writer import Writer

_SESSIONS_PER_COMMIT = 200


class Restoration(NamedTuple):
    """What a backup changed in a store. A preview changed nothing, and lists only what would go."""

    status: Literal["preview", "restored"]
    path: str
    forgotten_sessions: tuple[Session, ...]
    """Those of this store that the backup's rules remove."""
    forgotten_turns: tuple[ForgottenTurn, ...]
    sessions_added: int = 0
    sessions_updated: int = 0
    turns_added: int = 0
    links_added: int = 0
    rules_added: int = 0
    rules_lifted: int = 0
    """Those of this store that were undone later in the other."""
    memories_added: tuple[str, ...] = ()
    memories_updated: tuple[str, ...] = ()
    """The other store changed the version that this one had."""
    memories_retired: tuple[str, ...] = ()
    """Where they were, until the other store's archiving or correction moved them."""
    memories_differing: tuple[str, ...] = ()
    """The backup has another version of each. This store's was kept."""
    commits_added: int = 0
    """To the history of the branch that is checked out."""
    unreviewed_runs: tuple[str, ...] = ()
    """The sleep runs that were added and await review, by their ids here."""


def restore(
    store: StoreFolder, path: str, *, may_forget: bool, progress: Callable[[int, int], None] | None
) -> Restoration:
    """Without `may_forget`, a backup whose rules would remove anything is only previewed."""

    def in_half(half: int) -> Callable[[int, int], None]:
        """Each session is handled twice: checked, and then merged."""
        return lambda done, total: progress((half * total + done) // 2, total) if progress else None

    with unpack(path, in_half(0)) as backup, TRACES.lock(store), TRACES.open(store) as db:
        joined = JoinedRules(store, db, backup.history)
        removal = joined.removal()
        result = Restoration(
            status="preview",
            path=path,
            forgotten_sessions=removal.sessions,
            forgotten_turns=removal.turns,
        )
        if any(removal) and not may_forget:
            return result
        joined.adopt(backup.turn_names)
        rules = with_dependents(store, backup.archive, prepare(store, db))
        save_rules(store, rules)
        purge.enforce(store, backup.archive, rules)
        result = _merge_memories_and_state(store, backup, rules, result)
        gains = _merge_archive(store, db, backup, rules, in_half(1))
    return result._replace(
        status="restored",
        sessions_added=sum(gain.is_new for gain in gains),
        sessions_updated=sum(gain.is_updated for gain in gains),
        turns_added=sum(gain.turns for gain in gains),
        rules_added=sum(not rule.is_dependent for rule in joined.added),
        rules_lifted=sum(not rule.is_dependent for rule in joined.lifted),
    )


def _merge_memories_and_state(
    store: StoreFolder, backup: Unpacked, rules: Rules, result: Restoration
) -> Restoration:
    """Returns the result with what this added."""
    kept = {key for (key,) in backup.archive.execute("SELECT session_id FROM archived_sessions")}

    def is_forgotten(mark: TurnMark) -> bool:
        turn = Rule("turn", f"{mark.turn_uuid} {mark.session_id}")
        return mark.session_id not in kept or turn in rules

    with holding(store) as repo:
        history = usable_in(repo, backup.git_history)
        merge = HistoryMerge(repo, history) if history else None
        memories = merge_memories(repo, backup.memories, merge.outdated if merge else ())
        if history and merge:
            commit_in_batches(repo, merge.other_edits(backup.memories), "add files from a backup")
            merge.finish()
            of_runs = {run_from_row(row).reference for row in backup.state["sleep_runs"]}
            add_references(repo, history, but=of_runs)
        with STATE.write(store) as state:
            links = merge_state(state, backup.state, memories.stand_ins)
            runs = merge_runs(repo, state, backup.state, history, is_forgotten)
    return result._replace(
        links_added=links,
        memories_added=memories.added,
        memories_updated=memories.updated,
        memories_retired=memories.retired,
        memories_differing=memories.differing,
        commits_added=merge.commits if merge else 0,
        unreviewed_runs=runs,
    )


def _merge_archive(
    store: StoreFolder,
    db: sqlite3.Connection,
    backup: Unpacked,
    rules: Rules,
    progress: Callable[[int, int], None],
) -> list[Gain]:
    _add_store_paths(store, db, backup.store_paths)
    gains: list[Gain] = []
    total, records = count_records(backup.archive), session_records(backup.archive)
    for _ in range(0, total, _SESSIONS_PER_COMMIT):
        with transaction(db):
            batch = islice(records, _SESSIONS_PER_COMMIT)
            merged = {record.session_id: merge_session(db, record) for record in batch}
            changed = [key for key, gain in merged.items() if gain.has_changed]
            Writer(db).sum_up(changed)
            if rules and changed:
                purge.expect_new_rows(db)
        gains += merged.values()
        progress(len(gains), total)
    purge.enforce(store, db, rules)
    settle(store, db)
    return gains


def _add_store_paths(store: StoreFolder, db: sqlite3.Connection, theirs: Mapping[str, int]) -> None:
    """The restored sessions name memories by the other store's path."""
    ours = known_paths(db, store)
    later = {top: at for top, at in theirs.items() if top not in ours or (ours[top] or at) < at}
    if later:
        set_meta(db, "store_paths", ours | later)
