"""The coding agents that memhtml knows. Nothing outside this package names one."""

from memhtml.errors import InvalidInputError
from memhtml.hosts.augment import AUGMENT
from memhtml.hosts.claude import CLAUDE_CODE
from memhtml.hosts.codex import CODEX, whole_session
from memhtml.hosts.copilot import COPILOT
from memhtml.hosts.cursor import CURSOR
from memhtml.hosts.descriptor import Host
from memhtml.hosts.gemini import GEMINI
from memhtml.hosts.opencode import KILO, OPENCODE
from memhtml.hosts.pi import PI
from memhtml.hosts.qwen import QWEN

__all__ = [
    "ALL",
    "BY_NAME",
    "DEFAULT",
    "HEADLESS",
    "SPEAKER_LABELS",
    "Host",
    "named",
    "whole_session",
]

ALL = (CLAUDE_CODE, CODEX, CURSOR, AUGMENT, COPILOT, GEMINI, KILO, OPENCODE, PI, QWEN)
HEADLESS = tuple(host for host in ALL if host.headless)
"""Those that can be named as the agent of consolidation or mining."""
DEFAULT = CLAUDE_CODE
"""Meant where none is named, and the only one that the npm tool reads."""
BY_NAME = {name: host for host in ALL for name in (host.name, *host.aliases)}
SPEAKER_LABELS = ("Claude", "Codex", "Copilot")
"""How a pasted conversation introduces an agent's lines."""


def named(name: str) -> Host:
    """The host that goes by this name."""
    if name not in BY_NAME:
        raise InvalidInputError(f"`host` must be one of: {', '.join(BY_NAME)}")
    return BY_NAME[name]
