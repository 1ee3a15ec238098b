"""Compares a walk with the archive, and says which sessions an index run must look at."""

import os
import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from memhtml._core import Problem, Scan, SessionJob, Transcript, Walk, read_openings
from memhtml.shared.files import is_within
from memhtml.storage.database import IN_LIST, as_list, get_meta, set_meta, transaction
from memhtml.traces.forgotten.exclusions import Exclusions
from memhtml.traces.indexing.deadline import Deadline
from memhtml.traces.tables import in_session
from memhtml.traces.transcripts import database_of
from memhtml.traces.writing.writer import SESSIONS_PER_SCAN, Writer, session_numbers

_STAMPS = "SELECT stamp FROM sources WHERE stamp IS NOT NULL UNION ALL SELECT stamp FROM excluded"
_CONTENTS = "database_contents"


class Changes(NamedTuple):
    """How a walk differs from the archive."""

    files: list[Transcript]
    stale: set[int]
    """The archived stamps that no file has now."""
    within: Sequence[str] | None = None
    """Only in these folders is a missing file taken for gone. None stands for anywhere."""
    is_partial: bool = False
    """More files follow, so a session that has none among these is left alone."""


def compare(db: sqlite3.Connection, walk: Walk, deadline: Deadline | None = None) -> Changes:
    """Finds the files that are new or changed, and the stamps of those that changed or went."""
    stamps, contents = [stamp for (stamp,) in db.execute(_STAMPS)], get_meta(db, _CONTENTS) or []
    comparing = partial(walk.compare, stamps, contents)
    # A large database that has changed takes long to look through.
    files, stale = deadline.wait_for(comparing) if deadline else comparing()
    if walk.database_contents() != contents:
        set_meta(db, _CONTENTS, walk.database_contents())
    return Changes(files=files, stale=stale)


