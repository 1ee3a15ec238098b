"""The way back into a session on this machine, now: its host's command, and what is in the way."""

import os
import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from memhtml import hosts, settings
from memhtml.hosts.descriptor import Resume
from memhtml.hosts.folder_names import directories_named
from memhtml.shared.shell_lines import Launch, shell_line
from memhtml.traces.places import Place
from memhtml.traces.transcripts import Whereabouts

Obstacle = Literal[
    "transcript deleted",
    "host cannot resume",
    "subagents only",
    "not where its host looks",
    "archived by its host",
    "directory gone",
    "directory unknown",
]
"""What keeps a session from being resumed where it ran."""
_Variables = dict[str, str | None]


class Route(NamedTuple):
    """How far a session can be resumed."""

    launch: Launch | None = None
    """What would resume it. Under an obstacle it has no directory, or is None."""
    obstacle: Obstacle | None = None
    is_usable: bool = False
    """Whether the launch works as it stands."""
    remedy: Launch | None = None
    """The host's own command that removes the obstacle."""

    def line(self) -> str:
        """A shell line that resumes the session, or nothing if none would."""
        return shell_line(self.launch) if self.launch and self.is_usable else ""


def route_to(session_id: str, place: Place, transcript: Whereabouts) -> Route:
    """Works out the command of every `resume`. Whether the program is installed is not asked."""
    host = hosts.BY_NAME.get(place.host)
    if transcript.is_missing:
        return Route(obstacle="transcript deleted")
    if not (host and (resume := host.resume)):
        return Route(obstacle="host cannot resume")
    if transcript.is_subagent:
        return Route(obstacle="subagents only")
    layout = f"(?s)(?P<root>.*)/(?P<place>{resume.files})"
    found = re.fullmatch(layout, transcript.path.replace(os.sep, "/"))
    if found and not resume.still_reads(found["root"], found["place"]):
        return Route(obstacle="not where its host looks")
    # While that variable is set, the host looks for an id nowhere else.
    is_diverted = host.extra_root_variable and settings.is_set(host.extra_root_variable)
    if resume.takes_path and (is_diverted or not found):
        return _in_directory(Launch((*resume.command, transcript.path)), place, resume)
    variables = _variables_to_find(host, transcript, **found.groupdict()) if found else None
    if transcript.is_database and host.extra_root_variable:
        variables = _naming_database(host.extra_root_variable, transcript.path, variables)
    if variables is None:
        return Route(obstacle="not where its host looks")
    if resume.archive and found and found["place"].startswith(resume.archive.folder):
        remedy = Launch(_with_id(resume.archive.undo, session_id), variables=variables)
        return Route(obstacle="archived by its host", remedy=remedy)
    return _in_directory(
        Launch(_with_id(resume.command, session_id), variables=variables), place, resume
    )


def _variables_to_find(
    host: hosts.Host, transcript: Whereabouts, root: str, place: str
) -> _Variables | None:
    """What must change in the environment for a host to find a transcript. None if nothing helps.

    A folder other than the default one is always named, since a line is pasted into other shells.
    """
    current, default = settings.folder_of(host), settings.absolute(host.folder)
    own = (
        each for each in (current, default) if _has_it_too(os.path.join(each, place), transcript)
    )
    folder = next(own, os.path.normpath(root or os.sep))
    if folder == default == current:
        return {}
    if folder == default:
        # Set to its default, a variable may still move the host's login and settings.
        return {each.name: None for each in host.folder_variables if settings.is_set(each.name)}
    holder, last_name = os.path.split(folder)
    # The variable that led to the folder may move the host's login too, which another would not.
    in_use = [each for each in host.folder_variables if settings.is_set(each.name)]
    ways: Iterator[_Variables] = (
        {name: holder if below else folder}
        for name, below in (in_use if folder == current else host.folder_variables)
        if below in ("", last_name)
    )
    return next(ways, None)


def _has_it_too(path: str, transcript: Whereabouts) -> bool:
    """Whether a file is the transcript by another path, or may be the original of that copy."""
    try:
        if transcript.is_database:
            return os.path.samefile(path, transcript.path)
        return os.path.getsize(path) >= os.path.getsize(transcript.path) > 0
    except OSError:
        return False


def _naming_database(variable: str, path: str, by_folder: _Variables | None) -> _Variables:
    """For a host with a variable that names a database to use in the place of its usual one."""
    # Moving the host to another folder would also cost it its login.
    wanted = (by_folder or {}).items()
    if by_folder is None or any(to and to != settings.setting(name) for name, to in wanted):
        return {variable: path}
    return by_folder | {variable: None} if settings.is_set(variable) else by_folder


def _with_id(command: tuple[str, ...], session_id: str) -> tuple[str, ...]:
    """An id that starts with a dash must not pass for an option."""
    if command[-1].endswith("="):
        return (*command[:-1], command[-1] + session_id)
    if not session_id.startswith("-"):
        return (*command, session_id)
    if command[-1].startswith("--"):
        return (*command[:-1], f"{command[-1]}={session_id}")
    return (*command, "--", session_id)


def _in_directory(launch: Launch, place: Place, resume: Resume) -> Route:
    if place.cwd:
        directories = [place.cwd] if os.path.isabs(place.cwd) and os.path.isdir(place.cwd) else []
    elif place.folder:
        directories = directories_named(place.folder, os.path.abspath(os.sep))
    else:
        directories = []
    if len(directories) == 1:
        return Route(launch=launch._replace(directory=directories[0]), is_usable=True)
    obstacle: Obstacle = "directory gone" if place.cwd else "directory unknown"
    return Route(launch=launch, obstacle=obstacle, is_usable=resume.works_anywhere)
