"""The migrations of `traces.db`. Append new ones; never edit one that was released.

It is the only copy of sessions whose transcripts are gone, so no migration may drop rows.
"""

from sqlite_utils import Database, Migrations

migrations = Migrations("traces")


@migrations()
def create_tables(db: Database) -> None:
    files = db.table("files").create(
        {
            "id": int,
            "path": bytes,
            "host": str,
            "slug": str,
            "status": str,
            "size": int,
            "mtime_ns": int,
            "inode": int,
            "byte_offset": int,
            "fingerprint": int,
            "reader_version": int,
            "session_id": str,
            "is_subagent": int,
            "is_consolidator": int,
            "cwd": str,
            "git_branch": str,
            "started_at": int,
            "ended_at": int,
            "ai_title": str,
            "custom_title": str,
            "turn_count": int,
            "dialogue_bytes": int,
            "open_calls": str,
            "damaged_lines": int,
            "oversized_lines": int,
            "prompt_count": int,
            "opening_turn": int,
        },
        pk="id",
    )
    files.create_index(["path"], unique=True)
    files.create_index(["session_id"])
    # A turn's id is its file's id in the high 32 bits and its place in the low ones, so a
    # file's turns are one range of rows and need no index.
    db.table("turns").create({"id": int, "uuid": str, "role": str, "at": int, "text": str}, pk="id")
    touches = db.table("touches").create({"file_id": int, "path": str, "wrote": int, "calls": str})
    touches.create_index(["path", "file_id", "wrote"], unique=True)
    touches.create_index(["file_id"])
    summaries = db.table("summaries").create({"file_id": int, "leaf_uuid": str, "title": str})
    summaries.create_index(["leaf_uuid"])
    summaries.create_index(["file_id"])
    db.table("unknown_types").create(
        {"file_id": int, "type": str, "count": int}, pk=("file_id", "type")
    )
    db.table("sessions").create(
        {
            "id": str,
            "host": str,
            "slug": str,
            "cwd": str,
            "git_branch": str,
            "started_at": int,
            "ended_at": int,
            "prompt_count": int,
            "opening_turn": int,
            "ai_title": str,
            "title": str,
            "is_titled_by_summary": int,
            "file_id": int,
        },
        pk="id",
    )
    db.table("documents").create(
        {
            "id": int,
            "file_id": int,
            "part": int,
            "session_id": str,
            "first_turn": int,
            "last_turn": int,
            "title": str,
            "opening_turn": int,
        },
        pk="id",
    ).create_index(["session_id"])
    db.table("meta").create({"key": str, "value": str}, pk="key")
    db.executescript(
        """
        CREATE VIEW file_turns AS
            SELECT files.session_id, files.id AS file_id, files.is_subagent, turns.*
            FROM files
            CROSS JOIN turns ON turns.id BETWEEN files.id << 32 AND (files.id + 1 << 32) - 1;
        CREATE VIRTUAL TABLE documents_fts USING fts5(
            title, opening, prompts, replies, subagents,
            content = '', tokenize = 'porter unicode61 remove_diacritics 2'
        );
        INSERT INTO documents_fts(documents_fts, rank) VALUES ('hashsize', 16777216);
        INSERT INTO documents_fts(documents_fts, rank) VALUES ('automerge', 16);
        INSERT INTO documents_fts(documents_fts, rank) VALUES ('crisismerge', 64);
        """
    )
