"""How a database is read: what that costs, what it leaves alone, and what may go wrong."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from memhtml._core import Walk
from memhtml.traces.indexer import index_traces
from support.recorders import kilo
from support.recorders.opencode import Session, text
from support.stores import files_holding, query, snapshot
from support.transcripts import hours_ago

_SERVE = """
import sqlite3, sys
db = sqlite3.connect(sys.argv[1], timeout=0, isolation_level=None)
for line in sys.stdin:
    try:
        db.executescript(line)
        print("ok", flush=True)
    except sqlite3.Error as error:
        print(error, flush=True)
"""
_LOCK = "SELECT * FROM session; PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE"
_UNLOCK = "PRAGMA locking_mode = NORMAL; SELECT * FROM session"


class Owner:
    """The host, with its database open. It waits for no lock, so being held up is an error.

    It is a process of its own, since two copies of SQLite in one do not see each other's locks.
    """

    def __init__(self, process):
        self._process = process

    def run(self, sql):
        print(sql, file=self._process.stdin, flush=True)
        assert self._process.stdout.readline() == "ok\n"

    def prompt(self, session, words):
        at = int(session.tick().timestamp() * 1000)
        row = f"'msg_{at}', '{session.session_id}', {at}, {at}"
        self.run(
            f"INSERT INTO message VALUES ({row}, '{json.dumps({'role': 'user'})}');"
            f"INSERT INTO part VALUES ({row}, 'msg_{at}', '{json.dumps(text(words))}')"
        )


@pytest.fixture
def root(home):
    return home / ".local/share/opencode"


@pytest.fixture
def start(root, project):
    def start(database="opencode.db", root=root):
        session = Session(root, project, hours_ago(5))
        session.database = database
        return session

    return start


@pytest.fixture
def session(start):
    return start().prompt("hello").reply("Hi.")


@pytest.fixture
def owner(session):
    command = [sys.executable, "-c", _SERVE, session.path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as it:
        yield Owner(it)


def change(session, sql):
    with session.connect() as db:
        db.executescript(sql)


def ruin_unnoticeably(path):
    """Whoever opens it now finds no database."""
    before = path.stat()
    path.write_bytes(b"x" * before.st_size)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def problems(report):
    return list(report.failures)


def hit(cli, word="hello"):
    (found,) = cli("trace", "search", word)["sessions"]
    return found


def test_an_unchanged_database_is_not_opened(archive, session):
    archive.index()
    ruin_unnoticeably(session.path)
    report = archive.index()
    assert (report.files_seen, report.skipped, problems(report)) == (1, 1, [])


def test_it_stays_closed_when_another_changes_and_when_a_session_is_forgotten(
    archive, session, start
):
    archive.ask("forget", start().prompt("secret").session_id, "--yes")
    archive.index()
    ruin_unnoticeably(session.path)
    start("opencode-beta.db").prompt("another")
    report = archive.index()
    assert (report.rescanned, problems(report)) == (1, [])


def test_a_change_in_the_log_alone_costs_only_its_session(archive, session, start, owner, store):
    start().prompt("another")
    archive.index()
    file, epoch = session.path.stat(), query(store, "SELECT value FROM meta WHERE key = 'epoch'")
    owner.prompt(session, "go on")
    report = archive.index()
    assert session.path.stat().st_mtime_ns == file.st_mtime_ns
    assert (report.rescanned, report.skipped, report.prompts_written > 0) == (1, 1, True)
    assert "go on" in archive.prompts()
    assert query(store, "SELECT value FROM meta WHERE key = 'epoch'") == epoch


def test_a_search_takes_in_a_change_in_the_log(archive, cli, session, owner):
    archive.index()
    for word in ("heron", "egret"):
        owner.prompt(session, word)
        assert hit(cli, word)["sessionId"] == session.session_id
        # The log then starts over, and need not grow.
        owner.run("PRAGMA wal_checkpoint(RESTART)")


@pytest.mark.parametrize("sql", ["INSERT INTO account VALUES ('x')", "VACUUM"])
def test_a_change_outside_the_sessions_reads_none_of_them(archive, session, sql):
    archive.index()
    change(session, sql)
    assert archive.index().bytes_read == 0


def test_a_row_that_is_scrubbed_without_a_new_time_is_erased(archive, session, store):
    archive.index()
    change(session, "UPDATE part SET data = replace(data, 'hello', 'bye')")
    assert archive.prompts() == ["bye"]
    assert files_holding(store, "hello") == []


def test_what_the_owner_has_not_committed_is_not_read(archive, session, owner):
    owner.run("BEGIN IMMEDIATE; DELETE FROM part")
    assert archive.said() == ["hello", "Hi."]


@pytest.mark.parametrize("journal", ["WAL", "DELETE"])
def test_the_owner_is_never_held_up(archive, session, start, owner, store, root, journal):
    for _ in range(30):
        start().prompt("filler " * 2000)
    owner.run(f"PRAGMA journal_mode = {journal}; PRAGMA synchronous = OFF; SELECT * FROM session")
    written = []
    with ThreadPoolExecutor(1) as reader:
        runs = [reader.submit(index_traces, store, [str(root)], full=True) for _ in range(5)]
        while not runs[-1].done():
            written.append(f"prompt {len(written)}")
            owner.prompt(session, written[-1])
    assert [run.exception() for run in runs] == [None] * 5
    assert archive.select("text", "turns", "text LIKE 'prompt%'") == written


def test_a_walk_that_is_kept_does_not_keep_a_long_log_from_being_emptied(session, owner, root):
    owner.run("INSERT INTO account VALUES (zeroblob(2e6))")
    assert len((walk := Walk([str(root)])).transcripts()) == 1
    owner.run("PRAGMA wal_checkpoint(TRUNCATE)")
    assert (root / "opencode.db-wal").stat().st_size == 0
    assert walk.problems() == []


@pytest.mark.parametrize("endings", [(), ("-wal",), ("-wal", "-shm")])
def test_no_file_is_left_or_changed(archive, session, owner, tmp_path, monkeypatch, endings):
    owner.prompt(session, "in the log")
    (copy := tmp_path / "odd ?#% folder").mkdir()
    for ending in ("", *endings):
        shutil.copy(f"{session.path}{ending}", copy)
    monkeypatch.setenv("MEMHTML_TRACE_ROOT", str(copy))
    before, index = snapshot(copy), {copy / "opencode.db-shm": None}
    assert archive.prompts() == ["hello", "in the log"][: 2 if endings else 1]
    assert snapshot(copy).keys() == before.keys()
    assert snapshot(copy) | index == before | index


def test_the_table_of_accounts_is_never_read(archive, session):
    with session.connect() as db:
        ((page,),) = db.execute("SELECT rootpage FROM sqlite_schema WHERE name = 'account'")
        ((size,),) = db.execute("PRAGMA page_size")
    with session.path.open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(b"x" * size)
    assert problems(archive.index()) == []
    assert archive.ask("grep", "hello")["failures"] == []
    assert archive.said() == ["hello", "Hi."]


def test_turns_that_a_database_has_are_not_shown_as_gone(archive, session):
    shown = archive.ask("show", session.session_id)["turns"]
    assert [turn["leftTranscript"] for turn in shown] == [False, False]


@pytest.mark.parametrize("is_all_gone", [False, True])
def test_a_deleted_session_is_missing_and_keeps_its_turns(archive, cli, session, is_all_gone):
    archive.index()
    session.path.unlink() if is_all_gone else session.delete()
    assert hit(cli)["transcriptMissing"]
    shown = archive.ask("show", session.session_id)["turns"]
    assert [(turn["text"], turn["leftTranscript"]) for turn in shown] == [
        ("hello", True),
        ("Hi.", True),
    ]


def test_a_deleted_session_that_comes_back_is_there_again(archive, cli, session):
    archive.index()
    session.delete()
    archive.index()
    session.save()
    assert not hit(cli)["transcriptMissing"]
    assert archive.said() == ["hello", "Hi."]


def test_a_locked_database_is_named_and_nothing_is_gone(archive, cli, session, owner):
    archive.index()
    owner.prompt(session, "go on")
    owner.run(_LOCK)
    assert problems(archive.index()) == [(str(session.path), "the database is locked")]
    assert not hit(cli)["transcriptMissing"]


def test_a_search_tries_again_once_the_lock_is_gone(archive, cli, session, owner):
    owner.prompt(session, "heron")
    owner.run(_LOCK)
    archive.index()
    owner.run(_UNLOCK)
    assert hit(cli, "heron")["sessionId"] == session.session_id


def test_a_half_written_transaction_without_a_log_is_not_read(archive, cli, session, owner):
    archive.index()
    owner.run(
        "PRAGMA journal_mode = DELETE; PRAGMA cache_size = 1; BEGIN; DELETE FROM session;"
        "INSERT INTO account VALUES (zeroblob(1e6))"
    )
    assert problems(archive.index()) == [(str(session.path), "the database is locked")]
    assert not hit(cli)["transcriptMissing"]


@pytest.mark.parametrize("kept", [0.01, 0.1, 0.7])
def test_a_damaged_database_is_named_and_nothing_is_gone(archive, cli, session, kept):
    archive.index()
    whole = session.path.read_bytes()
    session.path.write_bytes(whole[: int(len(whole) * kept)].ljust(len(whole), b"x"))
    assert [problem.path for problem in problems(archive.index())] == [str(session.path)]
    assert not hit(cli)["transcriptMissing"]


@pytest.mark.parametrize(
    "sql",
    [
        "ALTER TABLE session RENAME TO thread",
        "DROP TABLE part; DROP TABLE session_message",
        "ALTER TABLE part RENAME data TO body",
        "CREATE TABLE session_v3 (id)",
    ],
)
def test_a_schema_that_is_not_known_is_named(archive, session, sql):
    change(session, sql)
    ((path, reason),) = problems(archive.index())
    assert (path, reason.partition(":")[0]) == (str(session.path), "its layout is not known")


def test_a_database_that_was_only_just_made_is_no_problem(archive, root):
    root.mkdir(parents=True)
    (root / "opencode.db").touch()
    assert problems(archive.index()) == []


@pytest.mark.parametrize("table", ["message", "part"])
@pytest.mark.parametrize("value", ["'{\"cut'", "''", "x'ff00'"])
def test_a_damaged_row_costs_only_itself(archive, session, table, value):
    change(session, f"UPDATE {table} SET data = {value} WHERE id = (SELECT min(id) FROM {table})")
    assert archive.index().damaged_lines == 1
    assert archive.said() == ["Hi."]


@pytest.mark.parametrize("odd_id", ["../auth", "a\0b", ".."])
def test_a_session_with_an_odd_id_is_named_and_the_others_are_read(archive, session, start, odd_id):
    odd = start()
    odd.session_id = odd_id
    odd.prompt("odd")
    assert [reason for _, reason in problems(archive.index())] == [
        "the session's id is not a plain name"
    ]
    assert archive.prompts() == ["hello"]


def test_a_session_that_is_too_large_is_named_and_the_others_are_read(archive, session, start):
    large = start().prompt("large")
    change(
        large, f"UPDATE part SET data = zeroblob(257 << 20) WHERE session_id = '{large.session_id}'"
    )
    ((path, reason),) = problems(archive.index())
    assert (path, "256 MiB" in reason) == (str(large.path / large.session_id), True)
    assert archive.prompts() == ["hello"]


def test_a_database_that_is_reached_by_another_path_is_the_same(
    archive, session, root, tmp_path, store, monkeypatch
):
    archive.index()
    (tmp_path / "link").symlink_to(root)
    monkeypatch.setenv("MEMHTML_TRACE_ROOT", f"{tmp_path / 'link'}{os.pathsep}{session.path}")
    assert archive.index().files_seen == 1
    assert len(query(store, "SELECT id FROM sources")) == 1


class TestResuming:
    @pytest.fixture
    def line(self, archive):
        """The words between the change of directory and the session's id."""
        return lambda: shlex.split(archive.ask("search", "hello")["sessions"][0]["resume"])[3:-1]

    def test_the_default_database_needs_no_variable(self, line, session):
        assert line() == ["opencode", "--session"]

    @pytest.mark.parametrize("is_relative", [False, True])
    def test_a_database_that_the_variable_names_is_named_again(
        self, line, start, root, tmp_path, monkeypatch, is_relative
    ):
        session = start("work.sqlite", root if is_relative else tmp_path).prompt("hello")
        monkeypatch.setenv("OPENCODE_DB", "work.sqlite" if is_relative else str(session.path))
        assert line() == [f"OPENCODE_DB={session.path}", "opencode", "--session"]

    def test_another_channels_database_is_named(self, line, start):
        session = start("opencode-beta.db").prompt("hello")
        assert line() == [f"OPENCODE_DB={session.path}", "opencode", "--session"]

    @pytest.mark.parametrize("value", ["other.db", ":memory:"])
    def test_a_variable_that_names_another_is_removed(self, line, session, monkeypatch, value):
        monkeypatch.setenv("OPENCODE_DB", value)
        assert line() == ["env", "-u", "OPENCODE_DB", "opencode", "--session"]

    def test_a_larger_database_in_the_hosts_folder_does_not_pass_for_it(
        self, line, start, tmp_path, monkeypatch
    ):
        start().prompt("filler " * 9000)
        session = start(root=tmp_path / "opencode").prompt("hello")
        monkeypatch.setenv("MEMHTML_TRACE_ROOT", str(session.root))
        assert line() == [f"OPENCODE_DB={session.path}", "opencode", "--session"]

    def test_kilos_database_as_a_root_is_kilos(self, line, project, tmp_path, monkeypatch):
        session = kilo.Session(tmp_path / "kilo", project, hours_ago(5)).prompt("hello")
        monkeypatch.setenv("MEMHTML_TRACE_ROOT", str(session.path))
        assert line() == [f"XDG_DATA_HOME={tmp_path}", "kilo", "--session"]
