"""Keeps the full-text index in step with the turns.

A document is one part of one file's dialogue, at most about a megabyte, so an append costs the
same however long the session is. A session's first document also carries its title and opening.
"""

import sqlite3
from collections.abc import Iterable
from typing import NamedTuple

from memhtml.database import IN_LIST, as_list
from memhtml.traces.store import insert_rows


class Document(NamedTuple):
    file_id: int
    part: int
    session_id: str
    first_turn: int
    last_turn: int
    title: str | None = None
    opening_turn: int | None = None


_COLUMNS = "title, opening, prompts, replies, subagents"
_JOINED = """(SELECT group_concat(text, char(10)) FROM turns
              WHERE turns.id BETWEEN first_turn AND last_turn AND {})"""
_SOURCES = [
    "title",
    "(SELECT text FROM turns WHERE turns.id = opening_turn)",
    _JOINED.format("role = 'user' AND turns.id IS NOT opening_turn"),
    _JOINED.format("role = 'assistant'"),
    _JOINED.format("role = 'subagent'"),
]
_TEXTS = ", ".join(f"searchable(CAST({source} AS BLOB))" for source in _SOURCES)


def of_sessions(db: sqlite3.Connection, session_ids: Iterable[str]) -> dict[Document, int]:
    """The sessions' documents, each with its id."""
    rows = db.execute(f"SELECT * FROM documents WHERE session_id {IN_LIST}", [as_list(session_ids)])
    return {Document(*fields): document_id for document_id, *fields in rows}


def remove(db: sqlite3.Connection, document_ids: list[int]) -> None:
    """Call this while the turns still exist: FTS5 needs a document's text to delete it."""
    if not document_ids:
        return
    ids = [as_list(document_ids)]
    db.execute(
        f"""INSERT INTO documents_fts (documents_fts, rowid, {_COLUMNS})
            SELECT 'delete', id, {_TEXTS} FROM documents WHERE id {IN_LIST}""",
        ids,
    )
    db.execute(f"DELETE FROM documents WHERE id {IN_LIST}", ids)


def add(db: sqlite3.Connection, documents: list[Document]) -> None:
    (newest,) = db.execute("SELECT coalesce(max(id), 0) FROM documents").fetchone()
    insert_rows(db, "documents", "NULL, ?, ?, ?, ?, ?, ?, ?", documents)
    _index_after(db, newest)


def reindex(db: sqlite3.Connection) -> None:
    """Builds the index anew, which also leaves no trace of removed documents in it."""
    db.execute("INSERT INTO documents_fts (documents_fts) VALUES ('delete-all')")
    _index_after(db, 0)


def _index_after(db: sqlite3.Connection, document_id: int) -> None:
    # One statement with ascending ids: FTS5 writes a segment whenever either is broken off.
    db.execute(
        f"""INSERT INTO documents_fts (rowid, {_COLUMNS})
            SELECT id, {_TEXTS} FROM documents WHERE id > ?""",
        [document_id],
    )
