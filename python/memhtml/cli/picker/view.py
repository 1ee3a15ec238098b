"""Lays the picker's state out as lines, for a terminal of any size."""

import os

from memhtml.cli.display.cells import wrap
from memhtml.cli.display.layout import clipped, counted, short_id, short_path
from memhtml.cli.picker.finding import Row
from memhtml.cli.picker.passage import Passage
from memhtml.cli.picker.rows import row_lines, rule, title_of
from memhtml.cli.picker.state import Picker
from memhtml.cli.picker.text import (
    ACCENT,
    BOLD,
    DIM,
    WARNING,
    Line,
    line_cells,
)

_SIDE_BY_SIDE_COLUMNS = 130
_FEWEST_LINES_FOR_PREVIEW = 12
_MOST_MESSAGE_LINES = 6
_NOT_INDEXED = (
    "Nothing is indexed yet.\n\n"
    "Enter indexes this machine's sessions, as `memhtml trace index` does. memhtml then keeps "
    "what was said and done in them, without recognisable secrets, also after a transcript is "
    "deleted. `memhtml trace forget` removes sessions."
)


class View:
    """Draws a picker, and remembers how far its list is scrolled."""

    def __init__(self, picker: Picker) -> None:
        self._picker = picker
        self._first_row = 0
        self.page_rows = 1
        """How many sessions the list had room for when it was last drawn."""

    def summary(self) -> str:
        """What stands beside the query: where is looked, and which session is selected."""
        picker = self._picker
        asked, count = picker.answer.question, len(picker.answer.rows)
        place = picker.finder.place
        near = clipped(short_path(os.fspath(place)), 24) if place else "this project first"
        position = f"{picker.selected + 1}/{count}{'+' * (count == asked.wanted)}" if count else "0"
        where = (
            "all projects"
            if picker.answer.is_from_all
            else "this project"
            if place == "."
            else near
        )
        return f" {where} · {position}{'…' if picker.is_searching else ' '}"

    def lines(self, width: int, height: int) -> list[Line]:
        """All that is below the query."""
        footer = [*self._message(width), self._keys(width)]
        room = max(height - len(footer), 0)
        reading = self._picker.reading
        body = _reader(reading, width, room) if reading else self._panes(width, room)
        return [*_filled(body, room), *footer][:height]

    def _panes(self, width: int, height: int) -> list[Line]:
        if not (row := self._picker.row):
            return [rule("", width), [], *_paragraphs(self._why_empty(), width, "")]
        if width >= _SIDE_BY_SIDE_COLUMNS:
            left = width // 2
            right = self._preview(row, width - left - 3, height)
            pairs = zip(
                _filled(self._list(left, height), height), _filled(right, height), strict=True
            )
            return [[*a, ("", " " * (left - line_cells(a))), (DIM, " │ "), *b] for a, b in pairs]
        if height < _FEWEST_LINES_FOR_PREVIEW:
            return self._list(width, height)
        upper = height // 2
        listed = _filled(self._list(width, upper), upper)
        return [*listed, *self._preview(row, width, height - upper)]

    def _list(self, width: int, height: int) -> list[Line]:
        picker, rows = self._picker, self._picker.answer.rows
        each = 2 if picker.answer.searched else 1
        self.page_rows = shown = max((height - 1) // each, 1)
        first_stray = next((n for n, row in enumerate(rows) if row.is_elsewhere), len(rows))
        has_divider = each == 1 and 0 < first_stray < len(rows)
        shown = max(shown - has_divider, 1)
        first = min(self._first_row, picker.selected, max(len(rows) - shown, 0))
        self._first_row = first = max(first, picker.selected - shown + 1)
        lines = [rule(self._heading(first), width)]
        for number, row in enumerate(rows[first : first + shown], first):
            if has_divider and first < number == first_stray:
                lines.append(rule("other projects", width))
            lines += row_lines(
                row,
                picker.spans,
                width,
                is_selected=number == picker.selected,
                can_resume=not picker.resumability.obstacle(row.session),
                has_snippet=each == 2,
            )
        return lines

    def _heading(self, first: int) -> str:
        answer = self._picker.answer
        if answer.is_from_all:
            return ""
        if answer.searched and any(row.is_elsewhere for row in answer.rows):
            return "no full match in this project, so from all"
        return "other projects" if answer.rows[first].is_elsewhere else ""

    def _preview(self, row: Row, width: int, height: int) -> list[Line]:
        session, passage = row.session, self._picker.preview
        place = [short_id(session.session_id), short_path(session.cwd or ""), session.git_branch]
        lines = [rule(" · ".join(filter(None, place)), width)]
        if obstacle := self._picker.resumability.obstacle(session):
            lines.append([(WARNING, clipped(f"× Cannot be resumed: {obstacle}", width))])
        if not passage or passage.page.session.session_id != session.session_id:
            return lines
        text = passage.lines(width, height - len(lines) - 1)
        return [*lines, [(DIM, clipped(_extent(passage), width))], *text]

    def _why_empty(self) -> str:
        picker = self._picker
        if picker.updater.is_indexing:
            return "Sessions will be listed here when they are indexed."
        if not picker.answer.is_indexed:
            return _NOT_INDEXED
        can_widen = picker.finder.place and not picker.answer.question.is_wide
        advice = " Tab looks in all projects." if can_widen else ""
        if picker.answer.searched:
            grep = "Tool output is not indexed; `memhtml trace grep` looks there too."
            return f"No session matches.{advice}\n\n{grep}"
        return f"No sessions to list.{advice}"

    def _message(self, width: int) -> list[Line]:
        picker = self._picker
        note = picker.answer.note if picker.answer.is_indexed and not picker.reading else ""
        message = picker.message or picker.updater.status or note
        return _paragraphs(message, width, WARNING)[:_MOST_MESSAGE_LINES]

    def _keys(self, width: int) -> Line:
        picker = self._picker
        can_resume = picker.row and not picker.resumability.obstacle(picker.row.session)
        resume = {"Enter": "resume"} if can_resume else {}
        resume |= {"^Y": "copy command"} if picker.row and picker.row.session.resume else {}
        if not picker.answer.is_indexed:
            keys = ({} if picker.updater.is_indexing else {"Enter": "index"}) | {"Esc": "quit"}
        elif picker.reading:
            matches = {"n N": "matches"} if picker.answer.searched else {}
            keys = {"Esc": "back", "↑↓ Space": "scroll"} | matches | resume
        else:
            read = {"^O": "read"} if picker.row else {}
            widen = {"Tab": "narrow" if picker.question.is_wide else "all projects"}
            is_widest = picker.answer.is_from_all and not picker.question.is_wide
            keys = resume | read | ({} if is_widest else widen) | {"Esc": "quit"}
        line: Line = []
        for key, meaning in keys.items():
            hint = [(ACCENT, f"  {key}"), (DIM, f" {meaning} ")]
            line += hint if line_cells([*line, *hint]) <= width else []
        return line


def _reader(passage: Passage, width: int, height: int) -> list[Line]:
    text = passage.lines(width, height - 2)
    title = clipped(title_of(passage.page.session), width)
    return [[(BOLD, title)], rule(_extent(passage), width), *text]


def _extent(passage: Passage) -> str:
    page = passage.page
    facts = [
        f"turn {passage.turn:,} of {page.turn_count:,}",
        page.commit_count and counted(page.commit_count, "commit"),
        page.pull_request_count and counted(page.pull_request_count, "pull request"),
    ]
    return " · ".join(str(fact) for fact in facts if fact)


def _paragraphs(text: str, width: int, style: str) -> list[Line]:
    lines = (line for paragraph in text.splitlines() for line in wrap(paragraph, width - 2))
    return [[(style, f"  {line}")] for line in lines]


def _filled(lines: list[Line], height: int) -> list[Line]:
    return lines[:height] + [[] for _ in range(height - len(lines))]
