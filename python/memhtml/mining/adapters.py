"""Each host's way of telling a project's sessions, and reading what a person typed in them."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Literal

from memhtml import log
from memhtml._core import Scan, Transcript
from memhtml.cursor_folders import directories_named, folder_name
from memhtml.kinds import Host
from memhtml.mining.model import TypedTurn
from memhtml.mining.project import Project
from memhtml.records import Chunk, Problem, TranscriptFile, turn_uuid

_SLASH_COMMAND = re.compile(r"\A/[\w:-]+\s+")


class TranscriptAdapter:
    """For the hosts that record a session's working directory."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._owns = cache(project.owns)

    def discover(self, files: Sequence[Transcript]) -> list[tuple[Transcript, str]]:
        """The project's main transcripts with their session ids. It reads openings only."""
        sessions = {
            chunk.transcript.path: chunk.facts.session_id
            for chunk in _chunks(files, "opening")
            if chunk.is_last and self._is_ours(chunk) and not chunk.facts.is_subagent
        }
        return [(file, session) for file in files if (session := sessions.get(file.path))]

    def turns(self, files: Sequence[Transcript], since: int) -> Iterator[TypedTurn]:
        changed_at = {file.path: file.mtime_ns // 1_000_000 for file in files}
        for chunk in _chunks(files, "typed"):
            for key, _, at, text in chunk.turns:
                if (at := at or changed_at[chunk.transcript.path]) >= since:
                    typed = _SLASH_COMMAND.sub("", text.decode())
                    yield TypedTurn(at, chunk.facts.session_id or "", turn_uuid(key), typed)

    def is_named_for_project(self, file: TranscriptFile) -> bool:
        """A hint that opens no file: folder names collide."""
        return folder_name(file.slug) in map(folder_name, map(str, self._project.worktrees))

    def _is_ours(self, chunk: Chunk) -> bool:
        return chunk.facts.cwd is not None and self._owns(chunk.facts.cwd)


class CursorAdapter(TranscriptAdapter):
    """Cursor records no directory. A folder name that could mean another one is not mined."""

    def __init__(self, project: Project) -> None:
        super().__init__(project)
        self._named = cache(lambda name: directories_named(name, project.root.anchor))

    def _is_ours(self, chunk: Chunk) -> bool:
        directories = self._named(folder_name(chunk.transcript.slug))
        return bool(directories) and all(map(self._owns, directories))


ADAPTERS: dict[Host, type[TranscriptAdapter]] = {
    "claude-code": TranscriptAdapter,
    "codex": TranscriptAdapter,
    "cursor": CursorAdapter,
}


def _chunks(files: Sequence[Transcript], reading: Literal["opening", "typed"]) -> Iterator[Chunk]:
    for outcome in Scan(((file, None) for file in files), reading=reading):
        if isinstance(outcome, Problem):
            log.warn(f"cannot read {outcome.path}: {outcome.reason}")
        else:
            yield outcome
