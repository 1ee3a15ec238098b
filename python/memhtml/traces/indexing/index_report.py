"""Counts what an index run does, and warns of what it cannot read."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

from memhtml._core import Problem, Tally, Walk
from memhtml.shared import log
from memhtml.traces.status import Unreadable


class IndexReport(NamedTuple):
    """What one index run did. Each file seen was skipped, tailed or rescanned, or it failed."""

    trace_root: str
    files_seen: int
    skipped: int
    tailed: int
    rescanned: int
    files_failed: int
    bytes_read: int
    sessions_written: int
    prompts_written: int
    tails_merged: int
    damaged_lines: int
    oversized_lines: int
    unknown_types: Mapping[str, int]
    failures: tuple[Unreadable, ...]
    unreadable_folders: tuple[Unreadable, ...]


class Reporter:
    """Gathers an `IndexReport` while the run goes on."""

    def __init__(self, walk: Walk, trace_roots: Sequence[str]) -> None:
        self.files_read = 0
        self._first_root = trace_roots[0]
        unreadable = _warn_of(walk.problems())
        # The walk itself opens a database, to see which sessions it has.
        self._failures = [each for each in unreadable if os.path.isfile(each.path)]
        self._unreadable_folders = tuple(each for each in unreadable if each not in self._failures)
        self._files_seen = walk.transcript_count() + len(self._failures)
        self._tallies: list[Tally] = []
        for root in trace_roots:
            if not os.path.exists(root):
                log.warn(f"{root} does not exist")
            # An agent that is installed but unused is no cause for cron to send mail.
            elif not self._files_seen and not unreadable:
                log.warn(f"{root} holds no transcripts where any host that is read keeps them")

    def add_failures(self, problems: Sequence[Problem]) -> None:
        """Counts transcripts that could not be read."""
        self._failures += _warn_of(problems)

    def add(self, tally: Tally) -> None:
        """Counts one batch."""
        self._tallies.append(tally)
        self.files_read += tally.tailed + tally.rescanned
        self.add_failures(tally.failures)
        for problem in tally.oversized:
            log.warn(f"skipped {problem.reason} in {problem.path}")

    def finish(self, other_failures: Sequence[Problem]) -> IndexReport:
        """The report. `other_failures` are of files that are no transcripts."""
        tallies = self._tallies
        unknown_types = sum((Counter(tally.unknown_types) for tally in tallies), Counter[str]())
        report = IndexReport(
            trace_root=self._first_root,
            files_seen=self._files_seen,
            skipped=self._files_seen - self.files_read - len(self._failures),
            tailed=sum(tally.tailed for tally in tallies),
            rescanned=sum(tally.rescanned for tally in tallies),
            files_failed=len(self._failures),
            bytes_read=sum(tally.bytes_read for tally in tallies),
            sessions_written=sum(tally.sessions_written for tally in tallies),
            prompts_written=sum(tally.prompts_written for tally in tallies),
            tails_merged=sum(tally.tails_merged for tally in tallies),
            damaged_lines=sum(tally.damaged_lines for tally in tallies),
            oversized_lines=sum(tally.oversized_lines for tally in tallies),
            unknown_types=MappingProxyType(dict(unknown_types)),
            failures=(*self._failures, *_warn_of(other_failures)),
            unreadable_folders=self._unreadable_folders,
        )
        if damaged := report.damaged_lines:
            log.warn(f"{damaged} damaged line(s); `memhtml trace status` names the files")
        return report


def _warn_of(problems: Sequence[Problem]) -> tuple[Unreadable, ...]:
    for problem in problems:
        log.warn(f"cannot read {problem.path}: {problem.reason}")
    return tuple(Unreadable(path=problem.path, reason=problem.reason) for problem in problems)
