"""Opens the store's SQLite files.

sqlite-utils owns the schemas and migrations. Importing it takes longer than most commands do, so
it is loaded only when `PRAGMA user_version` says that there is something to migrate.
"""

import json
import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from operator import methodcaller
from typing import TYPE_CHECKING, Any, NamedTuple

from memhtml._core import searchable
from memhtml.errors import StorageError
from memhtml.shared import installation
from memhtml.shared.files import create_private, locked
from memhtml.storage.privacy import guard, private_path
from memhtml.storage.store_folder import BUSY_SECONDS, StoreFolder

if TYPE_CHECKING:
    import sqlite_utils

IN_LIST = "IN (SELECT value FROM json_each(?))"
"""Takes one parameter, made by `as_list`, however long the list."""

# Holds a long turn without an overflow page, and quarters the writes of a first index.
PAGE_BYTES = 16384
_COMPANION_BYTES = 32 << 10
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_SURROUNDINGS = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_BUSY)


class DamagedDatabaseError(StorageError):
    """SQLite finds the file corrupt."""


class Schema(NamedTuple):
    """How a database gets to today's format."""

    migrations: "sqlite_utils.Migrations"
    """One for each format."""
    complete: Callable[[sqlite3.Connection], None] | None = None
    """Runs after the last of them, in the same transaction."""


