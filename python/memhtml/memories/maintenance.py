"""Rebuilds and updates the memory index on request, and reports on it and on the store."""

import os
import sqlite3
from collections.abc import Mapping
from datetime import datetime
from importlib.util import find_spec
from types import MappingProxyType
from typing import Literal, NamedTuple

from memhtml import settings
from memhtml.errors import UnavailableError
from memhtml.memories import embedding_model, vectors
from memhtml.memories.index import (
    MEMORIES,
    SkippedFile,
    current_index,
    finish_killed_change,
    refresh_index,
    skipped_files,
)
from memhtml.memories.paths import is_memory_path
from memhtml.memories.stamps import FileChanges, present_stamps
from memhtml.shared import installation, instants
from memhtml.shared.git import Git
from memhtml.storage.database import get_meta, named_rows, set_meta
from memhtml.storage.state import STATE
from memhtml.storage.store_folder import StoreFolder

_EMBED_MODEL = f"{embedding_model.MODEL}@{embedding_model.DIMENSIONS}"
_IN_USE = "content_hash IN (SELECT content_hash FROM memories)"


class IndexRebuilt(NamedTuple):
    """What the index holds after it was made afresh."""

    mode: Literal["rebuild"]
    head_sha: str | None
    files_indexed: int
    chunks_indexed: int
    edges_indexed: int
    embeddings_written: int
    embeddings_preserved: int
    skipped: tuple[SkippedFile, ...]


class IndexUpdated(NamedTuple):
    """What an update of the index found changed."""

    mode: Literal["update"]
    head_sha: str | None
    unchanged: bool
    added: int
    modified: int
    removed: int
    renamed: int
    dirty: int
    """The memory files with changes that are not committed."""
    embeddings_written: int
    skipped: tuple[SkippedFile, ...]


class MemoryIndexStatus(NamedTuple):
    """What the memory index holds, and when it last changed."""

    mode: Literal["status"]
    head_sha: str | None
    embed_dim: int
    embed_model_matches: bool
    configured_embed_model: str
    rebuilt_at: datetime | None
    updated_at: datetime | None
    files: int
    active_files: int
    chunks: int
    embeddings: int
    edges: int
    tags: int
    entities: int
    derived_edges: int
    embed_model: str
    vector_coverage: float
    vector_coverage_floor: float
    has_state: bool
    skipped: tuple[SkippedFile, ...]


class MemoryHealth(NamedTuple):
    """The state of a store's memories: their repository, their number and their index."""

    root: str
    head_sha: str | None
    dirty: bool
    dirty_paths: tuple[str, ...]
    counts_by_type: Mapping[str, int]
    """Of the memories that are not archived."""
    archived_count: int
    edges: int
    derived_edges: int
    chunks: int
    embeddings: int
    index_fresh: bool
    index_head_sha: str | None
    embedder_up: bool
    embed_model: str
    vector_coverage: float
    vector_coverage_floor: float
    has_state: bool
    skipped: tuple[SkippedFile, ...]


class _IndexCounts(NamedTuple):
    """How much of each thing the index holds. A chunk is a distinct text."""

    files: int
    active_files: int
    chunks: int
    embeddings: int
    edges: int
    tags: int
    entities: int


def rebuild_index(
    store: StoreFolder, *, embed: bool | None = None, force: bool = False
) -> IndexRebuilt:
    """Makes the index afresh from the files, in one transaction.

    `embed` downloads the model; None uses it if it is there. `force` drops cached vectors.
    """
    from memhtml.memories.indexing import index_differences

    if embed and settings.is_on("MEMHTML_EMBED"):
        _fetch_model(store, again=force)
    finish_killed_change(store)
    with MEMORIES.tables(store) as tables:
        db = tables.conn
        tables.execute("INSERT INTO memories_fts (memories_fts) VALUES ('delete-all')")
        for name in ("files", "memories", "labels"):
            tables.table(name).delete_where()
        index_differences(store, db, present_stamps(store))
        tables.table("vectors").delete_where(None if force else f"NOT {_IN_USE}")
        set_meta(db, "rebuilt_at", get_meta(db, "updated_at"))
        counts, skipped = _counts(db), skipped_files(db)
    return IndexRebuilt(
        mode="rebuild",
        head_sha=Git(store).commit_of(),
        files_indexed=counts.files,
        chunks_indexed=counts.chunks,
        edges_indexed=counts.edges,
        embeddings_written=0 if embed is False else vectors.embed_missing(store),
        embeddings_preserved=counts.embeddings,
        skipped=skipped,
    )


