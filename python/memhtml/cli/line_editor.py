"""Lets a person edit one line that starts from a given text.

`readline` cannot start from a text where it is libedit, as on macOS, and Windows has none.
"""

import re
from shutil import get_terminal_size
from typing import NamedTuple

import click

from memhtml.cli.display.cells import cells
from memhtml.cli.keyboard import CTRL_D, key_by_key
from memhtml.shared.printable import printable

_PROMPT = "> "
_ESCAPE = "\x1b"
_KEY = re.compile(r"\x1b\[[\d;]*.|\x1bO.|\x1b.?|\r\n|.", re.DOTALL)
_FIRST_WORD = re.compile(r"\A\s*\S*")


class Line(NamedTuple):
    """The text on either side of the cursor."""

    before: str
    after: str = ""

    @property
    def text(self) -> str:
        """All of it."""
        return self.before + self.after

    def after_key(self, key: str) -> "Line":
        """The line once a key is pressed. The keys are those of a shell's prompt."""
        if (cursor := self._moved_to(key)) is not None:
            return Line(before=self.text[:cursor], after=self.text[cursor:])
        match key:
            case "\x7f" | "\b":  # Backspace
                return self._replace(before=self.before[:-1])
            case "\x1b[3~" | "\x04":  # Delete, Ctrl-D
                return self._replace(after=self.after[1:])
            case "\x17" | "\x1b\x7f":  # Ctrl-W, Alt-Backspace
                return self._replace(before=self.before[: self._word_start])
            case "\x15":  # Ctrl-U
                return self._replace(before="")
            case "\x0b":  # Ctrl-K
                return self._replace(after="")
        typed = " " if key.isspace() else key
        return self._replace(before=self.before + typed) if printable(typed) == typed else self

    def _moved_to(self, key: str) -> int | None:
        match key:
            case "\x1b[D" | "\x1bOD" | "\x02":  # Left, Ctrl-B
                return max(len(self.before) - 1, 0)
            case "\x1b[C" | "\x1bOC" | "\x06":  # Right, Ctrl-F
                return len(self.before) + 1
            case "\x1b[1;5D" | "\x1b[1;3D" | "\x1bb":  # Ctrl-Left, Alt-Left, Alt-B
                return self._word_start
            case "\x1b[1;5C" | "\x1b[1;3C" | "\x1bf":  # Ctrl-Right, Alt-Right, Alt-F
                return len(self.text) - len(_FIRST_WORD.sub("", self.after))
            case "\x1b[H" | "\x1bOH" | "\x1b[1~" | "\x01":  # Home, Ctrl-A
                return 0
            case "\x1b[F" | "\x1bOF" | "\x1b[4~" | "\x05":  # End, Ctrl-E
                return len(self.text)
        return None

    @property
    def _word_start(self) -> int:
        return self.before.rstrip().rfind(" ") + 1


def edit_line(text: str) -> str | None:
    """The text as it is at Enter, or None after Esc. Raises `EOFError` at the end of input."""
    line, view = Line(before=text), _View()
    with key_by_key() as bursts:
        try:
            while True:
                view.draw(line)
                if (burst := next(bursts)) == _ESCAPE:
                    return None
                # A line break within a paste is only a space.
                for key in _KEY.findall(typed := burst.rstrip("\r\n")):
                    if key == CTRL_D and not line.text:
                        raise EOFError
                    line = line.after_key(key)
                if typed != burst:
                    return line.text
        finally:
            view.draw(Line(before=line.text))


class _View:
    """The rows of the screen that show the line."""

    def __init__(self) -> None:
        self._height = 1
        self._caret_row = 0

    def draw(self, line: Line) -> None:
        """Overwrites them. Of a line that is taller than the screen, the part at the cursor."""
        columns, most_rows = get_terminal_size()
        # Terminals disagree on where the cursor is after the last column.
        room = columns - 1
        *above, to_caret = _rows(_PROMPT + line.before, room)
        hidden = max(len(above) + 1 - most_rows, 0)
        rows = _rows(_PROMPT + line.text, room)[hidden : hidden + most_rows]
        self._height = max(self._height, len(rows))
        rows += [""] * (self._height - len(rows))
        padded = "\n".join(row + " " * (room - cells(row)) for row in rows)
        to_top, self._caret_row = _up(self._caret_row), len(above) - hidden
        back = _up(self._height - 1 - self._caret_row)
        click.echo(f"{to_top}\r{padded}{back}\r{to_caret}", nl=False)


def _rows(text: str, room: int) -> list[str]:
    rows, filled = [""], 0
    for character in text:
        if (filled := filled + cells(character)) > room:
            rows.append("")
            filled = cells(character)
        rows[-1] += character
    return rows


def _up(rows: int) -> str:
    return f"\x1b[{rows}A" if rows else ""
