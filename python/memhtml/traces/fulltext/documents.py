"""Keeps the rows of the search index in step with the archive.

A document is a run of one session's turns and calls, about a megabyte at most, so an append costs
the same however long the session is. The first one also carries the session's head.
"""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from memhtml._core import Words, document_words, searchable
from memhtml.storage.database import IN_LIST, as_list, named_rows
from memhtml.traces.fulltext.project_names import project_name
from memhtml.traces.tables import USER, in_session, row_id, session_of

COLUMNS = ("title", "opening", "prompts", "replies", "subagents", "commands", "changes", "places")
"""Those of the full-text table."""
TURNS = "SELECT id, role, CAST(text AS BLOB) FROM archived_turns WHERE id BETWEEN ? AND ?"
CALLS = """SELECT id, action, outcome, CAST(target AS BLOB), CAST(detail AS BLOB)
           FROM archived_calls WHERE id BETWEEN ? AND ?"""
"""A range of rows, as the core takes them."""

_DOCUMENT_BYTES = 1 << 20
_NAMES, _SLOTS = ", ".join(("rowid", *COLUMNS)), ", ".join("?" * (len(COLUMNS) + 1))
_INSERT = f"INSERT INTO documents_fts ({_NAMES}) VALUES ({_SLOTS})"
_DELETE = f"INSERT INTO documents_fts (documents_fts, {_NAMES}) VALUES ('delete', {_SLOTS})"
_CHANGED = "FROM archived_sessions WHERE revision > ?"
_SESSIONS = f"""
    SELECT number, coalesce(title, summary, '') AS title, opening_turn, last_turn, cwd, slug,
           branches,
           (SELECT max(id) FROM archived_calls WHERE {in_session("id", "number")}) AS last_call
    {_CHANGED}"""

ReadyWords = Mapping[int, Words]
"""Words that a scan has worked out already, by the id of their first turn."""


class Document(NamedTuple):
    """One row of the search index, or the rows and the head that are to become some."""

    first_turn: int
    last_turn: int
    first_call: int
    last_call: int
    title: str = ""
    places: str = ""
    """The session's project and branches, one to a line."""
    opening_turn: int = 0
    """The id of the session's first prompt. These three are its head."""
    id: int = 0
    session: int = 0
    size: int = 0
    """The bytes of its text."""
    kept_commands: bytes | bytearray | None = None
    kept_changes: bytes | bytearray | None = None
    """Those columns as they were indexed, if a call was open and so may since have gained text."""

    @property
    def head(self) -> tuple[str, str, int]:
        """What only a session's first document carries."""
        return self.title, self.places, self.opening_turn

    def rest_after(self, part: "Document") -> "Document":
        """Its rows that follow those of `part`."""
        return Document(
            first_turn=part.last_turn + 1,
            last_turn=self.last_turn,
            first_call=part.last_call + 1,
            last_call=self.last_call,
        )

    def ending_with(self, other: "Document") -> "Document":
        """Itself, up to where `other` ends."""
        return self._replace(last_turn=other.last_turn, last_call=other.last_call)

    @property
    def has_rows(self) -> bool:
        """Whether its ranges hold any turn or call."""
        return self.first_turn <= self.last_turn or self.first_call <= self.last_call


def load(db: sqlite3.Connection, condition: str, parameters: list[object]) -> list[Document]:
    """The documents that meet a condition, in the order of their rows."""
    query = f"""SELECT {", ".join(Document._fields)} FROM documents WHERE {condition}
                ORDER BY first_turn, first_call"""
    return list(map(Document._make, db.execute(query, parameters)))


def update(db: sqlite3.Connection, since: int, ready: ReadyWords) -> None:
    """Indexes what the revisions after `since` added. The text of older rows is as it was."""
    indexed: dict[int, list[Document]] = defaultdict(list)
    for document in load(db, f"session IN (SELECT number {_CHANGED})", [since]):
        indexed[document.session].append(document)
    stale: list[Document] = []
    runs: list[Document] = []
    for session in named_rows(db, _SESSIONS, [since]).fetchall():
        if documents := indexed.get(session["number"]):
            _plan_changes(_whole(session), documents, stale, runs)
        else:
            runs.append(_whole(session))
    _remove(db, sorted(stale, key=lambda document: document.id))
    _add(db, runs, ready)


def _whole(session: sqlite3.Row) -> Document:
    number = session["number"]
    places = [project_name(session["cwd"] or session["slug"]), *json.loads(session["branches"])]
    return Document(
        first_turn=row_id(number, 1),
        last_turn=row_id(number, session["last_turn"]),
        first_call=row_id(number, 1),
        last_call=session["last_call"] or row_id(number, 0),
        title=session["title"],
        places="\n".join(places),
        opening_turn=session["opening_turn"] and row_id(number, session["opening_turn"]),
    )


