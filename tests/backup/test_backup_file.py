import gzip
import hashlib
import json
import sqlite3
import stat
from contextlib import closing

import pytest

from memhtml import ConflictError, NotFoundError, StorageError
from memhtml.storage.forgotten import Rule, save_rules
from memhtml.storage.store_folder import StoreFolder
from memhtml.traces.archive import TRACES
from support.cli import posix_only
from support.stores import database


@pytest.fixture(autouse=True)
def _two_sessions(old):
    old.claude.session("s1").user("the pool stalls").run("make").assistant("Raised it.")
    old.claude.session("s2").user("about the zeppelin")
    old.index()


def body_of(file):
    return gzip.decompress(file.read_bytes().partition(b"\n")[2])


def rewrite(file, change):
    """Changes the records, and gives the file the checksum that goes with that."""
    records = list(map(json.loads, body_of(file).splitlines()))
    change(records)
    body = gzip.compress("\n".join(map(json.dumps, records)).encode())
    file.write_bytes(f"memhtml backup 1 {hashlib.sha256(body).hexdigest()}\n".encode() + body)


@posix_only
def test_the_file_is_private_while_it_is_written_and_after(old):
    modes = set()

    def look(*_):
        modes.update(stat.S_IMODE(file.stat().st_mode) for file in old.home.glob(".saved*"))

    old.store.backup(old.file, progress=look)
    assert modes == {0o600}
    assert stat.S_IMODE(old.file.stat().st_mode) == 0o600


def test_a_backup_that_fails_leaves_the_earlier_one_and_no_draft(old):
    earlier = old.backup().read_bytes()

    def interrupt(*_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        old.store.backup(old.file, progress=interrupt)
    assert old.file.read_bytes() == earlier
    assert list(old.home.glob(".saved*")) == []


def test_another_file_is_never_replaced(old):
    old.file.write_text("my notes")
    with pytest.raises(ConflictError, match="no memhtml backup"):
        old.backup()
    assert old.file.read_text() == "my notes"


def test_a_file_inside_the_store_is_warned_of(old, caplog):
    old.store.backup(old.path / "saved.memhtml")
    assert "is inside the store" in caplog.text


def test_a_store_that_does_not_exist_replaces_no_backup(old, new):
    with pytest.raises(NotFoundError, match="nothing to back up"):
        new.store.backup(old.backup())
    assert not new.path.exists()


def test_a_backup_does_not_wait_for_a_run_or_see_what_it_has_not_committed(old):
    with TRACES.write(StoreFolder(old.path)) as db:
        db.execute("UPDATE archived_turns SET text = 'half done'")
        old.store.backup(old.file, refresh=False)
    assert b"half done" not in body_of(old.file)


def test_a_backup_is_of_one_moment(old):
    def change(*_):
        with closing(sqlite3.connect(database(old.path), isolation_level=None)) as db:
            db.execute("UPDATE archived_turns SET text = 'too late'")

    old.store.backup(old.file, progress=change)
    assert b"too late" not in body_of(old.file)


def test_what_a_killed_forget_left_in_the_archive_is_not_in_the_file(old):
    save_rules(StoreFolder(old.path), {Rule("session", "s2"): None})
    old.store.backup(old.file, refresh=False)
    assert b"zeppelin" not in body_of(old.file)
    assert b"pool stalls" in body_of(old.file)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda whole: whole[:-1], "damaged"),
        (lambda whole: whole[:40], "damaged"),
        (lambda whole: whole + b"\0", "damaged"),
        (lambda whole: whole[:200] + bytes([whole[200] ^ 1]) + whole[201:], "damaged"),
        (lambda whole: whole.replace(b"backup 1", b"backup 2", 1), "newer memhtml"),
        (lambda _: b"", "no memhtml backup"),
        (lambda _: b"SQLite format 3\0" + bytes(4096), "no memhtml backup"),
    ],
)
def test_a_bad_file_is_refused_before_the_store_is_created(old, new, spoil, message):
    old.file.write_bytes(spoil(old.backup().read_bytes()))
    with pytest.raises(StorageError, match=message):
        new.store.restore(old.file)
    assert not new.path.exists()


@pytest.mark.parametrize(
    "change",
    [
        lambda records: records[0]["memories"].update({"../outside.html": "x"}),
        lambda records: records[0]["memories"].update({"areas/../../outside.html": "x"}),
        lambda records: records[0]["memories"].update({".git/hooks/pre-commit": "x"}),
        lambda records: records[0]["forgotten"]["rules"].append(["project", "", None]),
        lambda records: records[0]["state"]["links"].append({"memory": "m"}),
        lambda records: records[1]["turns"][0].update(source=9),
        lambda records: records[1]["turns"][0].update(text=["a list"]),
        lambda records: records[1]["turns"].append(records[1]["turns"][0]),
        lambda records: records[1]["sources"][0].update(facts=[]),
        lambda records: records[1]["sources"][0]["facts"].update(directories=7),
        lambda records: records.pop(),
        lambda records: records.clear(),
    ],
)
def test_content_that_memhtml_never_writes_is_refused_despite_its_checksum(old, new, change):
    rewrite(old.backup(), change)
    with pytest.raises(StorageError, match="damaged"):
        new.store.restore(old.file)
    assert not new.path.exists()


@pytest.mark.parametrize("change", [{"content": "AAAA"}, {"content": "?"}, {"head": "a" * 40}])
def test_a_history_that_is_not_whole_is_refused_before_the_store_is_created(cli, old, new, change):
    cli("init", "--repo", old.path)
    rewrite(old.backup(), lambda records: records[0]["git"].update(change))
    with pytest.raises(StorageError, match="othing was restored"):
        new.store.restore(old.file)
    assert not new.path.exists()


def test_a_missing_file_is_named(cli):
    assert cli.fails("restore", "nothing.memhtml")["code"] == "ERR_PATH_NOT_FOUND"
