"""The Rust core. Its long calls release the GIL and answer Ctrl-C.

Times are milliseconds since the epoch, and all text from a transcript is redacted.
"""

from collections.abc import Iterable, Sequence
from typing import Any, Literal, Protocol, Self, TypeAlias, final, type_check_only

__all__ = [
    "COLUMNS",
    "CONSOLIDATOR_MARKER",
    "HOST_NAMES",
    "PLACEHOLDER",
    "REDACTION_VERSION",
    "VERSION",
    "Assessed",
    "Batch",
    "EntryRows",
    "FileLock",
    "Grep",
    "Match",
    "Opening",
    "Problem",
    "Ranker",
    "Scan",
    "Searched",
    "SessionJob",
    "Tally",
    "Terms",
    "Transcript",
    "TypedPrompt",
    "TypedSession",
    "Walk",
    "Words",
    "document_words",
    "edit_distance",
    "folded_words",
    "path_key",
    "read_openings",
    "read_typed",
    "redact",
    "redact_surely",
    "searchable",
    "stamp_files",
    "stem",
    "turn_key",
]

_Turns: TypeAlias = Iterable[tuple[int, int, bytes]]
"""Rows of an id, a role and UTF-8 text."""
_Calls: TypeAlias = Iterable[tuple[int, int, int, bytes, bytes]]
"""Rows of an id, an action, an outcome, a target and a detail."""

@type_check_only
class _Word(Protocol):
    """As `fts_query.Word` has it."""

    @property
    def stems(self) -> Sequence[str]: ...
    @property
    def places(self) -> Sequence[int]: ...
    @property
    def prefix(self) -> str: ...
    @property
    def parts(self) -> Sequence[str]: ...

VERSION: str
CONSOLIDATOR_MARKER: str
"""A session whose first prompt opens with this yields no turns or calls."""
PLACEHOLDER: str
"""What stands in for a secret."""
REDACTION_VERSION: int
"""Raised whenever a release redacts more."""
HOST_NAMES: list[str]
"""The hosts that have a parser."""
COLUMNS: dict[str, list[str]]
"""The columns of each kind of bulk row, in the order in which their values cross."""

@final
class Problem:
    """A file or folder that could not be read."""

    path: str
    reason: str

@final
class Transcript:
    """A file that a walk found, as it was then."""

    path: bytes
    name: str
    """What it is called wherever it lies, without its endings."""
    host: str
    slug: str
    session_id: str
    is_subagent: bool
    is_owner_certain: bool
    """If not, only its opening says whose it is, and `session_id` is the path's guess."""
    mtime_ns: int
    size: int
    stamp: int
    """Stands for its path, size and time, and for this version of the reader."""

@final
class Walk:
    """Lists and stats the transcripts under some roots, in the background, opening none."""

    def __new__(cls, roots: Sequence[str]) -> Self: ...
    def transcripts(self) -> list[Transcript]:
        """With the sessions in databases, each at the database's path followed by its id."""
    def problems(self) -> list[Problem]:
        """Those of a database are known only after `transcripts` or `compare`."""
    def transcript_count(self) -> int: ...
    def compare(
        self, stamps: Sequence[int], contents: Sequence[Sequence[int]] = ...
    ) -> tuple[list[Transcript], set[int]]:
        """The transcripts that have none of the stamps, and the stamps that none of them has.

        With an earlier walk's `database_contents`, an unchanged database is not opened.
        """
    def database_contents(self) -> list[list[int]]:
        """Each database's stamp, followed by those of its sessions."""
    def has_lost(self, path: str) -> bool:
        """Whether this was a session of a database that could be read, and no longer has it."""
    def digest(self) -> int:
        """One number that stands for all that it found."""
    def with_stamp(self, stamp: int) -> Transcript | None: ...
    def titles_stamp(self) -> int:
        """Changes when any of the files does in which hosts keep the names of sessions."""
    def read_titles(self) -> tuple[dict[str, str], list[Problem]]:
        """The names in those files, by session."""

