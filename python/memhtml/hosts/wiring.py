"""Where a host's settings take hooks and MCP servers, and in what form."""

from collections.abc import Callable, Mapping
from typing import Literal, NamedTuple


class SettingsFile(NamedTuple):
    """One file of a host's settings for the user."""

    name: str
    """In the host's folder."""
    syntax: Literal["json", "json with comments", "toml"] = "json"
    unless_moved: str | None = None
    """Where it is instead, unless the host's variable names that folder."""


class HookTrust(NamedTuple):
    """How a host notes that a person has allowed a hook, without which it does not run."""

    file: SettingsFile
    keys: Callable[[str, str, tuple[int, ...]], tuple[str, ...]]
    """Where that note is, given the hook's file, our event and its positions in the lists."""
    advice: str


class HookFormat(NamedTuple):
    """How hooks are listed: under `hooks`, by event, each with a `command` for a shell."""

    file: SettingsFile
    events: Mapping[str, str]
    """The host's name for each of our events that it has a use for."""
    is_grouped: bool = True
    """Whether an event lists groups, each with `hooks` of its own."""
    fields: Mapping[str, object] = {"type": "command"}
    """What a hook has besides its command."""
    file_fields: Mapping[str, object] = {}
    """What the file must have besides `hooks`."""
    also_read: tuple[SettingsFile, ...] = ()
    """Other files in which a person may have put hooks."""
    trust: HookTrust | None = None


class ServerFormat(NamedTuple):
    """How MCP servers are listed: by name, each with a `command`, `args` and `env`."""

    file: SettingsFile
    key: str = "mcpServers"
    fields: Mapping[str, object] = {}


class HostSetting(NamedTuple):
    """One value in a host's settings."""

    file: SettingsFile
    keys: tuple[str, ...]
    default: object
    in_project: tuple[str, ...] = ()
    """The files in a session's directory that override it, the strongest first."""


class Wiring(NamedTuple):
    """What `setup` and `status` know of a host's settings."""

    hooks: HookFormat | None = None
    server: ServerFormat | None = None
    hook_switches: tuple[HostSetting, ...] = ()
    """No hook runs while one of these is the opposite of its default."""
    retention_days: HostSetting | None = None
    """After how long it deletes a transcript, if it does."""
