"""Tells which memory files changed since they were indexed, without opening any."""

import os
import sqlite3
from typing import NamedTuple

from memhtml._core import stamp_files
from memhtml.memories.paths import BUCKETS, is_memory_name
from memhtml.storage.store_folder import StoreFolder

Stamps = dict[str, int]
"""For each HTML file and unreadable folder, a number that changes when it does."""


class FileChanges(NamedTuple):
    """How many files the index found changed, by kind of change."""

    added: int = 0
    modified: int = 0
    removed: int = 0
    renamed: int = 0


def indexed_stamps(db: sqlite3.Connection) -> Stamps:
    """The stamps that the files had when they were indexed."""
    return dict(db.execute("SELECT path, stamp FROM files"))


def present_stamps(store: StoreFolder) -> Stamps:
    """Walks the memory folders for the stamps that the files have now."""
    buckets = [bucket for bucket in BUCKETS if not os.path.islink(os.path.join(store, bucket))]
    files, unreadable = stamp_files(store.path, buckets)
    stamps = {path: stamp for path, stamp in files if is_memory_name(path.rpartition("/")[2])}
    stamps |= dict.fromkeys(unreadable, 0)
    if "".join(stamps).isascii():
        return stamps
    return {path.encode(errors="backslashreplace").decode(): n for path, n in stamps.items()}
