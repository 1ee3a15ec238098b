"""Lets the walk of the transcripts begin before a command has loaded and knows its roots."""

from collections.abc import Sequence

from memhtml._core import Walk

_begun: dict[tuple[str, ...], Walk] = {}


def begin_walk(likely_roots: Sequence[str]) -> None:
    """It only lists and stats, and is wasted if no one asks for just these roots."""
    _begun[tuple(likely_roots)] = Walk(likely_roots)


def walk_of(roots: Sequence[str]) -> Walk:
    """The walk that was begun, once; otherwise a new one."""
    return _begun.pop(tuple(roots), None) or Walk(roots)
