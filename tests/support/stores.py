"""Looks inside a store."""

import sqlite3
from contextlib import closing

_FILE = "(SELECT path FROM files WHERE id = file_id)"
_CONTENT = {
    "files": """SELECT path, status, size, byte_offset, fingerprint, session_id, cwd, started_at,
                       ended_at, ai_title, turn_count, open_calls, damaged_lines, prompt_count
                FROM files WHERE byte_offset""",
    "turns": f"SELECT {_FILE}, id & 0xffffffff, uuid, role, at, text FROM file_turns",
    "touches": f"""SELECT {_FILE}, path, wrote, group_concat(calls, '') FROM touches
                   GROUP BY 1, 2, 3""",
    "sessions": f"""SELECT id, host, cwd, git_branch, started_at, ended_at, prompt_count, title,
                           (SELECT text FROM turns WHERE id = opening_turn), {_FILE}
                    FROM sessions""",
    "words": """SELECT session_id, term, col, count(*) FROM temp.words
                LEFT JOIN documents ON documents.id = doc LEFT JOIN files ON files.id = file_id
                GROUP BY 1, 2, 3""",
}


def database(store, name="traces"):
    return store / ".memhtml" / "db" / f"{name}.db"


def query(store, sql, name="traces"):
    with closing(sqlite3.connect(database(store, name), isolation_level=None)) as db:
        return db.execute(sql).fetchall()


def index_content(store):
    """All that the index says, without the ids, which depend on the order of reading."""
    with closing(sqlite3.connect(database(store))) as db:
        db.execute("CREATE VIRTUAL TABLE temp.words USING fts5vocab(main, documents_fts, instance)")
        return {name: sorted(db.execute(sql), key=repr) for name, sql in _CONTENT.items()}


def assert_sound(store):
    if database(store).exists():
        assert query(store, "PRAGMA integrity_check") == [("ok",)]
        query(store, "INSERT INTO documents_fts (documents_fts) VALUES ('integrity-check')")


def snapshot(folder):
    paths = folder.rglob("*")
    return {path: path.read_bytes() if path.is_file() else None for path in paths}


def files_holding(folder, text):
    return [
        p.name
        for p, held in snapshot(folder).items()
        if text.lower().encode() in (held or b"").lower()
    ]
