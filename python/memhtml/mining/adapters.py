"""Tells a project's sessions from their transcripts, and reads what was said in them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

from memhtml import hosts
from memhtml._core import (
    Problem,
    SessionJob,
    Transcript,
    TypedSession,
    Walk,
    read_openings,
    read_typed,
)
from memhtml.hosts import Host
from memhtml.hosts.folder_names import directories_named, folder_name
from memhtml.mining.dialogue import DialogueTurn, read_dialogue
from memhtml.mining.forgotten import Forgotten
from memhtml.mining.model import TypedTurn
from memhtml.mining.project import Project
from memhtml.shared import log
from memhtml.shared.replays import Copy, Holder, are_owned, turn_names
from memhtml.storage.forgotten import is_named

_SLASH_COMMAND = re.compile(r"\A/[\w:-]+\s+")


class ProjectTurns(NamedTuple):
    """What was typed in a project."""

    host_names: tuple[str, ...]
    """The hosts that the project has sessions with, or the one that was asked for."""
    turns: tuple[TypedTurn, ...]
    """Oldest first."""


def read_project_turns(
    project: Project,
    roots: Sequence[str],
    *,
    since: int,
    only_host: Host | None,
    session_prefix: str,
    forgotten: Forgotten,
) -> ProjectTurns:
    """Reads the project's turns since an instant. A file that is older is not opened."""
    walk = Walk(roots)
    mains = [file for file in walk.transcripts() if not file.is_subagent]
    _warn_of(walk.problems())
    host_names: list[str] = []
    sessions: list[TypedSession] = []
    for host in [only_host] if only_host else hosts.ALL:
        adapter = TranscriptAdapter(host, project, forgotten)
        recent: list[Transcript] = []
        older_by_folder: dict[str, Transcript] = {}
        for file in (file for file in mains if file.host == host.name):
            if file.mtime_ns // 1_000_000 >= since:
                recent.append(file)
            else:
                older_by_folder[file.slug] = file
        ours = adapter.candidates(recent)
        if only_host or ours or any(map(adapter.is_named_for_project, older_by_folder.values())):
            host_names.append(host.name)
        sessions += adapter.read(
            file for file in ours if file.session_id.startswith(session_prefix)
        )
    turns = _own_turns(sessions, since, forgotten)
    return ProjectTurns(host_names=tuple(host_names), turns=tuple(turns))


def read_session_dialogue(
    project: Project, roots: Sequence[str], session_id: str, forgotten: Forgotten
) -> list[DialogueTurn | None]:
    """The turns that stand in one of the project's sessions, with `None` for a forgotten one.

    A session that was forgotten, or is another project's, has none.
    """
    mains = [file for file in Walk(roots).transcripts() if not file.is_subagent]
    named = [file for file in mains if is_named(file, [session_id])]
    # Learning whose such a file is may take reading all of it.
    possible = named or [file for file in mains if not file.is_owner_certain]
    for host in hosts.ALL:
        adapter = TranscriptAdapter(host, project, forgotten)
        ours = adapter.candidates([file for file in possible if file.host == host.name])
        files = [file for file in ours if is_named(file, [session_id])]
        for session in adapter.read(files):
            kept = [file for file in files if not forgotten.has_file(file)]
            turns, problems = read_dialogue(session.session_id, kept)
            _warn_of(problems)
            return [
                None if forgotten.has_prompt(turn) else turn
                for turn in turns
                if not turn.is_withdrawn
            ]
    return []


class TranscriptAdapter:
    """Finds one host's sessions of a project."""

    def __init__(self, host: Host, project: Project, forgotten: Forgotten) -> None:
        self._forgotten = forgotten
        self._began_in_forgotten: set[str] = set()
        self._host = host
        self._project = project
        self._owns = cache(project.owns)
        self._directories_named = cache(lambda name: directories_named(name, project.root.anchor))

    def candidates(self, files: Sequence[Transcript]) -> list[Transcript]:
        """The main transcripts that began in the project, or may have moved to it.

        It reads openings only.
        """
        openings, problems = read_openings(files)
        _warn_of(problems)
        self._began_in_forgotten.update(
            opening.transcript.session_id
            for opening in openings
            if self._is_forgotten(opening.cwd, opening.transcript.slug)
        )
        return [
            opening.transcript
            for opening in openings
            if opening.holds_session and not opening.transcript.is_subagent
            if self._is_ours(opening.cwd, opening.transcript.slug)
            or (self._host.records_directory and self.is_named_for_project(opening.transcript))
        ]

    def read(self, files: Iterable[Transcript]) -> list[TypedSession]:
        """The sessions in these files that belong to the project now, and were not forgotten."""
        by_session: dict[str, list[Transcript]] = defaultdict(list)
        for file in files:
            if not (self._forgotten.has_file(file) or file.session_id in self._began_in_forgotten):
                by_session[file.session_id].append(file)
        sessions, problems = read_typed(
            SessionJob(session_id, files) for session_id, files in by_session.items()
        )
        _warn_of(problems)
        return [
            session
            for session in sessions
            if self._is_ours(session.cwd, by_session[session.session_id][0].slug)
            if not (session.cwd and self._forgotten.has_directory(session.cwd))
        ]

    def is_named_for_project(self, file: Transcript) -> bool:
        """Whether its folder is named for the project. Only a hint, since such names collide."""
        return folder_name(file.slug) in map(folder_name, map(str, self._project.worktrees))

    def _is_forgotten(self, cwd: str | None, slug: str) -> bool:
        if self._host.records_directory:
            return cwd is not None and self._forgotten.has_directory(cwd)
        directories = self._directories_named(folder_name(slug))
        return bool(directories) and all(map(self._forgotten.has_directory, directories))

    def _is_ours(self, cwd: str | None, slug: str) -> bool:
        if self._host.records_directory:
            return cwd is not None and self._owns(cwd)
        # A folder name that could mean a directory of another project is not mined.
        directories = self._directories_named(folder_name(slug))
        return bool(directories) and all(map(self._owns, directories))


def _own_turns(
    sessions: Iterable[TypedSession], since: int, forgotten: Forgotten
) -> list[TypedTurn]:
    """What was typed since then and still stands, oldest first. A fork's replays are left out."""
    turns, copies = [], []
    for session in sessions:
        holder = Holder(
            session_id=session.session_id, started_at=session.started_at, ended_at=session.ended_at
        )
        for prompt in session.prompts:
            if not (prompt.is_withdrawn or forgotten.has_prompt(prompt)):
                at, text = prompt.at or session.ended_at or 0, _SLASH_COMMAND.sub("", prompt.text)
                turns.append(
                    TypedTurn(at=at, session_id=session.session_id, uuid=prompt.uuid, text=text)
                )
                copies.append(
                    Copy(
                        holder=holder,
                        names=turn_names(prompt.uuid, prompt.origin, text),
                        is_replay=prompt.is_replay,
                    )
                )
    owned = (turn for turn, is_owned in zip(turns, are_owned(copies), strict=True) if is_owned)
    return sorted((turn for turn in owned if turn.at >= since), key=lambda turn: turn.at)


def _warn_of(problems: Iterable[Problem]) -> None:
    for problem in problems:
        log.warn(f"cannot read {problem.path}: {problem.reason}")
