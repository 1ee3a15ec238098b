"""The typed records that the Rust core hands over. Times are milliseconds since the epoch."""

from typing import Literal, NamedTuple, Protocol

from memhtml.kinds import Host

TurnKey = bytearray | str
"""A turn's id: the sixteen bytes of a canonical uuid, or else its text."""
Words = tuple[bytearray, bytearray, bytearray, bytearray]
"""The searchable words of the first prompt, later prompts, replies and subagents' replies."""

# These come by the hundred thousand. They are plain tuples of the types that sqlite3 binds
# fastest, and a turn's text is never decoded on its way to the index.
Turn = tuple[TurnKey, int, int | None, bytearray]
"""key, the role's place in `ROLES`, time, redacted text in UTF-8"""
Touch = tuple[str, int, str]
"""path, 1 if written and 0 if read, the successful calls as words: `key:time:is_replay`"""
Call = tuple[int, str, bool, int | None, bool]
"""a hash of its id, path, whether it wrote, time, whether it is marked as a fork's replay"""


class TranscriptFile(Protocol):
    @property
    def path(self) -> bytes: ...
    @property
    def host(self) -> Host: ...
    @property
    def slug(self) -> str: ...


class Watermark(NamedTuple):
    size: int
    mtime_ns: int
    inode: int
    byte_offset: int
    fingerprint: int
    reader_version: int


class Facts(NamedTuple):
    """What a file says up to its watermark."""

    session_id: str | None = None
    is_subagent: bool = False
    is_consolidator: bool = False
    cwd: str | None = None
    git_branch: str | None = None
    started_at: int | None = None
    ended_at: int | None = None
    ai_title: str | None = None
    custom_title: str | None = None
    turn_count: int = 0
    dialogue_bytes: int = 0


class Tally(NamedTuple):
    records: int
    session_records: int
    damaged_lines: int
    oversized_lines: int
    unknown_types: dict[str, int]
    approximate_bytes: int
    """The memory that the chunk takes."""


class Chunk(NamedTuple):
    """A stretch of a file, from `start` to its watermark. At 0 it replaces what came before."""

    transcript: TranscriptFile
    is_tail: bool
    is_last: bool
    start: int
    watermark: Watermark
    facts: Facts
    open_calls: list[Call]
    turns: list[Turn]
    document: tuple[int, Words]
    """The part of the file's dialogue that the turns are in, and their words."""
    touches: list[Touch]
    summaries: list[tuple[str, str]]
    tally: Tally


Resume = tuple[Watermark, Facts, list[Call], list[str]]
"""What a tail needs from earlier runs: watermark, facts, open calls and the uuids of the turns."""


class Problem(NamedTuple):
    """A file or folder that could not be read."""

    path: str
    reason: str


class Match(NamedTuple):
    at: int | None
    channel: Literal["input", "output", "command"]
    before: str
    matched: str
    after: str


def turn_uuid(key: TurnKey) -> str:
    if isinstance(key, str):
        return key
    digits = key.hex()
    return f"{digits[:8]}-{digits[8:12]}-{digits[12:16]}-{digits[16:20]}-{digits[20:]}"