@final
class Opening:
    """What the start of a transcript says."""

    transcript: Transcript
    """With its true owner."""
    holds_session: bool
    is_consolidator: bool
    cwd: str | None
    git_branch: str | None
    started_at: int | None
    ai_title: str | None
    custom_title: str | None

def read_openings(transcripts: Sequence[Transcript]) -> tuple[list[Opening], list[Problem]]: ...

@final
class SessionJob:
    """A session to read, with the files that hold it today. It can be run once."""

    def __new__(
        cls, session_id: str, transcripts: Sequence[Transcript], given_title: str | None = None
    ) -> Self: ...
    def add_archived(
        self,
        *,
        number: int,
        sources: Iterable[tuple[Any, ...]],
        turns: Iterable[tuple[Any, ...]],
        calls: Iterable[tuple[Any, ...]],
        gone: Sequence[int],
    ) -> None:
        """Tells it what the archive holds, as rows of `COLUMNS`, and which sources have gone."""

@final
class Scan:
    """Brings sessions up to date on worker threads, and yields the rows that change.

    New sessions get the numbers after `last_number`. With `full`, no watermark is trusted.
    """

    def __new__(
        cls, jobs: Iterable[SessionJob], *, last_number: int, full: bool = False
    ) -> Self: ...
    def __iter__(self) -> Self: ...
    def __next__(self) -> Batch: ...

@final
class Batch:
    """Rows that must be written together. Each list of rows is flat, in the order of `COLUMNS`."""

    sessions: list[Any]
    sources: list[Any]
    spent_sources: list[int]
    """The ids of sources that are gone and never held anything."""
    summaries: list[Any]
    turns: EntryRows
    calls: EntryRows
    words: list[Words]
    """Of the added turns and calls, for the sessions with a new turn and no open call."""
    erases_text: bool
    """Some archived text is overwritten or removed."""
    tally: Tally

@final
class EntryRows:
    """The changes to the table of turns, or to that of calls."""

    added: list[Any]
    revised: list[Any]
    completed: list[Any]
    """Calls whose outcome another source has. Nothing else of them changes."""
    moved: list[Any]
    """Rows of `placements`: the entries whose place or marks changed, and nothing else."""
    removed: list[int]

@final
class Tally:
    """What reading did. `docs/tracing.md` explains the counts."""

    tailed: int
    rescanned: int
    bytes_read: int
    sessions_written: int
    prompts_written: int
    tails_merged: int
    damaged_lines: int
    oversized_lines: int
    unknown_types: dict[str, int]
    failures: list[Problem]
    oversized: list[Problem]

@final
class Words:
    """The searchable words of a run of turns and calls. Those go by their ids, with 0 for none."""

    first_turn: int
    last_turn: int
    first_call: int
    last_call: int
    first_prompt_turn: int | None
    has_open_call: bool
    size: int
    """The bytes of their text."""
    first_prompt: bytearray
    later_prompts: bytearray
    replies: bytearray
    subagents: bytearray
    commands: bytearray
    """With their error lines."""
    changes: bytearray
    """Written files, commits and pull requests."""

def document_words(turns: _Turns, calls: _Calls, *, most_bytes: int = ...) -> Words:
    """What a scan gives for these rows. It stops at `most_bytes` of turns, and as many of calls."""

@final
class TypedPrompt:
    uuid: str
    origin: str
    """What its copies in other sessions know it by, if not by its uuid. Otherwise empty."""
    is_replay: bool
    is_withdrawn: bool
    at: int | None
    text: str

@final
class TypedSession:
    session_id: str
    cwd: str | None
    started_at: int | None
    ended_at: int | None
    prompts: list[TypedPrompt]

def read_typed(jobs: Iterable[SessionJob]) -> tuple[list[TypedSession], list[Problem]]:
    """Only what people typed: no replies, pasted blocks or replayed plans."""

