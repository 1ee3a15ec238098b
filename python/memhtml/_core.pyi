"""The Rust core. Its long calls release the GIL and answer Ctrl-C."""

from collections.abc import Iterable, Sequence
from typing import Literal, Self, TypeVar, final

from memhtml.kinds import Host
from memhtml.records import Chunk, Match, Problem, Resume, TurnKey, Words

__all__ = [
    "CONSOLIDATOR_MARKER",
    "PLACEHOLDER",
    "VERSION",
    "FileLock",
    "Grep",
    "Scan",
    "Terms",
    "Transcript",
    "Walk",
    "document_words",
    "redact",
    "searchable",
    "turn_key",
    "unstemmed",
]

_Key = TypeVar("_Key")

VERSION: str
CONSOLIDATOR_MARKER: str
"""A session whose first prompt opens with this yields no turns."""
PLACEHOLDER: str
"""What stands in for a secret."""

@final
class Transcript:
    """A file that a walk found, as it was then."""

    @property
    def path(self) -> bytes: ...
    @property
    def host(self) -> Host: ...
    @property
    def slug(self) -> str: ...
    @property
    def session_id(self) -> str | None:
        """The session that the path names. Records may name a parent instead."""
    @property
    def is_subagent(self) -> bool: ...
    @property
    def mtime_ns(self) -> int: ...

@final
class Walk:
    """Lists and stats the transcripts under some roots, in the background, opening none."""

    def __new__(cls, roots: Sequence[str]) -> Self: ...
    def transcripts(self) -> list[Transcript]: ...
    def problems(self) -> list[Problem]: ...
    def files_per_root(self) -> list[int]: ...
    def compare(
        self, stored: Iterable[tuple[bytes, int, int, int]], *, full: bool
    ) -> tuple[list[Transcript], list[bytes]]:
        """The transcripts to read, and the stored paths that the walk did not find.

        `stored` gives each known file's path, size, mtime and reader version.
        """

@final
class Scan:
    """Reads transcripts on worker threads, from their watermarks where those still hold.

    Each file yields its chunks in order and ends with a last chunk or a problem. `typed` keeps
    only what a person typed; `opening` stops at the working directory and keeps no turns.
    """

    def __new__(
        cls,
        jobs: Iterable[tuple[Transcript, Resume | None]],
        *,
        reading: Literal["everything", "typed", "opening"] = "everything",
    ) -> Self: ...
    def __iter__(self) -> Self: ...
    def __next__(self) -> Chunk | Problem: ...

@final
class Grep:
    """Searches commands and tool text, up to `most` matches a file. A bad pattern is a ValueError.

    Yields, in the order given, the position of each transcript that had matches or a problem.
    """

    def __new__(
        cls,
        transcripts: Sequence[Transcript],
        pattern: str,
        *,
        regex: bool,
        ignore_case: bool,
        most: int,
    ) -> Self: ...
    def __iter__(self) -> Self: ...
    def __next__(self) -> tuple[int, list[Match], Problem | None]: ...

@final
class Terms:
    """Finds a query's words in text. A term is its text and whether it is a prefix."""

    def __new__(cls, terms: Sequence[tuple[str, bool]]) -> Self: ...
    def best_snippet(self, rows: Iterable[tuple[_Key, bytes]]) -> tuple[_Key, str] | None:
        """The first of the UTF-8 texts where the most words meet, and an excerpt of it."""
    def spans(self, text: str) -> list[tuple[int, int]]: ...

@final
class FileLock:
    """An exclusive lock on an existing file, which the system releases if the process dies."""

    def __new__(cls, path: str) -> Self: ...
    def try_acquire(self) -> bool: ...
    def fileno(self) -> int | None:
        """On Unix, a descriptor: a child process that inherits it holds the lock too."""
    def close(self) -> None: ...

def redact(text: str) -> str:
    """Replaces recognisable secrets, and lone surrogates. Doing it twice changes nothing more."""

def searchable(utf8: bytes) -> bytes:
    """The text's words, folded and stemmed, each followed by a space: for index and query alike."""

def unstemmed(utf8: bytes) -> bytes:
    """The same without stemming, for the start of a prefix query."""

def document_words(turns: Iterable[tuple[int, bytes]]) -> Words:
    """What a scan gives for these turns, each a role and UTF-8 text."""

def turn_key(uuid: str) -> TurnKey: ...
