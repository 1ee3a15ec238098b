"""Codex."""

import json

from memhtml.hosts.descriptor import (
    FolderVariable,
    Headless,
    Host,
    HostArchive,
    Installation,
    Resume,
)
from memhtml.hosts.wiring import (
    HookFormat,
    HookTrust,
    HostSetting,
    ServerFormat,
    SettingsFile,
    Wiring,
)


def whole_session(session_id: str) -> str:
    """Format 1 named each later file of a thread `<thread>_<segment>`, and memories may say so."""
    return session_id[:36] if len(session_id) == 73 and session_id[36] == "_" else session_id


def _hook_output(event: str, context: str) -> str:
    name = event.title().replace("-", "")
    return json.dumps({"hookSpecificOutput": {"hookEventName": name, "additionalContext": context}})


def _headless_command(installed: Installation) -> list[str]:
    from memhtml.hosts.codex_headless import command

    return command(installed)


def _trust_keys(path: str, event: str, positions: tuple[int, ...]) -> tuple[str, ...]:
    hook = ":".join([path, event.replace("-", "_"), *map(str, positions)])
    return ("hooks", "state", hook, "trusted_hash")


_CONFIG = SettingsFile("config.toml", syntax="toml")
_WIRING = Wiring(
    hooks=HookFormat(
        file=SettingsFile("hooks.json"),
        events={
            "session-start": "SessionStart",
            "user-prompt-submit": "UserPromptSubmit",
            "pre-compact": "PreCompact",
            "session-end": "SessionEnd",
        },
        also_read=(_CONFIG,),
        trust=HookTrust(
            file=_CONFIG,
            keys=_trust_keys,
            advice="Codex runs a new or changed hook only once you trust it: type /hooks in Codex.",
        ),
    ),
    server=ServerFormat(file=_CONFIG, key="mcp_servers"),
    hook_switches=(
        HostSetting(file=_CONFIG, keys=("features", "hooks"), default=True),
        HostSetting(file=_CONFIG, keys=("features", "codex_hooks"), default=True),
    ),
)

CODEX = Host(
    name="codex",
    label="Codex",
    folder="~/.codex",
    folder_variables=(FolderVariable("CODEX_HOME"),),
    session_variable="CODEX_THREAD_ID",
    resume=Resume(
        command=("codex", "resume"),
        files=r"(?:archived_)?sessions/.+",
        works_anywhere=True,
        archive=HostArchive(folder="archived_sessions/", undo=("codex", "unarchive")),
    ),
    headless=Headless(command=_headless_command),
    delegating_tools=("spawn_agent", "send_input"),
    hook_output=_hook_output,
    wiring=_WIRING,
)
