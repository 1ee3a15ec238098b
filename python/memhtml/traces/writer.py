"""Stores chunks. Rows, their watermark and all that is derived from them commit together."""

import json
import sqlite3
from collections.abc import Iterable

from memhtml.records import Call, Chunk, Facts, Resume, Watermark
from memhtml.traces import documents
from memhtml.traces.derive import SessionRow, derive_sessions
from memhtml.traces.documents import Document
from memhtml.traces.store import IN_LIST, FileStatus, as_list, get_meta, set_meta, turn_id, turn_range

_STATE_COLUMNS = [*Watermark._fields, *Facts._fields, "open_calls"]
_SAVE_FILE = f"""
    INSERT INTO files VALUES ({", ".join("?" * (len(_STATE_COLUMNS) + 7))})
    ON CONFLICT (id) DO UPDATE SET
        {", ".join(f"{column} = excluded.{column}" for column in _STATE_COLUMNS)},
        damaged_lines = damaged_lines + excluded.damaged_lines,
        oversized_lines = oversized_lines + excluded.oversized_lines
"""
_SAVE_SESSION = f"INSERT INTO sessions VALUES ({', '.join('?' * len(SessionRow._fields))})"


def load_resume(db: sqlite3.Connection, path: bytes) -> Resume | None:
    """What a tail of this file would continue from."""
    row = db.execute(
        f"SELECT id, {', '.join(_STATE_COLUMNS)} FROM files WHERE path = ? AND status = 'present'",
        [path],
    ).fetchone()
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
        self._changed_sessions: set[str] = set()
        self._dropped_files: set[int] = set()
        self._added_parts: list[Document] = []
        self.pending_bytes = 0

    def store(self, chunk: Chunk) -> None:
        file_id = self._find(chunk.transcript.path)
        if file_id is not None and chunk.start == 0:
            if not chunk.tally.records and self._keep_emptied(file_id, chunk.watermark):
                return
            self.drop(file_id)
            file_id = None
        file_id = self._save_file(file_id, chunk, "present")
        self._save_turns(file_id, chunk)
        self._save_calls(file_id, chunk.calls)
        self._save_notes(file_id, chunk)
        self.pending_bytes += 1024 + 256 * len(chunk.calls)

    def exclude(self, chunk: Chunk) -> None:
        """Keeps only a watermark, so that a forgotten file is not read again until it changes."""
        if (file_id := self._find(chunk.transcript.path)) is not None:
            self.drop(file_id)
        facts = Facts(chunk.facts.session_id, chunk.facts.is_subagent)
        self._save_file(None, chunk._replace(facts=facts, open_calls=[]), "excluded")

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
        db, changed = self._db, self._changed_sessions
        sessions = list(derive_sessions(db, changed))
        db.execute(f"DELETE FROM sessions WHERE id {IN_LIST}", [as_list(changed)])
        db.executemany(_SAVE_SESSION, sessions)
        indexed = documents.of_sessions(db, changed)
        wanted = self._wanted_documents(indexed, sessions)
        documents.remove(db, [indexed[document] for document in indexed.keys() - wanted])
        self._delete_dropped_files()
        self._note_copies()
        documents.add(db, sorted(wanted - indexed.keys()))
        db.commit()
        self._changed_sessions, self._dropped_files, self._added_parts = set(), set(), []
        self.pending_bytes = 0

    def _begin(self) -> None:
        if not self._db.in_transaction:
            self._db.execute("BEGIN IMMEDIATE")

    def _find(self, path: bytes) -> int | None:
        self._begin()
        row = self._db.execute("SELECT id FROM files WHERE path = ?", [path]).fetchone()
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

    def _save_file(self, file_id: int | None, chunk: Chunk, status: FileStatus) -> int:
        file, tally = chunk.transcript, chunk.tally
        open_calls = json.dumps(chunk.open_calls) if chunk.open_calls else None
        state = (*chunk.watermark, *chunk.facts, open_calls)
        damage = (tally.damaged_lines, tally.oversized_lines)
        row = (file_id, file.path, file.host, file.slug, status, *state, *damage)
        inserted = self._db.execute(_SAVE_FILE, row).lastrowid
        if chunk.facts.session_id is not None:
            self._changed_sessions.add(chunk.facts.session_id)
        return file_id or inserted or 0

    def _save_turns(self, file_id: int, chunk: Chunk) -> None:
        if not chunk.turns or chunk.facts.session_id is None:
            return
        first = turn_id(file_id, chunk.facts.turn_count - len(chunk.turns))
        rows = [(number, *turn) for number, turn in enumerate(chunk.turns, first)]
        self._db.executemany("INSERT INTO turns VALUES (?, ?, ?, ?, ?)", rows)
        part = Document(file_id, chunk.part, chunk.facts.session_id, first, rows[-1][0])
        self._added_parts.append(part)
        self.pending_bytes += sum([len(turn[3]) for turn in chunk.turns]) + 64 * len(rows)

    def _save_calls(self, file_id: int, calls: list[Call]) -> None:
        """One row for each path and kind, its calls as words; `touches.py` reads them."""
        if not calls:
            return
        words: dict[tuple[str, bool], str] = {}
        for key, path, wrote, at, is_replay in calls:
            word = f"{key:x}:{at or ''}:{is_replay:d} "
            words[path, wrote] = words.get((path, wrote), "") + word
        self._db.executemany(
            """INSERT INTO touches VALUES (?, ?, ?, ?)
               ON CONFLICT (path, file_id, wrote) DO UPDATE SET calls = calls || excluded.calls""",
            [(path, file_id, int(wrote), text) for (path, wrote), text in words.items()],
        )

    def _save_notes(self, file_id: int, chunk: Chunk) -> None:
        if chunk.summaries:
            rows = [(file_id, *summary) for summary in chunk.summaries]
            self._db.executemany("INSERT INTO summaries VALUES (?, ?, ?)", rows)
            set_meta(self._db, "summaries_changed", True)
        for name, count in chunk.tally.unknown_types.items():
            self._db.execute(
                """INSERT INTO unknown_types VALUES (?, ?, ?)
                   ON CONFLICT (file_id, type) DO UPDATE SET count = count + excluded.count""",
                [file_id, name, count],
            )

    def _wanted_documents(
        self, indexed: Iterable[Document], sessions: list[SessionRow]
    ) -> set[Document]:
        parts: dict[tuple[int, int], Document] = {}
        for file_id, part, session_id, first, last, *_ in [*indexed, *self._added_parts]:
            if file_id not in self._dropped_files and first <= last:
                first = parts[file_id, part].first_turn if (file_id, part) in parts else first
                parts[file_id, part] = Document(file_id, part, session_id, first, last)
        for session in sessions:
            if session.title or session.opening_turn:
                file_id = session.opening_turn >> 32 if session.opening_turn else session.file_id
                turns = parts.get((file_id, 0)) or Document(file_id, 0, session.id, 0, -1)
                parts[file_id, 0] = Document(*turns[:5], session.title, session.opening_turn)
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
        db.executemany("DELETE FROM turns WHERE id BETWEEN ? AND ?", ranges)
        if db.execute(f"DELETE FROM summaries WHERE file_id {IN_LIST}", ids).rowcount:
            set_meta(db, "summaries_changed", True)
        db.execute(f"DELETE FROM touches WHERE file_id {IN_LIST}", ids)
        db.execute(f"DELETE FROM unknown_types WHERE file_id {IN_LIST}", ids)
        db.execute(f"DELETE FROM files WHERE id {IN_LIST}", ids)