class Database:
    """One of the store's databases. `load_schema` is called only to create or migrate it."""

    def __init__(
        self,
        name: str,
        load_schema: Callable[[], Schema],
        version: int,
        *,
        may_be_empty: bool = True,
    ) -> None:
        """Unless `may_be_empty`, a file that holds nothing is damaged, and no reader makes one."""
        self._may_be_empty = may_be_empty
        self.name = name
        self._load_schema = load_schema
        self.version = version

    def path(self, store: StoreFolder) -> str:
        """Where it is, or will be, in this store."""
        return os.path.join(store.databases, self.name)

    def exists(self, store: StoreFolder) -> bool:
        """Whether it was created. A folder that cannot be read raises, and is not a no."""
        try:
            os.stat(self.path(store))
        except FileNotFoundError:
            return False
        return True

    def lock(self, store: StoreFolder, *, wait: bool = True) -> AbstractContextManager[object]:
        """Serialises writers, which also avoids the WAL-reset race of SQLite before 3.51.3."""
        return locked(private_path(store, f"{self.name}.lock"), wait=wait)

    @contextmanager
    def open(self, store: StoreFolder) -> Iterator[sqlite3.Connection]:
        """Creates or migrates the database as needed. Writers hold `lock` around this."""
        path = self.path(store)
        with self._naming_failures(path):
            if not self.exists(store):
                self._migrate(store)
            guard(store)
            with store.connection(path, lambda: connect(path, store.busy_seconds)) as connection:
                if self._version_of(connection, path) < self.version:
                    self._migrate(store)
                connection.execute("PRAGMA synchronous = NORMAL")
                yield connection

    @contextmanager
    def open_to_read(self, store: StoreFolder) -> Iterator[sqlite3.Connection]:
        """Like `open`, but what it may not create or migrate is made in memory."""
        path, exists = self.path(store), self.exists(store)
        if not (exists or self._may_be_empty):
            with self.copy_in_memory(store) as empty:
                yield empty
            return
        if exists and not os.access(store.databases, os.W_OK):
            with self._naming_failures(path), closing(connect(path)) as stored:
                if self._version_of(stored, path) < self.version:
                    with closing(_connect("file::memory:")) as copy:
                        stored.backup(copy)
                        self.migrate(copy)
                        yield copy
                    return
        with self.open(store) as connection:
            yield connection

    @contextmanager
    def read(self, store: StoreFolder) -> Iterator[sqlite3.Connection]:
        """One consistent view, whatever writers do meanwhile."""
        with self.open_to_read(store) as connection:
            connection.execute("BEGIN")
            yield connection

    @contextmanager
    def write(self, store: StoreFolder) -> Iterator[sqlite3.Connection]:
        """One transaction, after any other writer has finished."""
        with self.lock(store), self.open(store) as connection, transaction(connection):
            yield connection

    @contextmanager
    def tables(self, store: StoreFolder) -> Iterator["sqlite_utils.Database"]:
        """Like `write`, through sqlite-utils: for work to which its import time does not matter."""
        with self.write(store) as connection:
            yield as_tables(connection)

    @contextmanager
    def copy_in_memory(self, store: StoreFolder) -> Iterator[sqlite3.Connection]:
        """A copy to work on where the store cannot be written."""
        with closing(_connect("file::memory:")) as copy:
            if self.exists(store):
                with self.open_to_read(store) as stored:
                    stored.backup(copy)
            else:
                self.migrate(copy)
            yield copy

    @contextmanager
    def scratch(self, original: sqlite3.Connection | None = None) -> Iterator[sqlite3.Connection]:
        """An empty one or a copy, in a file without a name, of which a kill leaves nothing."""
        with closing(_connect("")) as scratch:
            if original:
                original.backup(scratch)
            else:
                self.migrate(scratch)
            yield scratch

    def is_sound(self, store: StoreFolder) -> bool:
        """Whether SQLite finds no damage in it. This reads the whole file."""
        try:
            with self.open(store) as db:
                virtual = "SELECT name FROM sqlite_master WHERE sql LIKE 'CREATE VIRTUAL%'"
                for (index,) in db.execute(virtual).fetchall():
                    db.execute(f"INSERT INTO {index} ({index}) VALUES ('integrity-check')")
                return bool(db.execute("PRAGMA integrity_check(1)").fetchone()[0] == "ok")
        except DamagedDatabaseError:
            return False

    def create(self, path: str, version: int | None = None) -> None:
        """Makes an empty database at `path`, which appears only when it is complete."""
        draft = f"{path}.new"
        remove_companions(draft)
        create_private(draft)
        os.truncate(draft, 0)
        with closing(connect(draft)) as connection:
            connection.execute(f"PRAGMA page_size = {PAGE_BYTES}")
            connection.execute("PRAGMA journal_mode = MEMORY")
            self.migrate(connection, version)
            # Puts each table on the page where any later VACUUM will, which recovery relies on.
            connection.execute("VACUUM")
            connection.execute("PRAGMA journal_mode = WAL")
        remove_companions(path)
        os.replace(draft, path)

    def _migrate(self, store: StoreFolder) -> None:
        # A lock of its own, so that a reader who must migrate never waits for an index run.
        with locked(private_path(store, f"{self.name}.schema.lock")):
            if not self.exists(store):
                self.create(self.path(store))
                return
            with closing(connect(self.path(store))) as connection:
                self.migrate(connection)
                connection.execute("PRAGMA journal_mode = WAL")

    def migrate(self, connection: sqlite3.Connection, version: int | None = None) -> None:
        """Takes a database to today's format or an earlier one, in one transaction."""
        schema, version = self._load_schema(), version or self.version
        with transaction(connection):
            database = as_tables(connection)
            too_new = (
                schema.migrations.pending(database)[version:] if version < self.version else []
            )
            schema.migrations.apply(database, stop_before=[step.name for step in too_new])
            if not too_new and schema.complete:
                schema.complete(connection)
            connection.execute(f"PRAGMA user_version = {version}")

    def _version_of(self, connection: sqlite3.Connection, path: str) -> int:
        version: int = connection.execute("PRAGMA user_version").fetchone()[0]
        if version == 0 and not self._may_be_empty:
            raise DamagedDatabaseError(f"{path} is damaged: it is empty", ["memhtml recover"])
        if version > self.version:
            message = (
                f"{path} was written by a newer memhtml "
                f"(format {version}; this one reads up to {self.version}) and was left untouched"
            )
            raise StorageError(message, [installation.UPGRADE])
        return version

    @contextmanager
    def _naming_failures(self, path: str) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            code = _code_of(error)
            if code in _DAMAGE:
                message = f"{path} is damaged: {error}"
                raise DamagedDatabaseError(message, ["memhtml recover"]) from error
            cause = "the disk is full" if code == sqlite3.SQLITE_IOERR and _is_full(path) else error
            raise StorageError(f"cannot use {path}: {cause}") from error


def is_about_content(error: Exception) -> bool:
    """Whether SQLite failed on what a file holds, and not on the disk or on another writer."""
    cause = error.__cause__
    return isinstance(cause, sqlite3.Error) and _code_of(cause) not in _SURROUNDINGS


def _code_of(error: sqlite3.Error) -> int:
    return getattr(error, "sqlite_errorcode", sqlite3.SQLITE_OK) & 0xFF


