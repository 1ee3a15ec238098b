"""Adds a backup's sleep runs to a store, with their marks and branches."""

import sqlite3
from collections import defaultdict
from collections.abc import Callable, Mapping
from itertools import chain, count
from typing import Any

from memhtml.backup.git_history import GitHistory, references_of
from memhtml.backup.history_merge import set_reference
from memhtml.backup.state_rows import StateRows
from memhtml.memories.changes import StoreRepository
from memhtml.shared import log
from memhtml.sleep.marks import TurnMark
from memhtml.sleep.pending import present_status
from memhtml.sleep.runs import RENAMED, Run, run_from_row
from memhtml.storage.database import insert_rows, named_rows

_Row = Mapping[str, Any]


def merge_runs(
    repo: StoreRepository,
    state: sqlite3.Connection,
    rows: StateRows,
    history: GitHistory | None,
    is_forgotten: Callable[[TurnMark], bool],
) -> tuple[str, ...]:
    """Returns the new runs that await review. Call it once the histories are joined.

    A run that either side merged is merged. Otherwise this store's decision stays.
    """
    marks = defaultdict(set)
    for mark in rows["sleep_marks"]:
        marks[mark["run"]].add(TurnMark(**{name: mark[name] for name in TurnMark._fields}))
    ours = {_identity(row): dict(row) for row in named_rows(state, "SELECT * FROM sleep_runs")}
    arrived = []
    for row in rows["sleep_runs"]:
        run, own = run_from_row(row), ours.get(_identity(row))
        if not own:
            if obstacle := _obstacle(run, history, any(map(is_forgotten, marks[row["id"]]))):
                log.warn(f"left out {run.run_id}, which awaits review: {obstacle}")
                continue
            own = _add(repo, state, row, history)
            if present_status(repo, run_from_row(own)) == "review":
                arrived.append(own["run_id"])
        elif run.status == "merged" != own["status"]:
            own |= {name: row[name] for name in ("status", "head_sha", "phase")}
            insert_rows(state, "sleep_runs", [own], verb="REPLACE")
        if own["status"] != "discarded":
            _add_marks(state, own["id"], marks[row["id"]])
    return tuple(arrived)


def _identity(row: _Row) -> object:
    """What a review does not change. Another machine may have given the id to a run of its own."""
    run = run_from_row(row)
    return run.started_at, run.phase._replace(left_out=0)


def _obstacle(run: Run, history: GitHistory | None, has_read_forgotten: bool) -> str | None:
    if run.status != "review":
        return None
    if not (history and present_status(history.git, run) != "discarded"):
        return "its branch is missing"
    return "it may quote what was forgotten" if has_read_forgotten else None


def _add(
    repo: StoreRepository, state: sqlite3.Connection, row: _Row, history: GitHistory | None
) -> dict[str, Any]:
    """The branch comes first, since a run without one would be reaped as discarded."""
    run, branches = run_from_row(row), references_of(repo)
    tip = history.references.get(run.reference) if history else None
    taken = {run_id for (run_id,) in state.execute("SELECT run_id FROM sleep_runs")}
    names = chain([run.first_id], (f"{run.first_id}{RENAMED}{n}" for n in count(1)))
    run = next(
        renamed
        for renamed in (run._replace(run_id=name) for name in names if name not in taken)
        if branches.get(renamed.reference) in (None, tip)
    )
    if history and tip and run.reference not in branches:
        history.copy_to(repo, tip)
        set_reference(repo, run.reference, tip)
    is_on_joined_branch = history and history.branch and history.branch == run.base_branch
    base_branch = (is_on_joined_branch and repo.branch()) or run.base_branch
    own = {**row, "id": None, "run_id": run.run_id, "base_branch": base_branch}
    insert_rows(state, "sleep_runs", [own])
    return own | {"id": state.execute("SELECT last_insert_rowid()").fetchone()[0]}


def _add_marks(state: sqlite3.Connection, run: int, marks: set[TurnMark]) -> None:
    query = f"SELECT {', '.join(TurnMark._fields)} FROM sleep_marks WHERE run = ?"
    missing = marks - set(state.execute(query, [run]))
    insert_rows(state, "sleep_marks", [{"run": run, **mark._asdict()} for mark in missing])
