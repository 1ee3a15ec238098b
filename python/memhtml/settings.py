"""Everything that memhtml takes from its environment."""

import os

from memhtml import hosts
from memhtml.errors import InvalidInputError


def _root_variables() -> dict[str, str]:
    """What each of the variables means that tell a host where to keep its sessions."""
    meanings: dict[str, list[str]] = {}
    for host in hosts.ALL:
        for name, below in host.folder_variables:
            what = (
                f"Holds `{below}`, {host.label}'s folder." if below else f"{host.label}'s folder."
            )
            meanings.setdefault(name, []).append(what)
        if host.extra_root_variable:
            meanings[host.extra_root_variable] = [f"Where {host.label} keeps sessions besides."]
    return {name: " ".join(sentences) for name, sentences in meanings.items()}


ROOT_VARIABLES = _root_variables()
VARIABLES: dict[str, tuple[str, str | None]] = {
    "MEMHTML_ROOT": ("The store, where none is named.", "~/memhtml"),
    "MEMHTML_REFUSE_ENV_ROOT": ("When on, the store must be named.", None),
    "MEMHTML_TRACE_ROOT": (
        "The folders that hold transcripts, joined by the path separator.",
        "each host's own folder",
    ),
    **{name: (meaning, None) for name, meaning in ROOT_VARIABLES.items()},
    **{
        host.session_variable: (f"Set by {host.label}: the session that is running.", None)
        for host in hosts.ALL
        if host.session_variable
    },
    "MEMHTML_EMBED": ("off turns the vector arm off.", "on"),
    "MEMHTML_LLM": ("off keeps `sleep run` and the miner from starting an agent.", "on"),
    "MEMHTML_AGENT": ("The agent command of `sleep run`, where none is named.", None),
    "MEMHTML_DEBUG": ("When on, an error that memhtml did not foresee shows its traceback.", None),
    "XDG_STATE_HOME": ("Where `setup` notes what it added.", "~/.local/state"),
    "NO_COLOR": ("When set, terminal output has no colour.", None),
}
"""Each variable's meaning and fallback."""

_TRUE = ("true", "yes", "on", "1")
_FALSE = ("false", "no", "off", "0")


def setting(name: str) -> str:
    """A variable's value, or its fallback where it is unset or blank."""
    return os.environ.get(name, "").strip() or VARIABLES[name][1] or ""


def is_set(name: str) -> bool:
    """Whether a variable has a value of its own."""
    return bool(os.environ.get(name, "").strip())


def is_on(name: str) -> bool:
    """Whether a variable that is a switch is on."""
    return parse_boolean(name, setting(name) or "off")


def parse_boolean(name: str, text: str) -> bool:
    """Reads the value of the switch `name`. A word that it does not know is never a yes."""
    if text.lower() not in (*_TRUE, *_FALSE):
        pairs = ", ".join(f"{yes}/{no}" for yes, no in zip(_TRUE, _FALSE, strict=True))
        raise InvalidInputError(f"{name} takes {pairs}, not {text!r}")
    return text.lower() in _TRUE


def absolute(path: str | os.PathLike[str]) -> str:
    """A path as typed, made absolute without resolving links."""
    return os.path.abspath(os.path.expanduser(path))


def store_root(repo: str | os.PathLike[str] | None = None) -> str:
    """The path of the store that is named, or else of the default one."""
    if not repo and is_on("MEMHTML_REFUSE_ENV_ROOT"):
        message = "the store must be named, because MEMHTML_REFUSE_ENV_ROOT is set"
        raise InvalidInputError(message, code="ERR_REPO_REQUIRED")
    return absolute(repo or setting("MEMHTML_ROOT"))


def trace_roots() -> list[str]:
    """The roots that were named, else the hosts' own that exist, else the default host's."""
    named = os.environ.get("MEMHTML_TRACE_ROOT", "").split(os.pathsep)
    if roots := [absolute(root) for root in named if root.strip()]:
        return list(dict.fromkeys(roots))
    own = (root for host in hosts.ALL for root in roots_of(host))
    present = list(dict.fromkeys(filter(os.path.exists, own)))
    return present or [folder_of(hosts.DEFAULT)]


def running_sessions() -> list[str]:
    """The session of the agent whose shell this is. One agent may have started another."""
    ids = (setting(host.session_variable) for host in hosts.ALL if host.session_variable)
    return [session_id for session_id in ids if session_id]


def folder_of(host: hosts.Host) -> str:
    """Where a host keeps its sessions and its settings."""
    moved = (
        os.path.join(setting(name), below) for name, below in host.folder_variables if is_set(name)
    )
    return absolute(next(moved, host.folder))


def roots_of(host: hosts.Host) -> list[str]:
    """A host's folder, and the other place for sessions that its variable may name."""
    folder, variable = folder_of(host), host.extra_root_variable
    if not (variable and is_set(variable)):
        return [folder]
    return [folder, absolute(os.path.join(folder, os.path.expanduser(setting(variable))))]
