"""What Python needs to know of a coding agent. Its layout and its records are the core's part."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from memhtml.hosts.wiring import Wiring


def _plain_text(_event: str, context: str) -> str | None:
    return context


class Installation(NamedTuple):
    """A host as it is set up on this machine, just before it is asked a question."""

    folder: str
    """Where its settings are."""
    scratch: str
    """A folder for files that the command names. It lasts as long as the command."""
    output_of: Callable[[Sequence[str]], str | None]
    """What a command prints, or None if it fails."""
    warn: Callable[[str], None]


class Headless(NamedTuple):
    """How a host answers one prompt from stdin, with every tool off and no transcript saved."""

    command: Callable[[Installation], Sequence[str]]
    variables: Mapping[str, str] = {}


class HostArchive(NamedTuple):
    """Where a host sets aside the sessions that a person archives in it."""

    folder: str
    """From its root, with a `/` at the end."""
    undo: tuple[str, ...]
    """The command that brings a session back, up to the session's id."""


class Resume(NamedTuple):
    """How a host goes on with a session."""

    command: tuple[str, ...]
    """Up to the session's id."""
    files: str
    """A pattern for the transcripts that it can do so from, as paths from its root."""
    works_anywhere: bool = False
    """Whether it finds a session from a directory other than the session's."""
    takes_path: bool = False
    """Whether a transcript's path may stand for the id, wherever the file lies."""
    archive: HostArchive | None = None
    still_reads: Callable[[str, str], bool] = lambda _root, _place: True
    """Given a root and one of those files, whether the host has not moved on to another format."""


class FolderVariable(NamedTuple):
    """An environment variable that moves a host's root."""

    name: str
    below: str = ""
    """The root's name, where the variable names the folder that it is in."""


class Host(NamedTuple):
    """One coding agent: its names, where it keeps sessions, and how to resume one."""

    name: str
    """As results and the core's parser have it."""
    label: str
    """As people write it."""
    folder: str
    """Its default root."""
    aliases: tuple[str, ...] = ()
    folder_variables: tuple[FolderVariable, ...] = ()
    """Those that move that root. The first one that is set counts."""
    extra_root_variable: str | None = None
    """Names a folder or a database with more sessions, absolutely or from that root."""
    session_variable: str | None = None
    """The environment variable in which it tells the commands that it runs their session's id."""
    resume: Resume | None = None
    headless: Headless | None = None
    """What its name stands for where an agent is asked for."""
    delegating_tools: tuple[str, ...] = ()
    """The names of the tools that set a subagent to work."""
    records_directory: bool = True
    """If not, a project is matched by the name of the host's folder for it."""
    memory_files: str | None = None
    """A pattern for the files in which it keeps notes of its own, from a path's last folders."""
    record_id: str = ""
    """A pattern that finds a record's id in its line, if its summaries name records by that."""
    hook_output: Callable[[str, str], str | None] = _plain_text
    """What a hook prints to give it some context, for one of our events."""
    wiring: Wiring = Wiring()
    """How its settings take our hooks and our server."""
