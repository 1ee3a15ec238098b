"""Stores chunks. Rows, their watermark and all that is derived from them commit together."""

import json
import sqlite3
from collections.abc import Iterable

from memhtml._core import turn_key
from memhtml.database import IN_LIST, as_list, get_meta, set_meta
from memhtml.kinds import USER
from memhtml.records import Chunk, Facts, Resume, Tally, Watermark
from memhtml.traces import documents
from memhtml.traces.derive import SessionRow, derive_sessions
from memhtml.traces.documents import Document
from memhtml.traces.store import FileStatus, at_path, insert_rows, path_key, turn_id, turn_range

# A commit writes an FTS segment, so few large ones are cheapest. These bound the memory.
_BATCH_BYTES = 20 << 20
_BATCH_CHUNKS = 3000
_UNSAVED_BYTES = 1 << 20
"""Rows wait in memory for this much, so that many go into one statement."""
_STATE_COLUMNS = [*Watermark._fields, *Facts._fields, "open_calls"]
_FILE_SLOTS = ", ".join("?" * (len(_STATE_COLUMNS) + 10))
_CONTINUE_FILE = f"""
    ON CONFLICT (id) DO UPDATE SET
        {", ".join(f"{column} = excluded.{column}" for column in _STATE_COLUMNS)},
        damaged_lines = damaged_lines + excluded.damaged_lines,
        oversized_lines = oversized_lines + excluded.oversized_lines,
        prompt_count = prompt_count + excluded.prompt_count,
        opening_turn = coalesce(opening_turn, excluded.opening_turn)
"""
# For each table, the values of a row and what happens where the row exists.
_INSERTS = {
    "files": (_FILE_SLOTS, _CONTINUE_FILE),
    "packed_turns": ("?, ?, ?, ?, CAST(? AS TEXT)", ""),
    "touches": ("?, ?, ?, ?, ?", ""),
    "summaries": ("?, ?, ?, ?", ""),
    "unknown_types": ("?, ?, ?", "ON CONFLICT DO UPDATE SET count = count + excluded.count"),
}


def load_resume(db: sqlite3.Connection, path: bytes) -> Resume | None:
    """What a tail of this file would continue from."""
    condition, parameters = at_path(path)
    query = f"SELECT id, {', '.join(_STATE_COLUMNS)} FROM files WHERE status = 'present'"
    row = db.execute(f"{query} AND {condition}", parameters).fetchone()
    if row is None:
        return None
    file_id, *state, open_calls = row
    session_id, is_subagent, is_consolidator, *rest = state[len(Watermark._fields) :]
    uuids = db.execute("SELECT uuid FROM file_turns WHERE file_id = ?", [file_id])
    return (
        Watermark(*state[: len(Watermark._fields)]),
        Facts(session_id, bool(is_subagent), bool(is_consolidator), *rest),
        [tuple(call) for call in json.loads(open_calls or "[]")],
        [uuid for (uuid,) in uuids],
    )


