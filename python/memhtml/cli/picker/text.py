"""Fits people's text into terminal cells. What comes out is never read as markup or escapes."""

from memhtml.cli.display.cells import cells
from memhtml.cli.display.layout import Spans, clipped

Line = list[tuple[str, str]]
"""Pieces of text, each after its style."""

DIM, BOLD, ACCENT, MATCH, WARNING, SELECTED = (
    f"class:{name}" for name in ("faint", "strong", "accent", "match", "warning", "chosen")
)


def no_spans(_: str) -> list[tuple[int, int]]:
    """Highlights nothing."""
    return []


def line_cells(line: Line) -> int:
    """The columns that a line fills."""
    return sum(cells(text) for _, text in line)


def padded(text: str, width: int) -> str:
    """Text that fills exactly this width."""
    line = clipped(text, width)
    return line + " " * (width - cells(line))


def highlighted(text: str, spans: Spans, style: str = "") -> Line:
    """Text with the query's words marked."""
    line, done = [], 0
    for start, end in spans(text):
        if start >= done:
            line += [(style, text[done:start]), (MATCH, text[start:end])]
            done = end
    return [*line, (style, text[done:])]