def _plan_changes(
    whole: Document, documents: list[Document], stale: list[Document], runs: list[Document]
) -> None:
    """Adds to the documents that must go, and to the runs that must be indexed."""
    rest = whole
    for document in documents:
        is_last = document is documents[-1]
        takes_more = (
            is_last and document.size < _DOCUMENT_BYTES and whole.rest_after(document).has_rows
        )
        if takes_more or document.head != rest.head or document.kept_commands is not None:
            stale.append(document)
            runs.append(rest if is_last else rest.ending_with(document))
            if is_last:
                return
        rest = whole.rest_after(document)
    if rest.has_rows:
        runs.append(rest)


def _remove(db: sqlite3.Connection, documents: list[Document]) -> None:
    """The index keeps no text, so FTS5 must be given a document's words again to delete it."""
    db.executemany(_DELETE, (_row(db, each, _stored_words(db, each)) for each in documents))
    db.execute(
        f"DELETE FROM documents WHERE id {IN_LIST}", [as_list(each.id for each in documents)]
    )


def _add(db: sqlite3.Connection, runs: list[Document], ready: ReadyWords) -> None:
    (newest,) = db.execute("SELECT coalesce(max(id), 0) FROM documents").fetchone()
    added: list[Document] = []

    def rows() -> Iterator[tuple[object, ...]]:
        for run in runs:
            for part, words in _divide(db, run, ready):
                document = part._replace(
                    id=newest + len(added) + 1,
                    session=session_of(run.first_turn),
                    size=words.size,
                    kept_commands=words.commands if words.has_open_call else None,
                    kept_changes=words.changes if words.has_open_call else None,
                )
                added.append(document)
                yield _row(db, document, words)

    # Ids ascend and nothing else is written between them, or FTS5 would start a new segment.
    db.executemany(_INSERT, rows())
    slots = ", ".join("?" * len(Document._fields))
    db.executemany(f"INSERT INTO documents ({', '.join(Document._fields)}) VALUES ({slots})", added)


def _divide(
    db: sqlite3.Connection, run: Document, ready: ReadyWords
) -> Iterator[tuple[Document, Words]]:
    """A run in parts of a document's size, each with its words."""
    while True:
        words = ready.get(run.first_turn)
        if not words or not _opens(run, words):
            words = _stored_words(db, run, most_bytes=_DOCUMENT_BYTES)
        part = run._replace(
            last_turn=words.last_turn or run.first_turn - 1,
            last_call=words.last_call or run.first_call - 1,
        )
        # Where no row is left, the rest of the range was forgotten.
        if not part.has_rows or not run.rest_after(part).has_rows:
            yield run, words
            return
        yield part, words
        run = run.rest_after(part)


def _opens(run: Document, words: Words) -> bool:
    """Whether these are the words of the run's first rows."""
    is_inside = words.last_turn <= run.last_turn and words.last_call <= run.last_call
    return is_inside and words.first_call in (0, run.first_call)


def _row(db: sqlite3.Connection, document: Document, words: Words) -> tuple[object, ...]:
    opening, prompts = words.first_prompt, words.later_prompts
    if not document.opening_turn:
        opening, prompts = bytearray(), opening + prompts
    elif document.opening_turn != words.first_prompt_turn:
        opening, prompts = _opening_and_prompts(db, document)
    has_kept_words = document.kept_commands is not None
    commands = document.kept_commands if has_kept_words else words.commands
    changes = document.kept_changes if has_kept_words else words.changes
    title = _words_of_each([document.title])
    places = _words_of_places(document.places)
    replies, subagents = words.replies, words.subagents
    return document.id, title, opening, prompts, replies, subagents, commands, changes, places


@lru_cache
def _words_of_places(places: str) -> bytearray:
    return _words_of_each(places.split("\n"))


def _words_of_each(texts: list[str]) -> bytearray:
    return bytearray().join(searchable(text.encode()) for text in texts if text)


def _opening_and_prompts(db: sqlite3.Connection, document: Document) -> tuple[bytearray, bytearray]:
    """For a session whose first prompt is not the one that was archived first."""
    rows = db.execute(
        f"""SELECT id, role, CAST(text AS BLOB) FROM archived_turns
            WHERE id = :opening_turn OR id BETWEEN :first_turn AND :last_turn AND role = {USER}
            ORDER BY id != :opening_turn, id""",
        document._asdict(),
    )
    words = document_words(rows, ())
    return words.first_prompt, words.later_prompts


def _stored_words(db: sqlite3.Connection, run: Document, **limit: int) -> Words:
    turns = db.execute(TURNS, [run.first_turn, run.last_turn])
    return document_words(turns, db.execute(CALLS, [run.first_call, run.last_call]), **limit)
