"""Which hosts are on this machine, how each is wired, and when it deletes transcripts."""

import os
from collections.abc import Collection, Mapping
from datetime import timedelta
from typing import NamedTuple

from memhtml import hosts, settings
from memhtml.errors import StorageError
from memhtml.setup import entries
from memhtml.setup.document import Documents
from memhtml.setup.retention import Retention, retention_of

_DAY = timedelta(days=1)
_WARNING_SHARE = 0.8
"""Of a host's retention, so that the warning comes while all can still be saved."""


class WiredHost(NamedTuple):
    """What a host's settings have of memhtml, from `setup` or by hand."""

    host: str
    wired: bool
    """Whether it has a hook or a server, and no `problem`."""
    hooks: tuple[str, ...]
    """Our names for the events."""
    mcp_server: bool
    retention_days: float | None
    """After how long it deletes a transcript, if it does."""
    retention_set_in: str | None
    """The file that says so, unless that is the host's default."""
    problem: str | None
    next_step: str | None
    """What the person has yet to do in the host before the hooks run."""


def hosts_found() -> list[hosts.Host]:
    """Those whose folder is there."""
    return [host for host in hosts.ALL if os.path.isdir(settings.folder_of(host))]


def survey_hosts(directories: Mapping[str, Collection[str]]) -> tuple[WiredHost, ...]:
    """Takes where each host's sessions ran. Unreadable settings are a `problem`, and no error."""
    return tuple(
        _survey(host, retention_of(host, directories.get(host.name, ()))) for host in hosts_found()
    )


def _survey(host: hosts.Host, retention: Retention | None) -> WiredHost:
    documents, wiring = Documents(), host.wiring
    hooks: dict[str, list[entries.FoundEntry]] = {}
    servers: list[entries.FoundEntry] = []
    try:
        for event in wiring.hooks.events if wiring.hooks else ():
            if found := entries.hooks_of(documents, host, event):
                hooks[event] = found
        if wiring.server:
            servers += entries.servers_in(documents.of(host, wiring.server.file), wiring.server)
        problem = entries.why_hooks_are_off(documents, host) if hooks else None
        next_step = entries.trust_advice(documents, host)
    except StorageError as error:
        problem, next_step = str(error), None
    for entry in (*servers, *(hook for found in hooks.values() for hook in found)):
        if program := entry.missing_program:
            problem = f"{host.label} runs {program}, which is gone; run `memhtml setup`"
    return WiredHost(
        host=host.name,
        wired=bool(hooks or servers) and not problem,
        hooks=tuple(hooks),
        mcp_server=bool(servers),
        retention_days=retention.days if retention else None,
        retention_set_in=retention.set_in if retention else None,
        problem=problem,
        next_step=next_step,
    )


def lapse_warnings(
    surveyed: tuple[WiredHost, ...], *, latest: timedelta, longest: timedelta
) -> list[str]:
    """One for each host whose retention these pauses in indexing have reached, or nearly."""
    return [warning for each in surveyed if (warning := _lapse(each, latest, longest))]


def _lapse(host: WiredHost, latest: timedelta, longest: timedelta) -> str | None:
    """An earlier pause matters only if it was long enough to lose something."""
    if not (kept := host.retention_days):
        return None
    if longest / _DAY >= kept:
        pause, outcome = longest, "some may be lost"
    elif latest / _DAY >= kept * _WARNING_SHARE:
        pause, outcome = latest, "a longer pause would lose some"
    else:
        return None
    source = f" (set in {host.retention_set_in})" if host.retention_set_in else ""
    return (
        f"indexing lapsed for {pause.days} day(s), and {hosts.named(host.host).label} deletes "
        f"transcripts after {kept:g}{source}, so {outcome}; "
        "run `memhtml trace index`, and `memhtml setup` to keep it running"
    )
