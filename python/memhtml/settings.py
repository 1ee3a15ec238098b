"""Everything that memhtml takes from its environment."""

import os

from memhtml.errors import UsageError

VARIABLES: dict[str, tuple[str, str | None]] = {
    "MEMHTML_ROOT": ("The store. --repo overrides it.", "~/memhtml"),
    "MEMHTML_REFUSE_ENV_ROOT": ("When on, --repo is required.", None),
    "MEMHTML_TRACE_ROOT": (
        "The folders that hold transcripts, joined by the path separator.",
        "each host's own folder",
    ),
    "CLAUDE_CONFIG_DIR": ("Claude Code's folder.", "~/.claude"),
    "CODEX_HOME": ("Codex's folder.", "~/.codex"),
    "MEMHTML_EMBED": ("off turns the vector arm off.", "on"),
    "MEMHTML_LLM": ("off keeps `sleep run` from starting an agent.", "on"),
    "MEMHTML_AGENT": ("The agent command of `sleep run`. --agent overrides it.", None),
    "NO_COLOR": ("When set, terminal output has no colour.", None),
}
"""Each variable's meaning and fallback."""

_OFF = ("0", "false", "no", "off")


def setting(name: str) -> str:
    """A variable's value, or its fallback where it is unset or blank."""
    return os.environ.get(name, "").strip() or VARIABLES[name][1] or ""


def is_on(name: str) -> bool:
    return setting(name).lower() not in ("", *_OFF)


def absolute(path: str | os.PathLike[str]) -> str:
    """A path as typed, made absolute without resolving links."""
    return os.path.abspath(os.path.expanduser(path))


def store_root(repo: str | os.PathLike[str] | None = None) -> str:
    if not repo and is_on("MEMHTML_REFUSE_ENV_ROOT"):
        message = "--repo is required, because MEMHTML_REFUSE_ENV_ROOT is set"
        raise UsageError("ERR_REPO_REQUIRED", message, ["--repo <path>"])
    return absolute(repo or setting("MEMHTML_ROOT"))


def trace_roots() -> list[str]:
    """The roots that were named, else Claude Code's and those of other hosts that exist."""
    named = os.environ.get("MEMHTML_TRACE_ROOT", "").split(os.pathsep)
    if roots := [absolute(root) for root in named if root.strip()]:
        return list(dict.fromkeys(roots))
    others = map(absolute, [setting("CODEX_HOME"), "~/.cursor"])
    return [absolute(setting("CLAUDE_CONFIG_DIR")), *filter(os.path.isdir, others)]
