"""Measuring text in a terminal's cells, and fitting it into them."""

from unicodedata import normalize

import pytest

from memhtml.cli.display.cells import cells, wrap
from memhtml.cli.display.layout import clipped, size, wrapped


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("plain", 5),
        ("漢字", 4),
        ("🙂", 2),
        ("cafe\u0301", 4),
        ("a\u200bb", 2),
        ("น้ำมัน", 4),
        (normalize("NFD", "한글"), 4),
    ],
)
def test_wide_characters_fill_two_cells_and_marks_none(text, expected):
    assert cells(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"), [("漢字漢字", "漢…"), ("cafe\u0301", "cafe\u0301"), ("abcde", "abc…")]
)
def test_only_text_that_does_not_fit_is_clipped(text, expected):
    assert clipped(text, 4) == expected


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("a /some/path", ["a", "/some/path"]),
        ("a /much/longer/path", ["a /much/lo", "nger/path"]),
        ("0123456789   next", ["0123456789", "next"]),
        ("  indented", ["  indented"]),
        ("", [""]),
    ],
)
def test_only_a_word_that_no_line_can_hold_is_broken(text, lines):
    assert wrap(text, 10) == lines


@pytest.mark.parametrize("most", [None, 2])
def test_a_wide_character_never_crosses_the_edge_of_the_screen(monkeypatch, most):
    monkeypatch.setenv("COLUMNS", "41")
    assert max(map(cells, wrapped("漢" * 100, most=most))) <= 41


def test_a_small_size_is_not_rounded_to_nothing():
    assert size(296) == "296 B"