class Plan:
    """The sessions with a file that changed or went, or with a new name in a title file."""

    def __init__(
        self,
        db: sqlite3.Connection,
        walk: Walk,
        exclusions: Exclusions,
        changes: Changes,
        *,
        full: bool = False,
    ) -> None:
        self._db = db
        self._walk = walk
        self._is_full = full
        self._shortened = set(exclusions.turns)
        self._files: dict[str, list[Transcript]] = defaultdict(list)
        self._gone: dict[str, list[int]] = defaultdict(list)
        self._titles: dict[str, str] = {}
        self._retitled: set[str] = set()
        self.failures: list[Problem] = []
        """Transcripts of which not even the opening could be read."""
        self.unreadable_titles: list[Problem] = []

        files, excluded = self._identify(walk.transcripts() if full else changes.files, exclusions)
        for file in files:
            self._files[file.session_id].append(file)
        self.file_count = len(files)
        if changes.stale:
            self._find_gone(changes, files)
        stale = set() if changes.is_partial else changes.stale
        if stale or excluded:
            self._store_excluded(excluded, stale)
        if files or walk.titles_stamp() != (get_meta(db, "titles_stamp") or 0):
            self._read_titles()

    def scans(self, writer: Writer) -> Iterator[Scan]:
        """Each is to be written before the next is asked for."""
        numbers = session_numbers(self._db, {*self._files, *self._gone, *self._retitled})
        # Only a reading from the start shows which calls a forgotten turn made.
        shortened = {key: numbers.pop(key) for key in self._shortened if key in numbers}
        for group, full in ((numbers, self._is_full), (shortened, True)):
            known = list(group.items())
            for start in range(0, len(known), SESSIONS_PER_SCAN):
                some = known[start : start + SESSIONS_PER_SCAN]
                yield writer.scan([self._job_for(writer, *each) for each in some], full=full)
        if self._files:
            yield writer.scan(self._new_jobs(), full=self._is_full)

    def _new_jobs(self) -> Iterator[SessionJob]:
        """Lets go of the files, of which there may be hundreds of thousands."""
        for session_id in list(self._files):
            yield SessionJob(session_id, self._files.pop(session_id), self._titles.get(session_id))

    def _job_for(self, writer: Writer, session_id: str, number: int) -> SessionJob:
        return writer.job_for(
            session_id,
            number,
            [*self._files.pop(session_id, ()), *self._unchanged_files(number)],
            self._titles.get(session_id),
            self._gone.get(session_id, ()),
        )

    def mark_done(self) -> None:
        """Records that all that was planned has been read."""
        if not self.unreadable_titles:
            set_meta(self._db, "titles_stamp", self._walk.titles_stamp())

    def _identify(
        self, changed: list[Transcript], exclusions: Exclusions
    ) -> tuple[list[Transcript], list[tuple[Transcript, bool]]]:
        """The files to read, and the forgotten ones with whether each stands for its session.

        A file's opening is read where its path does not say whose it is, or where it ran.
        """
        is_enough = not exclusions.projects
        files = [file for file in changed if is_enough and file.is_owner_certain]
        openings, self.failures = read_openings(
            [file for file in changed if not (is_enough and file.is_owner_certain)]
        )
        files += [opening.transcript for opening in openings]
        if not exclusions.rules:
            return files, []
        in_projects = exclusions.judge_openings(openings)
        is_covered = [file.path in in_projects or exclusions.covers_session(file) for file in files]
        judged = list(zip(files, is_covered, strict=True))
        return [file for file, is_out in judged if not is_out], [
            (file, exclusions.has_session(file.session_id) and not file.is_subagent)
            for file, is_out in judged
            if is_out
        ]

    def _find_gone(self, changes: Changes, files: list[Transcript]) -> None:
        """A source is gone where nothing is at its path, or another session's file is."""
        owners = {file.path: file.session_id for file in files}
        query = f"SELECT id, session_id, path FROM sources WHERE stamp {IN_LIST}"
        for source, session_id, path in self._db.execute(query, [as_list(changes.stale)]):
            if path in owners:
                is_gone = owners[path] != session_id
            else:
                is_due = not changes.is_partial or session_id in self._files
                is_gone = is_due and _is_in(path, changes.within) and self._has_gone(path)
            if is_gone:
                self._gone[session_id].append(source)

    def _has_gone(self, path: bytes) -> bool:
        return self._walk.has_lost(os.fsdecode(path)) if database_of(path) else is_deleted(path)

    def _store_excluded(self, excluded: list[tuple[Transcript, bool]], stale: set[int]) -> None:
        """A forgotten file keeps only a stamp, so that it is not opened again until it changes."""
        outdated = as_list([*stale, *(file.stamp for file, _ in excluded)])
        with transaction(self._db):
            self._db.execute(f"DELETE FROM excluded WHERE stamp {IN_LIST}", [outdated])
            self._db.executemany(
                "INSERT INTO excluded (stamp, session_id) VALUES (?, ?)",
                [(file.stamp, file.session_id if is_main else None) for file, is_main in excluded],
            )

    def _read_titles(self) -> None:
        self._titles, self.unreadable_titles = self._walk.read_titles()
        query = f"SELECT session_id, given_title FROM archived_sessions WHERE session_id {IN_LIST}"
        stored = self._db.execute(query, [as_list(self._titles)])
        self._retitled = {key for key, title in stored if title != self._titles[key]}

    def _unchanged_files(self, number: int) -> Iterator[Transcript]:
        """They are read again if a turn that they repeat leaves the file it was stored from."""
        query = f"SELECT stamp FROM sources WHERE {in_session('id', ':n')} AND stamp IS NOT NULL"
        files = (
            self._walk.with_stamp(stamp) for (stamp,) in self._db.execute(query, {"n": number})
        )
        return filter(None, files)


def _is_in(path: bytes, folders: Sequence[str] | None) -> bool:
    return folders is None or any(is_within(os.fsdecode(path), folder) for folder in folders)


def is_deleted(path: bytes) -> bool:
    """False where a folder on the way is unreadable: the file may well be there."""
    try:
        os.stat(path)
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False
