"""Mines a project's sessions for lasting facts: the opt-in gate, and the run behind it."""

import os
from collections.abc import Sequence
from contextlib import nullcontext
from datetime import datetime
from typing import Literal, NamedTuple

from memhtml import hosts, settings
from memhtml.errors import WrongTypeError
from memhtml.mining import intake, textfiles
from memhtml.mining.adapters import ProjectTurns, read_project_turns
from memhtml.mining.facts import find_facts
from memhtml.mining.forgotten import Forgotten
from memhtml.mining.model import SCHEMAS, Fact
from memhtml.mining.novelty import new_facts
from memhtml.mining.observations import Scrubber
from memhtml.mining.project import Project
from memhtml.mining.project_memory import read_project_memory
from memhtml.mining.staleness import stale_entries
from memhtml.shared import defaults, instants
from memhtml.storage.store_folder import StoreFolder

MAX_FACTS = 5
DEFAULT_WINDOW = 14 * instants.DAY
_NO_HOST_NAMED = "auto"


class Mined(NamedTuple):
    """What a run found and wrote, or why it did not take place."""

    status: Literal["ok", "confirmation-required", "not-supported-on-this-host"]
    host: str
    """The hosts that were read, joined by commas. Without a run, the one asked for or `auto`."""
    project: str | None = None
    since: datetime | None = None
    looked_in: tuple[str, ...] = ()
    """The folders that were searched for transcripts."""
    sessions_read: int = 0
    turns_read: int = 0
    facts: tuple[Fact, ...] = ()
    """At most five, strongest first."""
    dropped: int = 0
    """How many new facts there were beyond those."""
    already_held: int = 0
    """How many were left out because the project holds them or turned them down."""
    schemas: tuple[str, ...] = ()
    """The curated types that the facts belong to."""
    stale: tuple[str, ...] = ()
    """Curated entries that may be out of date, as `type/id`."""
    files_written: tuple[str, ...] = ()
    agent: str | None = None
    """The judge, if one was named."""
    sentences_sent: int = 0
    """How many it had to choose from."""
    sentences_left_out: int = 0
    """How many more did not fit the budget."""


def mine_sessions(
    directory: str | os.PathLike[str] = ".",
    *,
    confirm_transcript_access: bool,
    since: datetime | None = None,
    host: str | None = None,
    session_id: str | None = None,
    commit_intake: bool = False,
    agent: str | None = None,
    budget: int = defaults.CONSOLIDATION_CHARS,
    timeout: float = defaults.AGENT_SECONDS,
    store: str | os.PathLike[str] | None = None,
) -> Mined:
    """Finds up to five lasting facts in what was typed in the project of `directory`.

    Unless `confirm_transcript_access` is `True` itself, no file is touched. Without
    `commit_intake` none is written. `since` defaults to 14 days ago, and `session_id` may be a
    prefix. What was forgotten in `store`, or else in the default store, is left out.

    Text leaves the machine only if `agent` names a host or a command. That then chooses the facts
    from up to `budget` characters, within `timeout` seconds.
    """
    # The gate comes before everything else, and a merely truthy value such as "off" is no consent.
    if confirm_transcript_access is not True:
        return Mined(status="confirmation-required", host=host or _NO_HOST_NAMED)
    if not isinstance(commit_intake, bool):
        raise WrongTypeError("`commit_intake` must be True or False")
    judge = None
    if agent is not None:
        from memhtml.mining.judging.judge import Judge

        judge = Judge(agent, budget=budget, timeout=timeout)
    start = instants.now() - DEFAULT_WINDOW if since is None else instants.from_datetime(since)
    only_host = None if host is None else hosts.BY_NAME.get(host)
    if host is not None and only_host is None:
        return Mined(status="not-supported-on-this-host", host=host)

    project, roots = Project(directory), tuple(settings.trace_roots())

    def read() -> ProjectTurns:
        return read_project_turns(
            project,
            roots,
            since=start,
            only_host=only_host,
            session_prefix=session_id or "",
            forgotten=Forgotten(StoreFolder(settings.store_root(store))),
        )

    typed = read()
    if not typed.host_names:
        return Mined(
            status="not-supported-on-this-host",
            host=_NO_HOST_NAMED,
            project=str(project.root),
            looked_in=roots,
        )

    findings = signals = find_facts(typed.turns, Scrubber(project))
    ruling = None
    if judge:
        if commit_intake:
            # Before the agent is paid for an answer that could not be kept.
            project.resolve_inside(project.intake_folder)
        ruling = judge.rule_on(project, typed.turns, read_again=lambda: read().turns)
        findings = ruling.findings
        signals = signals + findings
    is_writing = commit_intake and bool(findings)
    with textfiles.editing(project) if is_writing else nullcontext():
        memory = read_project_memory(project)
        memory.warn_of_unreadable()
        new = new_facts(findings, memory)
        facts = tuple(new[:MAX_FACTS])
        stale = stale_entries(memory, (finding.fact for finding in signals))
        files_written = _append_to_intake(project, facts) if is_writing else ()
    mined = Mined(
        status="ok",
        host=",".join(typed.host_names),
        project=str(project.root),
        since=instants.to_datetime(start),
        looked_in=roots,
        sessions_read=len({turn.session_id for turn in typed.turns}),
        turns_read=len(typed.turns),
        facts=facts,
        dropped=len(new) - len(facts),
        already_held=len(findings) - len(new),
        schemas=tuple(sorted({SCHEMAS[fact.tag] for fact in facts})),
        stale=stale,
        files_written=files_written,
    )
    if ruling is None:
        return mined
    return mined._replace(
        already_held=mined.already_held + ruling.already_held,
        agent=ruling.agent,
        sentences_sent=ruling.sentences_sent,
        sentences_left_out=ruling.sentences_left_out,
    )


def _append_to_intake(project: Project, facts: Sequence[Fact]) -> tuple[str, ...]:
    """Adds each fact to the file of its tag, and returns the files' names."""
    files = []
    for tag in sorted({fact.tag for fact in facts}):
        lines = (
            intake.signal_line(
                at=instants.from_datetime(fact.ts),
                tag=tag,
                key=fact.key,
                observation=fact.observation,
                source="agent",
                session_id=fact.session_id,
            )
            for fact in facts
            if fact.tag == tag
        )
        files.append(intake.appended(project, tag, lines))
    textfiles.save(project, files)
    return tuple(file.name for file in files)
