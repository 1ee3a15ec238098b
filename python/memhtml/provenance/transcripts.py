"""The links that transcripts imply: a session's successful Read, Write and Edit calls."""

import os
import re
import sqlite3
from collections.abc import Iterable

from memhtml.memories import paths
from memhtml.provenance.holdings import Holdings
from memhtml.traces.scope import spellings
from memhtml.traces.touches import Touch, paths_touched_by, touches_of

_MEMORY_FILE = (
    r"(?:^|/)(?:CLAUDE(?:\.local)?\.md$|AGENTS\.md$|agents/memory/"
    r"|projects/[^/]+/memory/.+\.md$|agent-memory(?:-local)?/.+\.md$)"
)


def touches_by(
    root: str, db: sqlite3.Connection, holdings: Holdings, session_id: str, *, all_files: bool
) -> list[Touch]:
    files = paths_touched_by(db, session_id)
    if not all_files:
        tops = spellings(root)
        files = [f for f in files if _in_store(tops, f) or re.search(_MEMORY_FILE, _slashed(f))]
    return _attributed(root, holdings, touches_of(db, files, only=session_id))


def touches_on(
    root: str, db: sqlite3.Connection, holdings: Holdings, files: list[str]
) -> list[Touch]:
    """The calls on absolute paths."""
    return _attributed(root, holdings, touches_of(db, files))


def touches_on_memory(
    root: str, db: sqlite3.Connection, holdings: Holdings, path: str
) -> list[Touch]:
    places = {path, paths.live_path(path)}
    files = [os.path.join(top, *place.split("/")) for top in spellings(root) for place in places]
    return [touch for touch in touches_on(root, db, holdings, files) if touch.path == path]


def _attributed(root: str, holdings: Holdings, touches: Iterable[Touch]) -> list[Touch]:
    """The latest call for each session, file and kind. One in the store names its memory."""
    latest: dict[tuple[str, str, bool], Touch] = {}
    tops = spellings(root)
    for touch in sorted(touches, key=lambda touch: touch.at or 0):
        if path := _in_store(tops, touch.path):
            owner = holdings.owner(path, touch.at)
            if not owner and holdings.at(path):
                continue
            touch = touch._replace(path=owner.path if owner else path)
        latest[touch[:3]] = touch
    return list(latest.values())


def _in_store(tops: list[str], file: str) -> str | None:
    inside = (_slashed(file[len(top) + 1 :]) for top in tops if file.startswith(top + os.sep))
    return next(filter(paths.is_memory_path, inside), None)


def _slashed(file: str) -> str:
    return file.replace("\\", "/")
