"""`trace status`: what the index holds, and what it could not read."""

import os
import sqlite3
from collections.abc import Mapping, Sequence
from datetime import datetime
from types import MappingProxyType
from typing import NamedTuple

from memhtml.storage.database import with_companions
from memhtml.storage.store_folder import StoreFolder
from memhtml.traces.archive import TRACES
from memhtml.traces.forgotten.exclusions import rules_in_force
from memhtml.traces.freshness import Freshness
from memhtml.traces.fulltext import search_index
from memhtml.traces.indexing import coverage
from memhtml.traces.transcripts import locate

_LISTED = 50
"""Lists are cut to this length; the counts beside them are whole."""


class Unreadable(NamedTuple):
    """A file or folder that could not be read."""

    path: str
    reason: str


class TraceRoot(NamedTuple):
    """A folder in which transcripts are looked for."""

    path: str
    exists: bool


class DamagedFile(NamedTuple):
    """A transcript with lines that were skipped."""

    path: str
    damaged_lines: int
    oversized_lines: int


class Excluded(NamedTuple):
    """What was forgotten, and is kept out of index runs."""

    sessions: tuple[str, ...]
    projects: tuple[str, ...]
    turns: tuple[str, ...]
    """Each is a turn's id, a space and its session's id."""


class TraceStatus(NamedTuple):
    """What the archive holds, and what could not be read into it."""

    roots: tuple[TraceRoot, ...]
    index_path: str
    index_bytes: int
    last_run: datetime | None
    sessions: int
    sessions_by_host: Mapping[str, int]
    sessions_only_here: int
    """How many have lost their transcripts. `only_here` names the newest."""
    only_here: tuple[str, ...]
    failed_files: tuple[Unreadable, ...]
    damaged_lines: int
    oversized_lines: int
    damaged_files: tuple[DamagedFile, ...]
    unknown_types: Mapping[str, int]
    excluded: Excluded
    freshness: Freshness = Freshness()


def count_sessions(store: StoreFolder) -> int:
    """The number of archived sessions. It creates no database."""
    if not TRACES.exists(store):
        return 0
    with TRACES.read(store) as db:
        return int(db.execute("SELECT count(*) FROM archived_sessions").fetchone()[0])


def trace_status(store: StoreFolder, trace_roots: Sequence[str]) -> TraceStatus:
    """Sums up the archive, and the problems of the last index run."""
    path = TRACES.path(store)
    with TRACES.read(store) as db:
        rules = rules_in_force(store, db)
        last_run, problems = coverage.last_run_at(db), coverage.problems(db)
        by_host = dict(db.execute("SELECT host, count(*) FROM archived_sessions GROUP BY host"))
        present = {key for key, transcript in locate(db).items() if not transcript.is_missing}
        newest_first = db.execute("SELECT session_id FROM archived_sessions ORDER BY ended_at DESC")
        only_here = [session_id for (session_id,) in newest_first if session_id not in present]
        damaged = _damaged_files(db)
        unknown = dict(
            db.execute(
                """SELECT key, sum(value) FROM sources, json_each(progress, '$.unknown_types')
                   GROUP BY key"""
            )
        )
    files = [*with_companions(path), *with_companions(search_index.path(store))]
    return TraceStatus(
        roots=tuple(TraceRoot(path=root, exists=os.path.exists(root)) for root in trace_roots),
        index_path=path,
        index_bytes=sum(map(os.path.getsize, filter(os.path.exists, files))),
        last_run=last_run,
        sessions=sum(by_host.values()),
        sessions_by_host=MappingProxyType(by_host),
        sessions_only_here=len(only_here),
        only_here=tuple(only_here[:_LISTED]),
        failed_files=tuple(
            Unreadable(path=file, reason=reason) for file, reason in problems.items()
        ),
        damaged_lines=sum(file.damaged_lines for file in damaged),
        oversized_lines=sum(file.oversized_lines for file in damaged),
        damaged_files=tuple(damaged[:_LISTED]),
        unknown_types=MappingProxyType(unknown),
        excluded=Excluded(
            sessions=tuple(rule.value for rule in rules if rule.kind == "session"),
            projects=tuple(rule.value for rule in rules if rule.kind == "project"),
            turns=tuple(rule.value for rule in rules if rule.kind == "turn"),
        ),
    )


def _damaged_files(db: sqlite3.Connection) -> list[DamagedFile]:
    rows = db.execute(
        """SELECT path, coalesce(json_extract(progress, '$.damaged_lines'), 0) AS damaged,
                  coalesce(json_extract(progress, '$.oversized_lines'), 0) AS oversized
           FROM sources WHERE damaged OR oversized ORDER BY damaged DESC, path"""
    )
    return [
        DamagedFile(path=os.fsdecode(path), damaged_lines=damaged, oversized_lines=oversized)
        for path, damaged, oversized in rows
    ]
