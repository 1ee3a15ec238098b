"""Warnings from the library. They go to stderr, where text must not act on a terminal."""

import re
import sys

_CONTROLS = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"


def printable(text: str) -> str:
    """Text without control characters or direction overrides; newlines and tabs stay."""
    return text if text.isprintable() else re.sub(_CONTROLS, "\ufffd", text.replace("\r\n", "\n"))


def one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def note(message: str) -> None:
    sys.stderr.write(f"{printable(message)}\n")


def warn(message: str) -> None:
    note(f"warning: {one_line(message)}")
