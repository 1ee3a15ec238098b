"""Measures text in a terminal's cells, and fits it into them.

Importing `wcwidth` takes longer than most commands do, so Python's own tables are used.
"""

from functools import cache

from memhtml.shared.printable import printable

_SOFT_HYPHEN = "\xad"


def cells(text: str) -> int:
    """The columns that printable text fills, counted by the character."""
    return len(text) if text.isascii() else sum(map(_cells_of, text))


def end_of_fit(text: str, start: int, width: int) -> int:
    """Where the longest piece ends that begins at `start` and fits this width."""
    if text[start : start + width + 1].isascii():
        return min(start + max(width, 0), len(text))
    for place in range(start, len(text)):
        if (width := width - _cells_of(text[place])) < 0:
            return place
    return len(text)


def wrap(paragraph: str, width: int) -> list[str]:
    """One line of text as lines that fit. Only a word that no line can hold is broken."""
    text, lines, start = printable(paragraph).expandtabs(4).rstrip(), [], 0
    while (end := max(end_of_fit(text, start, width), start + 1)) < len(text):
        space = text.rfind(" ", start, end + 1)
        if space == end or (space > start and _word_fits(text, space + 1, width)):
            end = space
        lines.append(text[start:end].rstrip())
        start = end
        while text[start] == " ":
            start += 1
    return [*lines, text[start:]]


def _word_fits(text: str, start: int, width: int) -> bool:
    end = end_of_fit(text, start, width)
    return end == len(text) or " " in text[start : end + 1]


@cache
def _cells_of(character: str) -> int:
    from unicodedata import category, east_asian_width

    is_invisible = category(character) in ("Mn", "Me", "Cf") and character != _SOFT_HYPHEN
    # The vowel and the last consonant of a decomposed Korean syllable share its first cells.
    if is_invisible or "\u1160" <= character <= "\u11ff":
        return 0
    return 2 if east_asian_width(character) in "WF" else 1
