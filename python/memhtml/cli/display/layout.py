"""Colour, wrapping and alignment. All text passes `printable` before any colour is added."""

import os
import re
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any

import click

from memhtml.cli.display.cells import end_of_fit, wrap
from memhtml.npm.envelope import as_json
from memhtml.shared.printable import one_line, printable

Lines = Iterator[str]
"""A screen, or a part of one."""
Spans = Callable[[str], list[tuple[int, int]]]
"""Finds the starts and ends of the words to highlight in a text."""

_WIDEST = 110
_LISTED = 10


def width() -> int:
    """The columns that a screen may fill."""
    from shutil import get_terminal_size

    return max(40, min(get_terminal_size().columns, _WIDEST))


def _styled(text: str, **style: Any) -> str:
    return text if os.environ.get("NO_COLOR") or not text else click.style(text, **style)


def dim(text: str) -> str:
    """Text that matters less."""
    return _styled(text, dim=True)


def bold(text: str) -> str:
    """A title."""
    return _styled(text, bold=True)


def accent(text: str) -> str:
    """An id or a path, which a person may want to copy."""
    return _styled(text, fg="cyan")


def marked(text: str) -> str:
    """What was looked for."""
    return _styled(text, fg="yellow", bold=True)


def highlighted(text: str, spans: Spans | None) -> str:
    """Text with its spans marked."""
    parts, done = [], 0
    for start, end in spans(text) if spans else []:
        if start >= done:
            parts += [text[done:start], marked(text[start:end])]
            done = end
    return "".join([*parts, text[done:]])


def clipped(text: str, cells: int) -> str:
    """Text on one line, with an ellipsis if it does not fit."""
    line = one_line(text)
    if end_of_fit(line, 0, cells) == len(line):
        return line
    return f"{line[: end_of_fit(line, 0, cells - 1)]}…" if cells > 0 else ""


def wrapped(
    text: str, indent: int = 0, spans: Spans | None = None, most: int | None = None
) -> Lines:
    """Text in lines that fit the screen, `most` of them at most."""
    room = width() - indent
    for paragraph in printable(text).split("\n"):
        lines = wrap(paragraph, room)
        if most and lines[most:]:
            lines[most - 1 :] = [f"{wrap(lines[most - 1], room - 2)[0]} …"]
        for line in lines:
            yield (" " * indent + highlighted(line, spans)).rstrip()


def table(rows: Sequence[tuple[str, object]]) -> Lines:
    """Labels beside their values, leaving out the empty ones."""
    shown = [(one_line(label), str(value)) for label, value in rows if value not in (None, "")]
    indent = max((len(label) for label, _ in shown), default=0) + 2
    for label, value in shown:
        first, *rest = wrapped(value, indent)
        yield from (dim(label.ljust(indent)) + first[indent:], *rest)


def fields(result: tuple[object, ...]) -> Lines:
    """The screen of a result that needs none of its own: each field beside its value."""
    yield from fields_table(as_json(result, lambda name: name.replace("_", " ")))


def fields_table(values: Mapping[str, object]) -> Lines:
    """Plain data as a table, with lists, booleans and times spelled for a person."""
    return table([(name, _plain(value)) for name, value in values.items()])


def some(items: Sequence[str]) -> str:
    """The first few items, one to a line, and how many more there are."""
    more = [f"and {len(items) - _LISTED:,} more"] if items[_LISTED:] else []
    return "\n".join([*items[:_LISTED], *more])


def _plain(value: Any) -> str:
    if isinstance(value, list):
        return "\n".join(map(_plain, value))
    if isinstance(value, dict):
        parts = ((key, _plain(member)) for key, member in value.items())
        return ", ".join(f"{key} {text}" for key, text in parts if text)
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, str) and re.fullmatch(r"\d{4}-\d\d-\d\dT[\d:.]+Z", value):
        return when(datetime.fromisoformat(value))
    return "" if value is None else f"{value:g}" if isinstance(value, float) else str(value)


def when(moment: datetime | None) -> str:
    """A time to the minute, in the local zone."""
    if moment is None:
        return "no date".ljust(16)
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(max(moment.timestamp(), 0)))


def short_id(identifier: str) -> str:
    """An id as screens show it: a uuid's first group, or two where it starts with a time."""
    uuid = re.fullmatch(r"[0-9a-f]{8}-[0-9a-f]{4}-(.)[0-9a-f-]{21}", identifier)
    return identifier[: 13 if uuid[1] == "7" else 8] if uuid else one_line(identifier)


def short_path(path: str) -> str:
    """A path with `~` for the home directory."""
    home = os.path.join(os.path.expanduser("~"), "")
    return f"~{os.sep}{path.removeprefix(home)}" if path.startswith(home) else path


def counted(count: int, noun: str) -> str:
    """As in "1 turn" and "1,200 turns"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def size(count: int) -> str:
    """A number of bytes, in B, kB or MB."""
    if count < 1e3:
        return f"{count} B"
    return f"{count / 1e6:,.1f} MB" if count >= 1e6 else f"{count / 1e3:,.0f} kB"
