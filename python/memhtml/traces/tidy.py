"""What can be settled only once every file is read. Marks in `meta` carry it over a kill."""

import sqlite3

from memhtml.database import IN_LIST, as_list, get_meta, set_meta
from memhtml.traces.derive import summary_titles
from memhtml.traces.writer import Writer

# A missing file whose turns and calls a present one has too, so that dropping it loses nothing.
_SUPERSEDED = f"""
    SELECT DISTINCT old.id FROM files AS old JOIN files AS new USING (session_id, is_subagent)
    WHERE session_id {IN_LIST} AND old.status IN ('gone', 'emptied') AND new.status = 'present'
      AND new.started_at IS old.started_at AND new.turn_count >= old.turn_count
      AND coalesce(new.ended_at >= old.ended_at, 1)
      AND NOT EXISTS (SELECT key FROM file_turns WHERE file_id = old.id
                      EXCEPT SELECT key FROM file_turns WHERE file_id = new.id)
      AND NOT EXISTS (SELECT path, wrote FROM touches WHERE file_id = old.id
                      EXCEPT SELECT path, wrote FROM touches WHERE file_id = new.id)
"""


def tidy(db: sqlite3.Connection) -> None:
    """Follows moved transcripts, and gives summaries to the sessions that they are about."""
    writer = Writer(db)
    if session_ids := get_meta(db, "maybe_moved"):
        for (file_id,) in db.execute(_SUPERSEDED, [as_list(session_ids)]).fetchall():
            writer.drop(file_id)
        writer.commit()
        set_meta(db, "maybe_moved", [])
    if get_meta(db, "summaries_changed"):
        untitled = "SELECT id, title FROM sessions WHERE is_titled_by_summary OR title IS NULL"
        stored = dict(db.execute(untitled))
        titles = summary_titles(db, stored)
        writer.rederive(key for key, title in stored.items() if title != titles.get(key))
        set_meta(db, "summaries_changed", False)
        writer.commit()
