"""Draws docs/picker.svg from the real picker, in the demo: `python scripts/picker_picture.py`."""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import chdir, closing
from html import escape
from itertools import groupby
from pathlib import Path
from unittest.mock import patch

import demo
import pyte
from pyte.screens import Char

TOP = Path(__file__).parent.parent
PICTURE = TOP / "docs" / "picker.svg"
sys.path.append(str(TOP / "tests"))

from support.cli import Cli  # noqa: E402
from support.emulator import Emulator  # noqa: E402

_QUERY = "checkout"
_COLUMNS, _ROWS = 90, 21
_CELL_WIDTH, _CELL_HEIGHT, _BASELINE, _MARGIN = 9, 19, 14, 14
_FONTS = "ui-monospace, Menlo, Consolas, DejaVu Sans Mono, monospace"
_PAPER, _INK = "#1c2128", "#d1d7e0"
_FAINT, _GREY = 2, 90
_COLOURS = {"default": _INK, "brown": "#e3b341", "cyan": "#56d4dd", "brightblack": "#8b949e"}
"""By the emulator's names, in which yellow is brown."""


class _Screen(pyte.Screen):
    """Shows faint text as grey, which the emulator would take for plain."""

    def select_graphic_rendition(self, *codes: int) -> None:
        super().select_graphic_rendition(*(_GREY if code == _FAINT else code for code in codes))


def picture() -> str:
    """The picker with a word typed, as SVG."""
    screen = _Screen(_COLUMNS, _ROWS)
    pyte.ByteStream(screen).feed(_output_of_picker())
    return "".join(f"{line}\n" for line in _as_svg(screen))


def _output_of_picker() -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder).resolve()
        project = demo.make_demo(home)
        variables = demo.environment(home) | {"TZ": "UTC", "NO_COLOR": ""}
        with patch.dict(os.environ, variables, clear=True), chdir(project):
            Cli()("trace", "index")
            picker = Emulator("trace", "pick", "--no-refresh", _QUERY, columns=_COLUMNS, rows=_ROWS)
            with closing(picker):
                # The preview is drawn last, and the cursor then goes back to the query.
                picker.showing("queue up").until(lambda: picker.screen.cursor.y == 0)
                return picker.output


def _as_svg(screen: pyte.Screen) -> Iterator[str]:
    width, height = _COLUMNS * _CELL_WIDTH + 2 * _MARGIN, _ROWS * _CELL_HEIGHT + 2 * _MARGIN
    yield (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="{_FONTS}" font-size="15">'
    )
    yield f'<rect width="{width}" height="{height}" rx="8" fill="{_PAPER}"/>'
    for row in range(_ROWS):
        yield from _row_as_svg([screen.buffer[row][column] for column in range(_COLUMNS)], row)
    yield "</svg>"


def _row_as_svg(cells: list[Char], row: int) -> Iterator[str]:
    """Each run of one style is pinned to its columns, so they line up in any font."""
    x, y = _MARGIN, _MARGIN + row * _CELL_HEIGHT + _BASELINE
    for (colour, is_bold), run in groupby(cells, lambda cell: (cell.fg, cell.bold)):
        text = "".join(cell.data for cell in run)
        if shown := text.rstrip():
            weight = ' font-weight="bold"' if is_bold else ""
            yield (
                f'<text x="{x}" y="{y}" textLength="{len(shown) * _CELL_WIDTH}" '
                f'fill="{_COLOURS[colour]}"{weight} xml:space="preserve">{escape(shown)}</text>'
            )
        x += len(text) * _CELL_WIDTH


if __name__ == "__main__":
    PICTURE.write_text(picture(), encoding="utf-8")