def update_index(store: StoreFolder, *, embed: bool = True) -> IndexUpdated:
    """Indexes the files that changed, as any query would, and says what it found."""
    changes, git = refresh_index(store), Git(store)
    with MEMORIES.read(store) as db:
        skipped = skipped_files(db)
    return IndexUpdated(
        mode="update",
        head_sha=git.commit_of(),
        unchanged=changes == FileChanges(),
        added=changes.added,
        modified=changes.modified,
        removed=changes.removed,
        renamed=changes.renamed,
        dirty=sum(map(is_memory_path, git.dirty_paths())),
        embeddings_written=vectors.embed_missing(store) if embed else 0,
        skipped=skipped,
    )


def index_status(store: StoreFolder) -> MemoryIndexStatus:
    """Counts what the memory index holds, once it is up to date."""
    with current_index(store) as db:
        return MemoryIndexStatus(
            mode="status",
            head_sha=Git(store).commit_of(),
            embed_dim=embedding_model.DIMENSIONS,
            embed_model_matches=True,
            configured_embed_model=_EMBED_MODEL,
            rebuilt_at=_time_noted(db, "rebuilt_at"),
            updated_at=_time_noted(db, "updated_at"),
            **_counts(db)._asdict(),
            derived_edges=0,
            embed_model=_EMBED_MODEL,
            vector_coverage=vectors.coverage(db),
            vector_coverage_floor=vectors.COVERAGE_FLOOR,
            has_state=STATE.exists(store),
            skipped=skipped_files(db),
        )


def memory_health(store: StoreFolder) -> MemoryHealth:
    """Sums up a store's memories."""
    git = Git(store)
    with current_index(store) as db:
        by_type = "SELECT type, count(*) FROM memories WHERE NOT archived GROUP BY type"
        head, dirty, counts = git.commit_of(), git.dirty_paths(), _counts(db)
        return MemoryHealth(
            root=store.path,
            head_sha=head,
            dirty=bool(dirty),
            dirty_paths=tuple(dirty),
            counts_by_type=MappingProxyType(dict(db.execute(by_type))),
            archived_count=counts.files - counts.active_files,
            edges=counts.edges,
            derived_edges=0,
            chunks=counts.chunks,
            embeddings=counts.embeddings,
            # `current_index` has just made it so.
            index_fresh=True,
            index_head_sha=head,
            embedder_up=embedding_model.is_available(store),
            embed_model=_EMBED_MODEL,
            vector_coverage=vectors.coverage(db),
            vector_coverage_floor=vectors.COVERAGE_FLOOR,
            has_state=STATE.exists(store),
            skipped=skipped_files(db),
        )


def _counts(db: sqlite3.Connection) -> _IndexCounts:
    query = f"""SELECT
        (SELECT count(*) FROM memories) AS files,
        (SELECT count(*) FROM memories WHERE NOT archived) AS active_files,
        (SELECT count(DISTINCT content_hash) FROM memories) AS chunks,
        (SELECT count(*) FROM vectors WHERE {_IN_USE}) AS embeddings,
        (SELECT coalesce(sum(edges), 0) FROM memories) AS edges,
        (SELECT count(DISTINCT value) FROM labels WHERE kind = 'tag') AS tags,
        (SELECT count(DISTINCT value) FROM labels WHERE kind = 'entity') AS entities"""
    return _IndexCounts(**named_rows(db, query).fetchone())


def _time_noted(db: sqlite3.Connection, key: str) -> datetime | None:
    return instants.to_datetime_or_none(instants.from_iso_or_none(get_meta(db, key)))


def _fetch_model(store: StoreFolder, *, again: bool) -> None:
    if not all(map(find_spec, (*embedding_model.LIBRARIES, "huggingface_hub"))):
        message = "the vector arm needs the embed extra"
        raise UnavailableError(message, [installation.command_to_add("embed")])
    if again or not os.path.isdir(embedding_model.model_folder(store)):
        from memhtml.memories.embedder import download_model

        download_model(store)
