"""`trace resume`: the command that resumes a session, or why there is none and what to do."""

import os
from collections.abc import Mapping
from typing import NamedTuple

from memhtml import hosts, settings
from memhtml.errors import NotFoundError
from memhtml.hosts.worktrees import worktree_around
from memhtml.shared.recorded_paths import with_slashes
from memhtml.shared.shell_lines import Launch, shell_line
from memhtml.storage.store_folder import StoreFolder
from memhtml.traces.archive import TRACES
from memhtml.traces.freshness import Freshness
from memhtml.traces.places import Place
from memhtml.traces.resume_route import Route, route_to
from memhtml.traces.sessions import Session, load_sessions, require_session
from memhtml.traces.transcripts import NOWHERE, locate


class Resumption(NamedTuple):
    """How to start a session's host so that it goes on with that session."""

    session_id: str
    host: str
    arguments: tuple[str, ...]
    """The program's name, and then its arguments."""
    directory: str | None
    """Where to start it. None stands for the working directory."""
    variables: Mapping[str, str | None]
    """What to change in the environment. None removes a variable."""
    command: str
    """All of that as a line for this platform's shell."""
    freshness: Freshness = Freshness()


def plan_resuming(store: StoreFolder, session: str, *, here: bool = False) -> Resumption:
    """For the session with this id or unique prefix. With `here`, its directory does not matter."""
    if not TRACES.exists(store):
        raise NotFoundError("nothing is indexed yet", ["memhtml trace index"])
    with TRACES.read(store) as db:
        session_id = require_session(db, session)
        found = load_sessions(db, [session_id])[session_id]
        transcript = locate(db, [session_id]).get(session_id, NOWHERE)
    route = route_to(session_id, Place(host=found.host, slug=found.slug, cwd=found.cwd), transcript)
    if not route.launch or (route.obstacle and not here):
        message = f"cannot resume {session_id}: {_reason(found, route)}"
        raise NotFoundError(message, _ways_forward(found, route))
    launch = route.launch._replace(directory=None) if here else route.launch
    return Resumption(
        session_id=session_id,
        host=found.host,
        arguments=tuple(launch.arguments),
        directory=launch.directory,
        variables=launch.variables,
        command=shell_line(launch),
    )


def _reason(session: Session, route: Route) -> str:
    label = hosts.BY_NAME[session.host].label if session.host in hosts.BY_NAME else session.host
    own_only = "" if route.is_usable else f", and {label} resumes it only from there"
    match route.obstacle:
        case "transcript deleted":
            return f"its transcript is not on this machine, and {label} needs it"
        case "subagents only":
            return "only its subagents' transcripts were found"
        case "not where its host looks":
            own = settings.folder_of(hosts.named(session.host))
            return f"{label} reads its own files in {own}, and not {session.transcript_path}"
        case "archived by its host":
            return f"it was archived in {label}"
        case "directory gone":
            return f"its directory, {session.cwd}, is not on this machine{own_only}"
        case "directory unknown":
            return f"it is not known in which directory it ran{own_only}"
        case _:
            return f"{label} has no command for that"


def _ways_forward(session: Session, route: Route) -> list[str]:
    def trace(*words: str, directory: str | None = None) -> str:
        as_text = ["--"] * session.session_id.startswith("-")
        return shell_line(
            Launch(["memhtml", "trace", *words, *as_text, session.session_id], directory)
        )

    ways = []
    if route.remedy:
        ways += [shell_line(route.remedy), trace("resume")]
    if route.is_usable and (repository := _repository_of_worktree(session.cwd or "")):
        ways.append(trace("resume", "--here", directory=repository))
    if route.launch:
        ways.append(trace("resume", "--here"))
    return [*ways, trace("show")]


def _repository_of_worktree(directory: str) -> str | None:
    """The checkout that a removed worktree was added to, if its path says so."""
    worktree = worktree_around(with_slashes(directory))
    owner = worktree.owner if worktree else None
    return owner if owner and os.path.isabs(owner) and os.path.isdir(owner) else None
