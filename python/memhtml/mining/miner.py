"""`memory mine-session`: the gate, and the run behind it."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from memhtml import instants, log, settings
from memhtml._core import Transcript, Walk
from memhtml.mining import intake, textfiles
from memhtml.mining.adapters import ADAPTERS
from memhtml.mining.facts import find_facts
from memhtml.mining.known import Known
from memhtml.mining.model import SCHEMAS, Fact, TypedTurn
from memhtml.mining.observations import Scrubber
from memhtml.mining.project import Project

CAP = 5
DEFAULT_WINDOW = 14 * instants.DAY


@dataclass
class Mined:
    status: Literal["ok", "confirmation-required", "not-supported-on-this-host"]
    host: str
    project: str | None = None
    since: str | None = None
    looked_in: list[str] = field(default_factory=list)
    sessions_read: int = 0
    turns_read: int = 0
    facts: list[Fact] = field(default_factory=list)
    dropped: int = 0
    """By the cap."""
    already_held: int = 0
    schemas: list[str] = field(default_factory=list)
    stale: list[str] = field(default_factory=list)
    files_written: list[str] = field(default_factory=list)


def mine_sessions(
    directory: str | os.PathLike[str] = ".",
    *,
    confirm_transcript_access: bool,
    since: int | None = None,
    host: str | None = None,
    session_id: str | None = None,
    commit_intake: bool = False,
) -> Mined:
    """Without the confirmation it touches no file. Without `commit_intake` it writes none."""
    if not confirm_transcript_access:
        return Mined("confirmation-required", host or "auto")
    if host is not None and host not in ADAPTERS:
        return Mined("not-supported-on-this-host", host)
    project, roots = Project(directory), settings.trace_roots()
    since = instants.now() - DEFAULT_WINDOW if since is None else since
    hosts, turns = _read(project, roots, since, host, session_id or "")
    if not hosts:
        return Mined("not-supported-on-this-host", "auto", str(project.root), looked_in=roots)
    mined = Mined("ok", ",".join(hosts), str(project.root), instants.iso(since), roots)
    mined.sessions_read, mined.turns_read = len({turn.session_id for turn in turns}), len(turns)
    findings = [finding.wordings for finding in find_facts(turns, Scrubber(project))]
    if commit_intake and findings:
        with textfiles.editing(project):
            _select(mined, findings, Known(project))
            _append(mined, project)
    else:
        _select(mined, findings, Known(project))
    return mined


def _read(
    project: Project, roots: Sequence[str], since: int, host: str | None, session_prefix: str
) -> tuple[list[str], list[TypedTurn]]:
    """The hosts that the project has sessions with, and the turns in the window, oldest first."""
    walk = Walk(roots)
    hosts: list[str] = []
    turns: list[TypedTurn] = []
    mains: list[Transcript] = [file for file in walk.transcripts() if not file.is_subagent]
    for problem in walk.problems():
        log.warn(f"cannot read {problem.path}: {problem.reason}")
    for name, adapter_type in ADAPTERS.items():
        if host in (None, name):
            adapter, files = adapter_type(project), [file for file in mains if file.host == name]
            recent = [file for file in files if file.mtime_ns // 1_000_000 >= since]
            older = {f.slug: f for f in files if f.mtime_ns // 1_000_000 < since}.values()
            ours = adapter.discover(recent)
            if host or ours or any(map(adapter.is_named_for_project, older)):
                hosts.append(name)
            wanted = [file for file, session in ours if session.startswith(session_prefix)]
            turns += adapter.turns(wanted, since)
    return hosts, _without_replays(turns)


def _without_replays(turns: list[TypedTurn]) -> list[TypedTurn]:
    """A fork repeats its parent's turns. They stay with the session that fell silent first."""
    last_at = {turn.session_id: turn.at for turn in sorted(turns, key=lambda turn: turn.at)}
    firsts: dict[tuple[str, str], TypedTurn] = {}
    for turn in sorted(turns, key=lambda t: (t.at, last_at[t.session_id], t.session_id)):
        firsts.setdefault((turn.uuid, turn.text), turn)
    return list(firsts.values())


def _select(mined: Mined, findings: list[list[Fact]], known: Known) -> None:
    known.warn_of_issues()
    new = known.without_held(findings) if findings else []
    mined.facts, mined.dropped = new[:CAP], len(new[CAP:])
    mined.already_held = len(findings) - len(new)
    mined.schemas = sorted({SCHEMAS[fact.tag] for fact in mined.facts})
    mined.stale = known.stale(wordings[-1] for wordings in findings)


def _append(mined: Mined, project: Project) -> None:
    files = []
    for tag in sorted({fact.tag for fact in mined.facts}):
        facts = (fact for fact in mined.facts if fact.tag == tag)
        lines = (
            intake.signal_line(f.ts, tag, f.key, f.observation, "agent", f.session_id)
            for f in facts
        )
        files.append(intake.appended(project, tag, lines))
    textfiles.save(project, files)
    mined.files_written = [file.name for file in files]
