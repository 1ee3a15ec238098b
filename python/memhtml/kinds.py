"""The hosts, and the roles in a dialogue."""

from typing import Literal

Host = Literal["claude-code", "codex", "cursor"]
HOSTS: tuple[Host, ...] = ("claude-code", "codex", "cursor")
Role = Literal["user", "assistant", "subagent"]
ROLES: tuple[Role, ...] = ("user", "assistant", "subagent")
USER = ROLES.index("user")
