"""What the archive notes of its runs: where they look, what they miss and how far they got."""

import os
import sqlite3
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from memhtml._core import REDACTION_VERSION, Walk
from memhtml.shared import instants
from memhtml.storage.database import get_meta, set_meta
from memhtml.storage.forgotten import rules_stamp
from memhtml.storage.store_folder import StoreFolder
from memhtml.traces import revisions
from memhtml.traces.archive import TRACES


class Followed(NamedTuple):
    """The roots that `trace index` last scanned, and so the only ones that a refresh looks at."""

    roots: list[str]
    existing: list[str]
    """Those that were there at the time."""


class Pauses(NamedTuple):
    """Times in which neither a run nor a complete refresh looked at the transcripts."""

    latest: timedelta = timedelta()
    """The one that lasts until now."""
    longest: timedelta = timedelta()
    """Since the last whole run, with the latest."""


def followed(db: sqlite3.Connection) -> Followed:
    """An archive of format 1 has only the roots of its last whole run."""
    if noted := get_meta(db, "followed"):
        return Followed(**noted)
    return Followed(roots=_last_run(db).get("roots", []), existing=[])


def follow(db: sqlite3.Connection, roots: Sequence[str]) -> None:
    """Call this before a run reads, so that refreshes go on with one that is killed."""
    wanted = Followed(roots=list(roots), existing=list(filter(os.path.exists, roots)))
    if wanted != followed(db):
        set_meta(db, "followed", wanted._asdict())


def last_run_at(db: sqlite3.Connection) -> datetime | None:
    """When a whole index run last ended. A refresh is not one."""
    return instants.to_datetime_or_none(_last_run(db).get("at"))


def pauses(db: sqlite3.Connection) -> Pauses:
    """Exact to the hour. There are none before the first whole run."""
    run, now = _last_run(db), instants.now()
    latest = now - run.get("refreshed_at", run.get("at", now))
    return Pauses(
        latest=timedelta(milliseconds=latest),
        longest=timedelta(milliseconds=max(latest, run.get("longest_pause", 0))),
    )


def note_refresh(db: sqlite3.Connection) -> None:
    """Records that a refresh left nothing unread, which ends a pause."""
    longest = pauses(db).longest // timedelta(milliseconds=1)
    changes = {"refreshed_at": instants.now(), "longest_pause": longest}
    set_meta(db, "last_run", _last_run(db) | changes)


def problems(db: sqlite3.Connection) -> dict[str, str]:
    """Why each file or folder could not be read when that was last tried."""
    return dict(_last_run(db).get("problems", []))


def has_unreported_problems(db: sqlite3.Connection) -> bool:
    """Whether a refresh has met one that no index run has reported since."""
    return bool(_last_run(db).get("has_unreported"))


def note_run(db: sqlite3.Connection, roots: Sequence[str], met: Iterable[tuple[str, str]]) -> None:
    """Records a whole index run, with the problems that it met."""
    set_meta(db, "last_run", {"at": instants.now(), "roots": list(roots), "problems": list(met)})


def note_problems(db: sqlite3.Connection, met: dict[str, str]) -> None:
    """Records a refresh's problems, and leaves the time of the last run as it is."""
    if met != (known := problems(db)):
        is_new = bool(met.keys() - known.keys())
        has_unreported = is_new or (bool(met) and has_unreported_problems(db))
        changes = {"problems": list(met.items()), "has_unreported": has_unreported}
        set_meta(db, "last_run", _last_run(db) | changes)


def note_all_read(store: StoreFolder, db: sqlite3.Connection, walk: Walk) -> None:
    """Records that nothing is left to do while the walk and the archive stay as they are."""
    if (mark := [walk.digest(), state_of(store, db)]) != get_meta(db, "all_read"):
        set_meta(db, "all_read", mark)


def all_read(db: sqlite3.Connection) -> tuple[int | None, list[object] | None]:
    """The digest of the walk that was last read to its end, and the state that this left."""
    digest, state = get_meta(db, "all_read") or (None, None)
    return digest, state


def state_of(store: StoreFolder, db: sqlite3.Connection) -> list[object]:
    """Changes with whatever, besides a transcript, can leave a run something to do."""
    return [
        revisions.recent(db)[-1],
        get_meta(db, "epoch"),
        get_meta(db, "redaction_version") == REDACTION_VERSION,
        rules_stamp(store),
        store.path,
        # Recovering puts another file in the archive's place.
        os.stat(TRACES.path(store)).st_ino,
        [os.access(path, os.R_OK) for path in problems(db)],
    ]


def _last_run(db: sqlite3.Connection) -> dict[str, Any]:
    return get_meta(db, "last_run") or {}
