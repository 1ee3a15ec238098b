"""What a person sees. Only a terminal, and the `memory` group, pay for importing this."""

from importlib import import_module
from typing import Any

import click

_SCREENS = {
    "trace index": "trace.report",
    "trace search": "trace.sessions",
    "trace grep": "trace.matches",
    "trace links": "trace.links",
    "trace forget": "trace.forgotten",
    "trace status": "trace.status",
    "trace show": "session.page",
    "write": "store.written",
    "correct": "store.corrected",
    "read": "store.detail",
    "list": "store.listing",
    "search": "store.hits",
    "recall": "store.pack",
    "memory mine-session": "memory.mined",
    "memory propose": "memory.reviewed",
    "memory promote": "memory.reviewed",
    "memory dismiss": "memory.reviewed",
    "memory check": "memory.checked",
    "memory load": "memory.loaded",
    "sleep run": "sleep.report",
    "sleep review": "sleep.review",
}


def render(command: str, data: Any, params: dict[str, Any]) -> None:
    """A screen is a function of the data and the command's parameters that yields lines."""
    module, _, function = _SCREENS.get(command, "layout.fields").partition(".")
    screen = getattr(import_module(f"{__name__}.{module}"), function)
    lines = (f"{line}\n" for line in screen(data, params))
    if command == "trace show":
        click.echo_via_pager(lines)
    else:
        click.echo("".join(lines), nl=False)