def as_tables(connection: sqlite3.Connection) -> "sqlite_utils.Database":
    """A connection as sqlite-utils sees it."""
    import sqlite_utils

    return sqlite_utils.Database(connection, execute_plugins=False, recursive_triggers=False)


def _is_full(path: str) -> bool:
    """SQLite calls it an I/O error when there is no room for the files beside a database."""
    from shutil import disk_usage

    return disk_usage(os.path.dirname(path)).free < _COMPANION_BYTES


def connect(path: str, busy_seconds: float = BUSY_SECONDS) -> sqlite3.Connection:
    """Opens a database that exists, outside any transaction."""
    return _connect(uri_of(path), busy_seconds)


def uri_of(path: str) -> str:
    """The name under which to open or attach a database that exists."""
    uri = "file:" + path.replace("%", "%25").replace("?", "%3f").replace("#", "%23") + "?mode=rw"
    # Reading a WAL database makes files beside it, unless SQLite is told that nobody writes.
    if not os.access(os.path.dirname(path), os.W_OK) and not os.path.exists(f"{path}-wal"):
        uri += "&immutable=1"
    return uri


def _connect(uri: str, busy_seconds: float = BUSY_SECONDS) -> sqlite3.Connection:
    connection = sqlite3.connect(
        uri, uri=True, timeout=busy_seconds, isolation_level=None, check_same_thread=False
    )
    # One garbled row must not fail every query that meets it.
    connection.text_factory = methodcaller("decode", "utf-8", "replace")
    connection.create_function("searchable", 1, _searchable, deterministic=True)
    return connection


def _searchable(utf8: bytes | None) -> bytes | None:
    return utf8 and searchable(utf8)


@contextmanager
def transaction(connection: sqlite3.Connection) -> Iterator[None]:
    """Takes the write lock at once, and commits at the end unless there is an exception."""
    connection.execute("BEGIN IMMEDIATE")
    with connection:
        yield


def starts_with(column: str) -> str:
    """A condition on the parameter `:value` that, unlike LIKE, can use an index."""
    return f"{column} >= :value AND {column} < :value || char(1114111)"


def named_rows(
    db: sqlite3.Connection, query: str, parameters: Sequence[object] | Mapping[str, object] = ()
) -> sqlite3.Cursor:
    """Runs a query whose rows give their values by the columns' names."""
    rows = db.cursor()
    rows.row_factory = sqlite3.Row
    return rows.execute(query, parameters)


def insert_row(db: sqlite3.Connection, table: str, /, **values: object) -> None:
    """Inserts one row, whose columns are named as keywords."""
    insert_rows(db, table, [values])


def insert_rows(
    db: sqlite3.Connection, table: str, rows: Sequence[Mapping[str, object]], verb: str = "INSERT"
) -> None:
    """Each row maps the same columns to their values."""
    if rows:
        names, slots = ", ".join(rows[0]), ", ".join(f":{name}" for name in rows[0])
        db.executemany(f"{verb} INTO {table} ({names}) VALUES ({slots})", rows)


def as_list(values: Iterable[str | int]) -> str:
    """The parameter of an `IN_LIST` condition."""
    return json.dumps(sorted(values))


def get_meta(db: sqlite3.Connection, key: str) -> Any:
    """The value noted under a key in the table `meta`, or None."""
    row = db.execute("SELECT value FROM meta WHERE key = ?", [key]).fetchone()
    return json.loads(row[0]) if row else None


def set_meta(db: sqlite3.Connection, key: str, value: object) -> None:
    """Notes any JSON value under a key in the table `meta`."""
    db.execute("INSERT OR REPLACE INTO meta (key, value) VALUES (?, ?)", [key, json.dumps(value)])


def with_companions(path: str) -> list[str]:
    """The files that SQLite may keep beside a database, and last the database itself."""
    return [f"{path}-wal", f"{path}-shm", f"{path}-journal", path]


def remove_database(path: str) -> None:
    """Deletes a database and its companions, as far as they exist."""
    remove_companions(path)
    with suppress(FileNotFoundError):
        os.unlink(path)


def remove_companions(path: str) -> None:
    """Those of a database that is gone would be taken for its successor's."""
    for file in with_companions(path)[:-1]:
        with suppress(FileNotFoundError):
            os.unlink(file)