class Writer:
    """Collects changes to files in one transaction, and derives the rest when it commits."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._start_batch()

    def _start_batch(self) -> None:
        self._rows: dict[str, list[tuple[object, ...]]] = {table: [] for table in _INSERTS}
        self._unsaved_paths: set[bytes] = set()
        self._newest_id = 0
        self._changed_sessions: set[str] = set()
        self._dropped_files: set[int] = set()
        self._added_parts: list[Document] = []
        self._words: documents.ReadyWords = {}
        self._pending_bytes = self._saved_bytes = 0

    @property
    def is_full(self) -> bool:
        return self._pending_bytes > _BATCH_BYTES or len(self._added_parts) > _BATCH_CHUNKS

    def store(self, chunk: Chunk, *, is_new: bool = False) -> int:
        """Returns the number of prompts stored. `is_new` vouches that the file has no rows."""
        file_id = None if is_new else self._find(chunk.transcript.path)
        if file_id is not None and chunk.start == 0:
            if not chunk.tally.records and self._keep_emptied(file_id, chunk.watermark):
                return 0
            self.drop(file_id)
            file_id = None
        return self._add(file_id or self._new_id(), chunk, "present")

    def exclude(self, chunk: Chunk) -> None:
        """Keeps only a watermark, so that a forgotten file is not read again until it changes."""
        if (file_id := self._find(chunk.transcript.path)) is not None:
            self.drop(file_id)
        facts = Facts(chunk.facts.session_id, chunk.facts.is_subagent)
        bare = chunk._replace(facts=facts, open_calls=[], turns=[], touches=[], summaries=[])
        self._add(self._new_id(), bare._replace(tally=Tally(0, 0, 0, 0, {}, 1024)), "excluded")

    def mark_gone(self, path: bytes) -> None:
        if (file_id := self._find(path)) is None:
            return
        if self._holds_anything(file_id):
            self._update(file_id, "status = 'gone'")
        else:
            self.drop(file_id)

    def drop(self, file_id: int) -> None:
        """Frees the file's path now. Its rows go at the commit, after their documents."""
        self._update(file_id, "path = NULL, session_id = NULL")
        self._dropped_files.add(file_id)

    def rederive(self, session_ids: Iterable[str]) -> None:
        self._begin()
        self._changed_sessions.update(session_ids)

    def commit(self) -> None:
        if not self._db.in_transaction:
            return
        self._save_rows()
        db, changed = self._db, self._changed_sessions
        sessions = derive_sessions(db, changed)
        db.execute(f"DELETE FROM sessions WHERE id {IN_LIST}", [as_list(changed)])
        insert_rows(db, "sessions", ", ".join("?" * len(SessionRow._fields)), sessions)
        indexed = documents.of_files(db, changed, self._dropped_files)
        wanted = self._wanted_documents(indexed, sessions)
        documents.remove(db, {document: indexed[document] for document in indexed.keys() - wanted})
        self._delete_dropped_files()
        self._note_copies()
        documents.add(db, sorted(wanted - indexed.keys()), self._words)
        db.commit()
        self._start_batch()

    def _begin(self) -> None:
        if not self._db.in_transaction:
            self._db.execute("BEGIN IMMEDIATE")

    def _new_id(self) -> int:
        if not self._newest_id:
            self._begin()
            self._newest_id = self._db.execute("SELECT max(id) FROM files").fetchone()[0] or 0
        self._newest_id += 1
        return self._newest_id

    def _find(self, path: bytes) -> int | None:
        self._begin()
        if path in self._unsaved_paths:
            self._save_rows()
        condition, parameters = at_path(path)
        row = self._db.execute(f"SELECT id FROM files WHERE {condition}", parameters).fetchone()
        return row[0] if row else None

    def _update(self, file_id: int, assignments: str, *values: int) -> None:
        self._begin()
        sessions = "SELECT session_id FROM files WHERE id = ? AND session_id IS NOT NULL"
        self._changed_sessions.update(row[0] for row in self._db.execute(sessions, [file_id]))
        self._db.execute(f"UPDATE files SET {assignments} WHERE id = ?", [*values, file_id])

    def _holds_anything(self, file_id: int) -> bool:
        query = """SELECT status != 'excluded' AND (session_id IS NOT NULL
                       OR EXISTS (SELECT 1 FROM summaries WHERE file_id = files.id))
                   FROM files WHERE id = ?"""
        return bool(self._db.execute(query, [file_id]).fetchone()[0])

    def _keep_emptied(self, file_id: int, now: Watermark) -> bool:
        if holds_anything := self._holds_anything(file_id):
            assignments = "status = 'emptied', size = ?, mtime_ns = ?, reader_version = ?"
            self._update(file_id, assignments, now.size, now.mtime_ns, now.reader_version)
        return holds_anything

    def _add(self, file_id: int, chunk: Chunk, status: FileStatus) -> int:
        file, facts, tally, rows = chunk.transcript, chunk.facts, chunk.tally, self._rows
        first = turn_id(file_id, facts.turn_count - len(chunk.turns))
        turns = [(number, *turn) for number, turn in enumerate(chunk.turns, first)]
        prompts = [turn[0] for turn in turns if turn[2] == USER]
        rows["files"].append(
            (
                *(file_id, file.path, file.host, file.slug, status),
                *chunk.watermark,
                *facts,
                json.dumps(chunk.open_calls) if chunk.open_calls else "",
                *(tally.damaged_lines, tally.oversized_lines),
                *(len(prompts), prompts[0] if prompts else None, path_key(file.path)),
            )
        )
        rows["packed_turns"] += turns
        for touch in chunk.touches:
            rows["touches"].append((file_id, *touch, path_key(touch[0].encode())))
        for leaf, title in chunk.summaries:
            rows["summaries"].append((file_id, leaf, title, turn_key(leaf)))
        for seen in tally.unknown_types.items():
            rows["unknown_types"].append((file_id, *seen))
        self._unsaved_paths.add(file.path)
        if facts.session_id is not None:
            self._changed_sessions.add(facts.session_id)
            (part, words), last = chunk.document, first + len(turns) - 1
            self._added_parts.append(Document(file_id, part, first, last))
            self._words[first, last] = (prompts[0] if prompts else None, words)
        self._pending_bytes += tally.approximate_bytes
        if self._pending_bytes > self._saved_bytes + _UNSAVED_BYTES:
            self._save_rows()
        return len(prompts)

    def _save_rows(self) -> None:
        if self._rows["summaries"]:
            set_meta(self._db, "summaries_changed", True)
        for table, (slots, on_conflict) in _INSERTS.items():
            insert_rows(self._db, table, slots, self._rows[table], on_conflict)
            self._rows[table].clear()
        self._unsaved_paths.clear()
        self._saved_bytes = self._pending_bytes

    def _wanted_documents(
        self, indexed: Iterable[Document], sessions: list[SessionRow]
    ) -> set[Document]:
        parts: dict[tuple[int, int], Document] = {}
        for file_id, part, first, last, *_ in [*indexed, *self._added_parts]:
            if file_id not in self._dropped_files and first <= last:
                first = parts[file_id, part].first_turn if (file_id, part) in parts else first
                parts[file_id, part] = Document(file_id, part, first, last)
        for session in sessions:
            if session.title or session.opening_turn:
                file_id = session.opening_turn >> 32 if session.opening_turn else session.file_id
                turns = parts.get((file_id, 0)) or Document(file_id, 0, 0, -1)
                parts[file_id, 0] = Document(*turns[:4], session.title, session.opening_turn)
        return set(parts.values())

    def _note_copies(self) -> None:
        """Leaves word for `tidy` of each missing file that another may have replaced."""
        rows = self._db.execute(
            f"""SELECT session_id FROM files WHERE session_id {IN_LIST} GROUP BY 1, is_subagent
                HAVING max(status = 'present') AND max(status IN ('gone', 'emptied'))""",
            [as_list(self._changed_sessions)],
        ).fetchall()
        if rows:
            noted = get_meta(self._db, "maybe_moved") or []
            set_meta(self._db, "maybe_moved", sorted({*noted, *(row[0] for row in rows)}))

    def _delete_dropped_files(self) -> None:
        if not self._dropped_files:
            return
        db, ids = self._db, [as_list(self._dropped_files)]
        ranges = map(turn_range, self._dropped_files)
        db.executemany("DELETE FROM packed_turns WHERE id BETWEEN ? AND ?", ranges)
        if db.execute(f"DELETE FROM summaries WHERE file_id {IN_LIST}", ids).rowcount:
            set_meta(db, "summaries_changed", True)
        db.execute(f"DELETE FROM touches WHERE file_id {IN_LIST}", ids)
        db.execute(f"DELETE FROM unknown_types WHERE file_id {IN_LIST}", ids)
        db.execute(f"DELETE FROM files WHERE id {IN_LIST}", ids)
