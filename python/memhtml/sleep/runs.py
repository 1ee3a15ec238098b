"""Keeps the record of sleep runs, and of the dialogue that each handed over."""

import json
import sqlite3
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any, Literal, NamedTuple

from memhtml.memories.origins import RecordedLink
from memhtml.shared import instants
from memhtml.sleep.marks import TurnMark
from memhtml.storage.database import named_rows
from memhtml.storage.state import STATE
from memhtml.storage.store_folder import StoreFolder

PHASE = "trace-consolidation"
"""The npm tool's sleep has many phases. A run here is this one alone."""
RENAMED = "-restored-"
"""Comes before a number in the id of a run from another store, if this one had that id."""

RunStatus = Literal["review", "merged", "discarded", "empty", "failed"]
"""An empty run distilled nothing, so it needs no review."""
PhaseStatus = Literal["ok", "failed"]


class PhaseCounts(NamedTuple):
    """What a run found and did, in numbers."""

    sessions: int = 0
    """All that are indexed. The linked ones have a recorded link to a memory."""
    linked: int = 0
    unlinked: int = 0
    backlog: int = 0
    """The sessions that await consolidation, those of the batch included."""
    batch: int = 0
    candidates: int = 0
    """What the agent proposed. Each is either written or skipped."""
    written: int = 0
    skipped: int = 0
    consolidated: int = 0
    """The sessions of the batch that the agent answered for."""
    unconsolidated: int = 0


class PhaseRecord(NamedTuple):
    """What is kept of a run's report.

    It has nothing that a session or the agent said, since forgetting could not reach it here.
    """

    phase: str
    status: PhaseStatus
    counts: PhaseCounts
    commit_sha: str | None
    llm_calls: int
    failure: str | None = None
    """Why the agent failed."""
    left_out: int = 0
    """The claims that the reviewer did not merge."""


class Run(NamedTuple):
    """A sleep run that started an agent."""

    run_id: str
    """Also its branch, if it has a head."""
    status: RunStatus
    started_at: datetime
    base_branch: str | None
    base_sha: str | None
    head_sha: str | None
    phase: PhaseRecord

    @property
    def reference(self) -> str:
        """The full name of its branch."""
        return f"refs/heads/{self.run_id}"

    @property
    def first_id(self) -> str:
        """Its id in the store that made it."""
        return self.run_id.partition(RENAMED)[0]


def all_runs(store: StoreFolder) -> list[Run]:
    """Every recorded run, newest first."""
    if not STATE.exists(store):
        return []
    with STATE.read(store) as state:
        query = f"SELECT {', '.join(Run._fields)} FROM sleep_runs ORDER BY started_at DESC, id DESC"
        return list(map(run_from_row, named_rows(state, query)))


def latest_run(store: StoreFolder) -> Run | None:
    """The newest recorded run."""
    return next(iter(all_runs(store)), None)


def find_run(store: StoreFolder, name: str) -> Run | None:
    """The run with this id, whose `sleep/` may be left out."""
    return next((run for run in all_runs(store) if run.run_id in (name, f"sleep/{name}")), None)


def record_run(store: StoreFolder, run: Run, marks: Iterable[TurnMark] = ()) -> None:
    """Records a new run together with the dialogue that it consolidated."""
    with STATE.tables(store) as state:
        number = state.table("sleep_runs").insert(_as_row(run)).last_rowid
        state.table("sleep_marks").insert_all({"run": number, **mark._asdict()} for mark in marks)


def record_merge(store: StoreFolder, run: Run, links: Iterable[RecordedLink]) -> None:
    """Records that a run was merged, and links its memories to the sessions that they cite."""
    with STATE.tables(store) as state:
        state.table("links").insert_all((link._asdict() for link in links), ignore=True)
        runs = state.table("sleep_runs")
        for number, _ in list(runs.pks_and_rows_where("run_id = ?", [run.run_id])):
            runs.update(number, _as_row(run._replace(status="merged")))


def record_discard(store: StoreFolder, run: Run) -> None:
    """Records that a run was discarded, and drops its marks so that its dialogue is unread."""
    with STATE.tables(store) as state:
        runs = state.table("sleep_runs")
        for number, _ in list(runs.pks_and_rows_where("run_id = ?", [run.run_id])):
            runs.update(number, {"status": "discarded", "head_sha": None})
            state.table("sleep_marks").delete_where("run = ?", [number])


def _as_row(run: Run) -> dict[str, object]:
    phase = {
        "phase": run.phase.phase,
        "status": run.phase.status,
        "counts": run.phase.counts._asdict(),
        "commitSha": run.phase.commit_sha,
        "llmCalls": run.phase.llm_calls,
        "failure": run.phase.failure,
        "leftOut": run.phase.left_out,
    }
    started_at = instants.iso_seconds(instants.from_datetime(run.started_at))
    return run._asdict() | {"started_at": started_at, "phase": json.dumps(phase)}


def run_from_row(row: sqlite3.Row | Mapping[str, Any]) -> Run:
    """The run that a row of `sleep_runs` records."""
    phase = json.loads(row["phase"])
    return Run(
        run_id=row["run_id"],
        status=row["status"],
        started_at=instants.to_datetime(instants.from_iso(row["started_at"])),
        base_branch=row["base_branch"],
        base_sha=row["base_sha"],
        head_sha=row["head_sha"],
        phase=PhaseRecord(
            phase=phase["phase"],
            status=phase["status"],
            counts=PhaseCounts(**phase["counts"]),
            commit_sha=phase["commitSha"],
            llm_calls=phase["llmCalls"],
            failure=phase.get("failure"),
            left_out=phase.get("leftOut", 0),
        ),
    )
