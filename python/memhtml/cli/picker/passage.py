"""A session's turns as text to scroll through. Only what comes on the screen is wrapped."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import TYPE_CHECKING, NamedTuple

from memhtml.cli.display.calls import calls_as_text
from memhtml.cli.display.cells import wrap
from memhtml.cli.display.layout import Spans, when
from memhtml.cli.picker.text import ACCENT, BOLD, DIM, Line, highlighted

if TYPE_CHECKING:
    from memhtml.traces.calls import Call
    from memhtml.traces.show import SessionPage, Turn

_LEAD_IN = 2
"""The lines that are shown above a match."""


class _Paragraph(NamedTuple):
    text: str
    turn: int
    style: str = ""
    is_heading: bool = False


class _Position(NamedTuple):
    paragraph: int
    line: int = 0


class Passage:
    """Some or all of a session's turns, and how far they are scrolled."""

    def __init__(self, page: "SessionPage", spans: Spans, snippet: str = "") -> None:
        """It opens at the turn that the page is around, where that has the `snippet`."""
        self.page = page
        self._spans = spans
        turns = chain.from_iterable(map(_paragraphs_of, page.turns))
        self._paragraphs = [*_calls(page.leading_calls, 1), *turns] or [
            _Paragraph(text="Nothing was said in this session.", turn=0, style=DIM)
        ]
        self._width, self._height = 0, 1
        self._wrapped: dict[int, list[str]] = {}
        self._top = _Position(0)
        self._focus = self._best_paragraph(snippet)
        self._is_scrolled = False

    @property
    def turn(self) -> int:
        """The number of the turn at the top of the screen."""
        return self._paragraphs[self._top.paragraph].turn

    def lines(self, width: int, height: int) -> list[Line]:
        """What a pane of this size shows."""
        self._height = max(height, 1)
        if width != self._width:
            self._width, self._wrapped = width, {}
            self._top = _Position(self._top.paragraph)
            if not self._is_scrolled and self._focus is not None:
                self._show(self._focus)
        return [self._line(each) for each in islice(self._onwards(self._top), self._height)]

    def scroll(self, lines: int) -> None:
        """Moves down, or up if `lines` is negative, as far as there is text."""
        walk = self._onwards(self._top) if lines > 0 else self._backwards(self._top)
        *_, target = islice(walk, abs(lines) + 1)
        self._top = min(target, max(self._last_top(), self._top))
        self._is_scrolled = True

    def turn_pages(self, pages: int) -> None:
        """Scrolls by screens, which overlap by a line."""
        self.scroll(pages * max(self._height - 1, 1))

    def go_to_edge(self, *, end: bool) -> None:
        """Shows the start or the end."""
        self._top, self._is_scrolled = self._last_top() if end else _Position(0), True

    def seek_match(self, step: int) -> bool:
        """Goes to the next or previous paragraph with a word of the query, if there is one."""
        is_at_focus = self._focus is not None and not self._is_scrolled
        start = (self._focus or 0) + step if is_at_focus else self._top.paragraph + min(step, 0)
        for number in range(start, len(self._paragraphs) if step > 0 else -1, step):
            if self._matches(number):
                self._focus, self._is_scrolled = number, False
                self._show(number)
                return True
        return False

    def _matches(self, number: int) -> list[tuple[int, int]]:
        paragraph = self._paragraphs[number]
        return [] if paragraph.is_heading else self._spans(paragraph.text)

    def _best_paragraph(self, snippet: str) -> int | None:
        quoted = set(snippet.split())

        def merit(number: int) -> tuple[int, int]:
            text = self._paragraphs[number].text
            words = {text[start:end].casefold() for start, end in self._matches(number)}
            return len(words), len(quoted.intersection(text.split())) if words else 0

        wanted = self.page.around_number
        of_turn = (number for number, each in enumerate(self._paragraphs) if each.turn == wanted)
        return max(of_turn, key=merit, default=None)

    def _show(self, number: int) -> None:
        """Starts at the turn's heading if the match is then in the upper half, else just above."""
        counts = [len(self._spans(line)) for line in self._lines_of(number)]
        match = _Position(number, counts.index(max(counts)))
        above = list(islice(self._backwards(match), max(self._height // 2, 1)))
        headings = (each for each in above if self._paragraphs[each.paragraph].is_heading)
        self._top = next(headings, above[: _LEAD_IN + 1][-1])

    def _last_top(self) -> _Position:
        last = len(self._paragraphs) - 1
        end = _Position(last, len(self._lines_of(last)) - 1)
        *_, top = islice(self._backwards(end), self._height)
        return top

    def _onwards(self, start: _Position) -> Iterator[_Position]:
        for number in range(start.paragraph, len(self._paragraphs)):
            first = start.line if number == start.paragraph else 0
            yield from (_Position(number, n) for n in range(first, len(self._lines_of(number))))

    def _backwards(self, start: _Position) -> Iterator[_Position]:
        for number in range(start.paragraph, -1, -1):
            last = start.line if number == start.paragraph else len(self._lines_of(number)) - 1
            yield from (_Position(number, n) for n in range(last, -1, -1))

    def _lines_of(self, number: int) -> list[str]:
        if number not in self._wrapped:
            self._wrapped[number] = wrap(self._paragraphs[number].text, max(self._width - 2, 10))
        return self._wrapped[number]

    def _line(self, position: _Position) -> Line:
        paragraph = self._paragraphs[position.paragraph]
        text = self._lines_of(position.paragraph)[position.line]
        if paragraph.is_heading:
            role, gap, rest = text.partition(" ")
            return [(paragraph.style, role), (DIM, gap + rest)]
        return [("", "  "), *highlighted(text, self._spans, paragraph.style)]


def _paragraphs_of(turn: "Turn") -> Iterator[_Paragraph]:
    heading = f"{turn.role}  {when(turn.at).strip()}{'  withdrawn' * turn.withdrawn}"
    style = ACCENT if turn.role == "user" else BOLD
    yield _Paragraph(text=heading, turn=turn.number, style=style, is_heading=True)
    yield from (_Paragraph(text=line, turn=turn.number) for line in turn.text.splitlines())
    yield from _calls(turn.calls, turn.number)
    yield _Paragraph(text="", turn=turn.number)


def _calls(calls: Sequence["Call"], turn: int) -> Iterator[_Paragraph]:
    lines = calls_as_text(calls).splitlines()
    return (_Paragraph(text=line, turn=turn, style=DIM) for line in lines)
