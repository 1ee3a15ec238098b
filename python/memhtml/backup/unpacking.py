"""Reads a backup into a scratch archive, so that all of it is checked before any store changes."""

import sqlite3
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from gzip import BadGzipFile
from typing import Any, NamedTuple, get_args, get_type_hints

from memhtml import hosts
from memhtml.backup import container
from memhtml.backup.git_history import GitHistory, unbundled
from memhtml.backup.session_merge import merge_session
from memhtml.backup.session_records import SessionRecord
from memhtml.backup.state_rows import StateRows, checked_state
from memhtml.errors import StorageError
from memhtml.memories.paths import is_memory_path
from memhtml.recovery.odd_values import ARCHIVE_COLUMNS, mend_values
from memhtml.shared import instants
from memhtml.storage.database import set_meta, transaction
from memhtml.storage.forgotten import Rule, RuleHistory
from memhtml.storage.state import STATE
from memhtml.traces import stored_secrets
from memhtml.traces.archive import TRACES
from memhtml.traces.writing.writer import Writer

_RULE_KINDS = get_args(get_type_hints(Rule)["kind"])
_MALFORMED = (
    *(AttributeError, LookupError, OverflowError, RecursionError, TypeError, ValueError),
    *(BadGzipFile, EOFError, zlib.error, sqlite3.Error),
)


class Unpacked(NamedTuple):
    """The content of a sound backup."""

    archive: sqlite3.Connection
    history: RuleHistory
    turn_names: dict[str, list[str]]
    state: StateRows
    memories: dict[str, bytes]
    git_history: GitHistory | None
    store_paths: dict[str, int]
    """Where its store has been, and until when."""


@contextmanager
def unpack(path: str, progress: Callable[[int, int], None]) -> Iterator[Unpacked]:
    """Lends the content of a file, or refuses it. A checksum does not say who wrote it."""
    with TRACES.scratch() as archive, ExitStack() as lent:
        with container.read_records(path) as records:
            try:
                head: dict[str, Any] = next(records, {})
                unpacked = _from_head(archive, head, lent.enter_context(unbundled(head["git"])))
                _load_sessions(path, archive, head, records, progress)
            except sqlite3.OperationalError as error:
                message = f"cannot unpack {path} in the temporary folder: {error}"
                raise StorageError(message, ["set TMPDIR to a folder with more room"]) from error
            except _MALFORMED as error:
                raise container.damaged(path, "it holds what memhtml never writes") from error
        yield unpacked


def _from_head(
    archive: sqlite3.Connection, head: dict[str, Any], git_history: GitHistory | None
) -> Unpacked:
    history = RuleHistory.from_json(head["forgotten"])
    for rule in (*history.rules, *history.lifted, *history.dates):
        _require(rule.kind in _RULE_KINDS and _is_text(rule.value) and bool(rule.value))
    ends = (end for end in history.rules.values() if end is not None)
    _require(all(map(_is_time, (*ends, *history.dates.values(), *head["store_paths"].values()))))
    _require(all(map(_is_text, head["store_paths"])))
    _require(all(_is_text(name) for names in head["forgotten_turns"].values() for name in names))
    _require(all(map(is_memory_path, head["memories"])))
    with STATE.scratch() as scratch, transaction(scratch):
        state = checked_state(scratch, head["state"])
    return Unpacked(
        archive=archive,
        history=history,
        turn_names=head["forgotten_turns"],
        state=state,
        memories={path: text.encode("latin-1") for path, text in head["memories"].items()},
        git_history=git_history,
        store_paths=head["store_paths"],
    )


def _load_sessions(
    path: str,
    archive: sqlite3.Connection,
    head: dict[str, Any],
    records: Iterator[Any],
    progress: Callable[[int, int], None],
) -> None:
    known_hosts, session_ids = {host.name for host in hosts.ALL}, []
    with transaction(archive):
        for fields in records:
            record = SessionRecord(**fields)
            _require(_is_text(record.session_id) and bool(record.sources))
            if {source["host"] for source in record.sources} - known_hosts:
                raise container.too_new(path, "it has sessions of an agent that this one lacks")
            merge_session(archive, record)
            session_ids.append(record.session_id)
            _require(len(session_ids) <= head["session_records"])
            progress(len(session_ids), head["session_records"])
        _require(len(session_ids) == head["session_records"])
        mend_values(archive, ARCHIVE_COLUMNS)
        set_meta(archive, "redaction_version", head["redaction_version"])
        if not stored_secrets.are_redacted(archive):
            stored_secrets.redact_stored(archive)
        Writer(archive).sum_up(session_ids)
    # The core makes no session of facts that it cannot read.
    unreadable = """SELECT session_id FROM source_facts WHERE knows_session
                    EXCEPT SELECT session_id FROM archived_sessions WHERE host IS NOT NULL"""
    _require(not archive.execute(unreadable).fetchone())


def _is_text(value: object) -> bool:
    return isinstance(value, str) and "\0" not in value


def _is_time(value: object) -> bool:
    return isinstance(value, int) and instants.FIRST <= value <= instants.LAST


def _require(is_sound: bool) -> None:
    if not is_sound:
        raise ValueError("a value is not one that memhtml writes")