@final
class Match:
    """A match in a command or in a tool's text."""

    at: int | None
    channel: Literal["input", "output", "command"]
    excerpt: tuple[str, str, str]
    """The text before the match, the match, and the text after it."""
    is_spilled: bool
    """It is in a file of output, whose call any of the session's transcripts may hold."""
    position: int
    """Its record's, as the archive counts them. 0 until `Grep.locate` has found it."""
    call_position: int
    """That of the call which its record answers, else its own."""

@final
class Searched:
    position: int
    """The transcript's place among those given."""
    matches: list[Match]
    may_match: bool
    """True with no `matches` where some of its dialogue may match."""
    problem: Problem | None

@final
class Grep:
    """Searches commands and tool text, up to `most` matches a file. A bad pattern is a ValueError.

    Yields, in the order given, the transcripts that may match or had a problem.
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
    def excerpt(self, text: str) -> tuple[str, str, str] | None:
        """The first match in any text, as `Match.excerpt` has it."""
    @staticmethod
    def locate(transcript: Transcript, matches: Sequence[Match]) -> list[Match]:
        """The same matches, with the position and time of those whose records are in this file."""
    def __iter__(self) -> Self: ...
    def __next__(self) -> Searched: ...

@final
class Terms:
    """Finds a query's words in text."""

    def __new__(cls, words: Sequence[_Word]) -> Self: ...
    def spans(self, text: str) -> list[tuple[int, int]]: ...

@final
class Assessed:
    """How well a session matches, and the excerpt that shows why."""

    score: float
    snippet: str
    kind: (
        Literal["prompt", "reply", "command", "error", "file", "commit", "pull request", "place"]
        | None
    )
    turn: int | None
    call: int | None
    """The id of the row that the snippet is from."""
    spellings: list[str]
    """How the session spells the words, folded."""

class _Candidate(Protocol):
    @property
    def title(self) -> str: ...
    @property
    def opening_turn(self) -> int: ...
    @property
    def turns(self) -> _Turns: ...
    @property
    def calls(self) -> _Calls: ...
    @property
    def places(self) -> str: ...

@final
class Ranker:
    """Scores sessions by where a query's words meet in their text. A rare word weighs more."""

    def __new__(
        cls, words: Sequence[_Word], weights: Sequence[float], *, mean_bytes: float
    ) -> Self: ...
    def assess(self, candidates: Iterable[_Candidate]) -> list[Assessed]:
        """Other threads read the earlier ones while this one fetches the rows of the next."""

@final
class FileLock:
    """An exclusive lock on an existing file, which the system releases if the process dies."""

    def __new__(cls, path: str) -> Self: ...
    def try_acquire(self) -> bool: ...
    def fileno(self) -> int | None:
        """On Unix, a descriptor: a child process that inherits it holds the lock too."""
    def close(self) -> None: ...

def stamp_files(root: str, folders: Sequence[str]) -> tuple[list[tuple[str, int]], list[str]]:
    """The files below some folders of `root`, each with a number that changes when it does.

    Also the folders that may not be read. Hidden names are left out, and no link is followed.
    """

def redact(text: str) -> str:
    """Replaces recognisable secrets, and lone surrogates. Doing it twice changes nothing more."""

def redact_surely(text: str) -> str:
    """Like `redact`, with only the rules that are almost never wrong."""

def searchable(utf8: bytes) -> bytes:
    """The text as an index takes it: folded stems, the parts of camelCase names, and a break."""

def folded_words(text: str) -> list[tuple[str, list[str]]]:
    """Each word without case and optional marks, and its parts if it is a camelCase name."""

def stem(folded: str) -> str: ...
def edit_distance(one: str, other: str) -> int:
    """Counts letters added, dropped, changed, or swapped with their neighbour."""

def turn_key(uuid: str) -> bytearray | str:
    """A turn's id as the archive stores it."""

def path_key(path: str) -> int:
    """The hash by which the archive looks up the calls on a file."""
