"""Finds the links that transcripts imply: a session's successful Read, Write and Edit calls."""

import os
import re
import sqlite3
from collections.abc import Collection, Iterable

from memhtml import hosts
from memhtml.memories import paths
from memhtml.provenance.catalogue import MemoryCatalogue
from memhtml.shared import instants
from memhtml.storage.store_folder import StoreFolder
from memhtml.traces.file_access import FileAccess, accesses_by, accesses_to
from memhtml.traces.writing.store_paths import known_paths

_HOSTS_NOTES = [host.memory_files for host in hosts.ALL if host.memory_files]
_AGENT_NOTES = "(?:^|/)(?:{})".format("|".join([r"AGENTS\.md$|agents/memory/", *_HOSTS_NOTES]))
"""The files outside the store in which agents keep what they learn."""

_CLOCK_SLACK = 60 * instants.SECOND


class TranscriptAccesses:
    """Looks up the calls on files. A call in the store is given at its memory's present path."""

    def __init__(
        self, store: StoreFolder, traces: sqlite3.Connection, catalogue: MemoryCatalogue
    ) -> None:
        self._traces = traces
        self._catalogue = catalogue
        self._store_paths = known_paths(traces, store)
        self._tops = tuple(self._store_paths)

    def by_session(self, session_id: str, *, all_files: bool) -> list[FileAccess]:
        """A session's calls on memories and agents' notes, or with `all_files` on any file."""
        wanted = None if all_files else self._is_memory_or_note
        # A path in the store may have been that of one memory after another.
        return self._latest(
            accesses_by(self._traces, session_id, is_wanted=wanted, needs_each=self.is_of_a_memory)
        )

    def to_files(self, files: Collection[str]) -> list[FileAccess]:
        """The calls on these absolute paths."""
        return self._latest(accesses_to(self._traces, files))

    def to_memory(self, path: str) -> list[FileAccess]:
        """The calls on a memory, wherever it and the store were at the time."""
        files = [
            os.path.join(top, *place.split("/"))
            for top in self._store_paths
            for place in {path, paths.live_path(path)}
        ]
        return [access for access in self.to_files(files) if access.path == path]

    def is_of_a_memory(self, file: str) -> bool:
        """Whether an absolute path is a memory's, in any place that the store has had."""
        return bool(self._in_store(file))

    def _latest(self, accesses: Iterable[FileAccess]) -> list[FileAccess]:
        """The latest call for each session, file and kind."""
        latest: dict[tuple[str, str, bool], FileAccess] = {}
        for access in sorted(accesses, key=lambda access: access.at or 0):
            if path := self._in_store(access.path, access.at or 0):
                memory = self._catalogue.then_at(path, access.at)
                if not memory and self._catalogue.now_at(path):
                    continue
                access = access._replace(path=memory.path if memory else path)
            latest[access.path, access.session_id, access.wrote] = access
        return list(latest.values())

    def _is_memory_or_note(self, file: str) -> bool:
        return self.is_of_a_memory(file) or bool(re.search(_AGENT_NOTES, _slashed(file)))

    def _in_store(self, file: str, at: int = 0) -> str | None:
        """The file's path in the store, if the store was there at that time."""
        if not file.startswith(self._tops):
            return None
        inside = (
            _slashed(file.removeprefix(top + os.sep))
            for top, left_at in self._store_paths.items()
            if file.startswith(top + os.sep) and (left_at is None or at <= left_at + _CLOCK_SLACK)
        )
        return next(filter(paths.is_memory_path, inside), None)


def _slashed(file: str) -> str:
    return file.replace("\\", "/")
