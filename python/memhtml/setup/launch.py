"""The commands by which hosts and cron start this memhtml, with no help from a shell's profile."""

import os
import re
import shlex
import shutil
import sys
import sysconfig
from importlib.util import find_spec
from typing import NamedTuple

from memhtml import hosts, settings
from memhtml.errors import InvalidInputError

_INDEXING_EVENTS = ("session-end", "pre-compact")
_THROWAWAY = r"/(archive-v\d+|environments-v\d+|(\.cache|Caches)/pipx|pipx/\.cache)/"
"""Where `uvx` and `pipx run` keep a program until their cache is cleaned."""


class OwnLaunch(NamedTuple):
    """This installation, with this store and these transcripts."""

    program: tuple[str, ...]
    store_flag: tuple[str, ...]
    variables: dict[str, str]
    """Those that say where the transcripts are."""
    can_serve: bool

    @property
    def is_throwaway(self) -> bool:
        """Whether the program is in a cache."""
        return bool(re.search(_THROWAWAY, self.program[0].replace(os.sep, "/")))

    def hook(self, host: hosts.Host, event: str) -> str:
        """A hook's command, for a shell. It gets the host's variables from the host."""
        words = [*self.program, "hook", event, *self.store_flag]
        if host != hosts.DEFAULT:
            words += ["--host", host.name]
        root = self.variables.get("MEMHTML_TRACE_ROOT")
        if event in _INDEXING_EVENTS and root and os.pathsep not in root:
            words += ["--trace-root", root]
        if os.name == "posix":
            return shlex.join(words)
        from subprocess import list2cmdline

        # Some hosts use Git's bash on Windows, which takes a backslash for an escape.
        return list2cmdline(word.replace(os.sep, "/") for word in words)

    def server(self) -> list[str]:
        """The server's program and arguments."""
        return [*self.program, "serve", "mcp", *self.store_flag]

    def environment(self, earlier: dict[str, object]) -> dict[str, object]:
        """The server's variables, with those of the `earlier` ones that a person gave it."""
        ours = {"MEMHTML_TRACE_ROOT", *settings.ROOT_VARIABLES}
        theirs = {name: value for name, value in earlier.items() if name not in ours}
        return theirs | self.variables

    def cron_line(self) -> str | None:
        """The line of a crontab that indexes hourly. Windows has no cron."""
        if os.name != "posix":
            return None
        variables = [f"{name}={shlex.quote(value)}" for name, value in self.variables.items()]
        command = shlex.join([*self.program, "trace", "index", *self.store_flag])
        # To cron, a bare % ends the command.
        return " ".join(["0 * * * *", *variables, command, "> /dev/null"]).replace("%", r"\%")


def current_launch(store: str) -> OwnLaunch:
    """That of the running program."""
    is_usual = store == settings.absolute(settings.VARIABLES["MEMHTML_ROOT"][1] or "")
    is_implied = is_usual and not any(
        map(settings.is_set, ("MEMHTML_ROOT", "MEMHTML_REFUSE_ENV_ROOT"))
    )
    program, variables = _program(), _root_variables()
    for path in (store, *program, *variables.values()):
        if re.search(r"[\r\n\ud800-\udfff]", path):
            raise InvalidInputError(f"settings and crontabs cannot hold the path {path!r}")
    return OwnLaunch(
        program=program,
        store_flag=() if is_implied else ("--repo", store),
        variables=variables,
        can_serve=find_spec("mcp") is not None,
    )


def _program() -> tuple[str, ...]:
    """Links are not resolved: that of pipx, uv or Homebrew outlives an upgrade."""
    started = os.path.abspath(sys.argv[0])
    is_script = os.path.basename(started).removesuffix(".exe") == "memhtml"
    folders = [os.path.dirname(started)] * is_script + [sysconfig.get_path("scripts")]
    for folder in folders:
        if script := shutil.which(os.path.join(folder, "memhtml")):
            return (script,)
    # Without -P, Python would import from the agent's working directory.
    return (sys.executable, "-P", "-m", "memhtml")


def _root_variables() -> dict[str, str]:
    if settings.is_set("MEMHTML_TRACE_ROOT"):
        return {"MEMHTML_TRACE_ROOT": os.pathsep.join(settings.trace_roots())}
    variables = {}
    for host in hosts.ALL:
        # One that many programs share matters only where the host's folder is in it.
        for name, below in host.folder_variables:
            if settings.is_set(name) and (not below or os.path.isdir(settings.folder_of(host))):
                variables[name] = settings.absolute(settings.setting(name))
        if (name := host.extra_root_variable or "") and settings.is_set(name):
            variables[name] = settings.roots_of(host)[-1]
    return variables
