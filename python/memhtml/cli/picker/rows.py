"""How the list of sessions looks."""

import time
from datetime import datetime

from memhtml import hosts
from memhtml.cli.display.cells import cells
from memhtml.cli.display.layout import Spans, clipped
from memhtml.cli.picker.finding import Row
from memhtml.cli.picker.text import (
    ACCENT,
    DIM,
    SELECTED,
    WARNING,
    Line,
    highlighted,
    line_cells,
    padded,
)
from memhtml.shared.recorded_paths import with_slashes
from memhtml.traces.sessions import Session

_AGES = (("y", 365 * 86400), ("mo", 30 * 86400), ("d", 86400), ("h", 3600), ("m", 60))
_MARGIN = 9
"""The pointer, the age and the mark."""
_PLACE_CELLS = 18
_NARROWEST_FOR_COLUMNS = 56
_BEFORE_MATCH = 20
"""The characters of a snippet that are kept before its first match."""


def row_lines(
    row: Row, spans: Spans, width: int, *, is_selected: bool, can_resume: bool, has_snippet: bool
) -> list[Line]:
    """A session's age, title, project and host, and under them what matched."""
    session = row.session
    place = f"  {_place(session)}" if width >= _NARROWEST_FOR_COLUMNS else ""
    title = padded(title_of(session), width - _MARGIN - cells(place))
    lines = [
        [
            (ACCENT, "> " if is_selected else "  "),
            (DIM, f"{_age(session.ended_at):>4} "),
            (WARNING, "  " if can_resume else "× "),
            *highlighted(title, spans, "" if can_resume else DIM),
            (DIM, place),
        ]
    ]
    if is_selected:
        lines = [[(f"{style} {SELECTED}", text) for style, text in lines[0]]]
    if has_snippet:
        lines.append(_snippet_line(row, spans, width))
    return lines


def title_of(session: Session) -> str:
    """What to call a session."""
    return session.title or session.first_prompt or session.session_id


def rule(label: str, width: int) -> Line:
    """A line across a pane, with a label near its start."""
    start = f"── {clipped(label, width - 5)} " if label else ""
    return [(DIM, start + "─" * (width - cells(start)))]


def _snippet_line(row: Row, spans: Spans, width: int) -> Line:
    lacks = clipped(f"lacks {', '.join(row.missing_terms)}", width // 3)
    line = [("", " " * _MARGIN), (WARNING, f"{lacks}  " if row.missing_terms else "")]
    room, snippet = width - line_cells(line), row.snippet
    start, end = next(iter(spans(snippet)), (0, 0))
    if start > _BEFORE_MATCH and cells(snippet[:end]) > room - _BEFORE_MATCH:
        earliest = start - _BEFORE_MATCH
        snippet = f"…{snippet[max(snippet.find(' ', earliest, start) + 1, earliest) :]}"
    return [*line, *highlighted(clipped(snippet, room), spans, DIM)]


def _place(session: Session) -> str:
    folder = with_slashes(session.cwd or session.slug).rstrip("/").rpartition("/")[2]
    host = "" if session.host == hosts.DEFAULT.name else f" · {session.host}"
    return padded(clipped(folder, _PLACE_CELLS - cells(host)) + host, _PLACE_CELLS)


def _age(moment: datetime | None) -> str:
    if moment is None:
        return "?"
    seconds = int(time.time() - moment.timestamp())
    return next((f"{seconds // span}{unit}" for unit, span in _AGES if seconds >= span), "now")
