"""`trace index`: brings the index up to date with the transcripts."""

import os
import sqlite3
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

from memhtml import instants, log, npm_index
from memhtml._core import Scan, Transcript, Walk
from memhtml.database import get_meta, set_meta
from memhtml.files import is_within
from memhtml.records import Chunk, Problem, Resume
from memhtml.traces import purge
from memhtml.traces.exclusions import Exclusions, load_rules
from memhtml.traces.store import TRACES
from memhtml.traces.tidy import tidy
from memhtml.traces.writer import Writer, load_resume

_BATCH_SECONDS = 1.0
"""What a kill loses at most."""
_CACHE_KIB = 4 << 10

Progress = Callable[[int, int], None]
"""Told how many of the files to read are done, and how many there are."""


@dataclass
class IndexReport:
    trace_root: str
    files_seen: int = 0
    skipped: int = 0
    tailed: int = 0
    rescanned: int = 0
    files_failed: int = 0
    bytes_read: int = 0
    sessions_written: int = 0
    prompts_written: int = 0
    tails_merged: int = 0
    damaged_lines: int = 0
    oversized_lines: int = 0
    unknown_types: dict[str, int] = field(default_factory=dict)
    failures: list[Problem] = field(default_factory=list)
    unreadable_folders: list[Problem] = field(default_factory=list)


def index_traces(
    root: str, trace_roots: Sequence[str], *, full: bool = False, progress: Progress | None = None
) -> IndexReport:
    """Reads what changed under `trace_roots`, or with `full` everything. Waits for another run."""
    with TRACES.lock(root):
        # The walk runs while the database is opened and its watermarks are loaded.
        walk = Walk(trace_roots)
        with TRACES.open(root) as db:
            if not get_meta(db, "last_run"):
                log.note(_first_run_notice(root))
            db.execute(f"PRAGMA cache_size = -{_CACHE_KIB}")
            rules = load_rules(root)
            purge.enforce(db, rules)
            run = _Run(db, Exclusions(db, rules), IndexReport(trace_roots[0]))
            changed = run.plan(walk, trace_roots, full=full)
            run.read(changed, full=full, progress=progress)
            if npm_index.awaits_import(root, "sessions"):
                from memhtml.traces.npm_sessions import import_sessions

                import_sessions(root, db, run.exclusions)
            purge.enforce(db, rules, has_new_rows=bool(changed))
            run.finish(trace_roots)
    return run.report


def _first_run_notice(root: str) -> str:
    return (
        "memhtml keeps each session's dialogue (what people typed and what the assistant\n"
        "replied, with recognisable secrets redacted), also after its transcript is deleted, in\n"
        f"  {TRACES.path(root)}\n"
        "`memhtml trace forget` removes sessions from it."
    )


class _Run:
    def __init__(self, db: sqlite3.Connection, exclusions: Exclusions, report: IndexReport) -> None:
        self.db = db
        self.exclusions = exclusions
        self.report = report
        self._was_empty = not db.execute("SELECT 1 FROM files").fetchone()
        self.writer = Writer(db)
        self._held_a_session: set[bytes] = set()
        self._had_a_session: set[bytes] = set()

    def plan(self, walk: Walk, trace_roots: Sequence[str], *, full: bool) -> list[Transcript]:
        stored = "SELECT path, size, mtime_ns, reader_version FROM files WHERE status != 'gone'"
        changed, unseen = walk.compare(self.db.execute(stored), full=full)
        counts = walk.files_per_root()
        self.report.files_seen = sum(counts)
        self.report.skipped = sum(counts) - len(changed)
        self.report.unreadable_folders = walk.problems()
        for folder in self.report.unreadable_folders:
            log.warn(f"cannot read {folder.path}: {folder.reason}")
        for trace_root, count in zip(trace_roots, counts, strict=True):
            if not count:
                state = "holds no transcripts" if os.path.isdir(trace_root) else "does not exist"
                log.warn(f"{trace_root} {state}; looked in its projects/ and sessions/ folders")
        scanned = [trace_root for trace_root in trace_roots if os.path.isdir(trace_root)]
        for path in unseen:
            if any(is_within(os.fsdecode(path), top) for top in scanned) and _is_deleted(path):
                self.writer.mark_gone(path)
        return changed

    def read(self, changed: list[Transcript], *, full: bool, progress: Progress | None) -> None:
        is_fresh = full or self._was_empty
        jobs = ((file, None) if is_fresh else self._resuming(file) for file in changed)
        report, deadline = self.report, time.monotonic() + _BATCH_SECONDS
        for outcome in Scan(jobs):
            if isinstance(outcome, Problem):
                log.warn(f"cannot read {outcome.path}: {outcome.reason}")
                report.failures.append(outcome)
                report.files_failed += 1
            else:
                self._store(outcome)
            if self.writer.is_full or time.monotonic() > deadline:
                self.writer.commit()
                deadline = time.monotonic() + _BATCH_SECONDS
            if progress:
                progress(report.tailed + report.rescanned + report.files_failed, len(changed))
        self.writer.commit()

    def _resuming(self, file: Transcript) -> tuple[Transcript, Resume | None]:
        resume = load_resume(self.db, file.path)
        if resume and resume[1].session_id is not None:
            self._had_a_session.add(file.path)
        return file, resume

    def _store(self, chunk: Chunk) -> None:
        report, tally, path = self.report, chunk.tally, chunk.transcript.path
        if self.exclusions.covers(chunk.transcript, chunk.facts):
            self.writer.exclude(chunk)
        else:
            if chunk.summaries:
                covers = partial(
                    self.exclusions.covers_summary, chunk.transcript.slug, chunk.facts.cwd
                )
                chunk = chunk._replace(summaries=[s for s in chunk.summaries if not covers(s[0])])
            is_new = self._was_empty and chunk.start == 0
            report.prompts_written += self.writer.store(chunk, is_new=is_new)
            if tally.session_records:
                self._held_a_session.add(path)
        report.bytes_read += chunk.watermark.byte_offset - chunk.start
        report.damaged_lines += tally.damaged_lines
        report.oversized_lines += tally.oversized_lines
        for name, count in tally.unknown_types.items():
            report.unknown_types[name] = report.unknown_types.get(name, 0) + count
        if tally.oversized_lines:
            log.warn(f"skipped {tally.oversized_lines} line(s) over 64 MiB in {os.fsdecode(path)}")
        if chunk.is_last:
            wrote = path in self._held_a_session
            self._held_a_session.discard(path)
            report.tailed += chunk.is_tail
            report.rescanned += not chunk.is_tail
            report.sessions_written += wrote
            report.tails_merged += wrote and chunk.is_tail and path in self._had_a_session

    def finish(self, trace_roots: Sequence[str]) -> None:
        db, report = self.db, self.report
        if report.damaged_lines:
            log.warn(
                f"{report.damaged_lines} damaged line(s); `memhtml trace status` names the files"
            )
        tidy(db)
        problems = [*report.failures, *report.unreadable_folders]
        last_run = {"at": instants.now(), "roots": list(trace_roots), "problems": problems}
        set_meta(db, "last_run", last_run)


def _is_deleted(path: bytes) -> bool:
    """False where a folder on the way is unreadable: the file may well be there."""
    try:
        os.stat(path)
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False
