"""Dialogue from somewhere other than a transcript, in the shape that the writer takes."""

from typing import NamedTuple

from memhtml._core import document_words
from memhtml.kinds import Host
from memhtml.records import Chunk, Facts, Tally, Turn, Watermark


class ImportedFile(NamedTuple):
    path: bytes
    host: Host
    slug: str


def imported_chunk(
    file: ImportedFile, facts: Facts, turns: list[Turn], size: int, mtime_ns: int
) -> Chunk:
    """No reader has version 0, so a transcript that is found at its path is read from the start."""
    return Chunk(
        file,
        is_tail=False,
        is_last=True,
        start=0,
        watermark=Watermark(size, mtime_ns, 0, size, 0, reader_version=0),
        facts=facts._replace(turn_count=len(turns)),
        open_calls=[],
        turns=turns,
        document=(0, document_words((role, bytes(text)) for _, role, _, text in turns)),
        touches=[],
        summaries=[],
        tally=Tally(1, 1, 0, 0, {}, sum(len(turn[3]) for turn in turns)),
    )
