"""Keeps the full-text index in step with the turns.

A document is one part of one file's dialogue, at most about a megabyte, so an append costs the
same however long the session is. A session's first document also carries its title and opening.
"""

import sqlite3
from collections.abc import Iterable
from operator import itemgetter
from typing import NamedTuple

from memhtml._core import document_words, searchable
from memhtml.database import IN_LIST, as_list
from memhtml.kinds import USER
from memhtml.records import Words
from memhtml.traces.store import insert_rows


class Document(NamedTuple):
    file_id: int
    part: int
    first_turn: int
    last_turn: int
    title: str | None = None
    opening_turn: int | None = None


ReadyWords = dict[tuple[int, int], tuple[int | None, Words]]
"""By first and last turn: the first prompt among them, and their words as a scan gave them."""

_COLUMNS = "rowid, title, opening, prompts, replies, subagents"
_INSERT = f"INSERT INTO documents_fts ({_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?)"
_DELETE = (
    f"INSERT INTO documents_fts (documents_fts, {_COLUMNS}) VALUES ('delete', ?, ?, ?, ?, ?, ?)"
)


def of_files(
    db: sqlite3.Connection, session_ids: Iterable[str], file_ids: Iterable[int]
) -> dict[Document, int]:
    """The documents of the sessions' files and of the other files, each with its id."""
    rows = db.execute(
        f"""SELECT * FROM documents WHERE file_id IN (
                SELECT id FROM files WHERE session_id {IN_LIST}
                UNION ALL SELECT value FROM json_each(?))""",
        [as_list(session_ids), as_list(file_ids)],
    )
    return {Document(*fields): document_id for document_id, *fields in rows}


def remove(db: sqlite3.Connection, documents: dict[Document, int]) -> None:
    """Call this while the turns still exist: FTS5 needs a document's words to delete it."""
    in_order = sorted(documents.items(), key=itemgetter(1))
    db.executemany(_DELETE, (_row(db, number, document, {}) for document, number in in_order))
    db.execute(f"DELETE FROM documents WHERE id {IN_LIST}", [as_list(documents.values())])


def add(db: sqlite3.Connection, documents: list[Document], ready: ReadyWords) -> None:
    (newest,) = db.execute("SELECT coalesce(max(id), 0) FROM documents").fetchone()
    insert_rows(db, "documents", "NULL, ?, ?, ?, ?, ?, ?", documents)
    # Ids ascend and nothing else is written between them, or FTS5 would start a new segment.
    db.executemany(_INSERT, (_row(db, *pair, ready) for pair in enumerate(documents, newest + 1)))


def reindex(db: sqlite3.Connection) -> None:
    """Builds the index anew, which also leaves no trace of removed documents in it."""
    db.execute("INSERT INTO documents_fts (documents_fts) VALUES ('delete-all')")
    rows = db.execute("SELECT * FROM documents ORDER BY id")
    db.executemany(_INSERT, (_row(db, number, Document(*fields), {}) for number, *fields in rows))


def _row(
    db: sqlite3.Connection, number: int, document: Document, ready: ReadyWords
) -> tuple[object, ...]:
    span, opening_turn = (document.first_turn, document.last_turn), document.opening_turn
    first_prompt, (first, later, *replies) = ready.get(span) or _stored_words(db, span)
    title = bytearray(searchable(document.title.encode())) if document.title else ""
    if opening_turn == first_prompt:
        return number, title, first, later, *replies
    opening = _stored_words(db, (opening_turn,) * 2)[1][0] if opening_turn else ""
    return number, title, opening, first + later, *replies


def _stored_words(db: sqlite3.Connection, span: tuple[int, int]) -> tuple[int | None, Words]:
    turns = "FROM packed_turns WHERE id BETWEEN ? AND ?"
    (first_prompt,) = db.execute(f"SELECT min(id) {turns} AND role = {USER}", span).fetchone()
    return first_prompt, document_words(
        db.execute(f"SELECT role, CAST(text AS BLOB) {turns}", span)
    )
