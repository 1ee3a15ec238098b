import sqlite3
from contextlib import closing

from memhtml.traces.store import TRACES
from support.cli import git
from support.stores import assert_sound, database


def test_eight_of_everything_at_once_on_a_store_that_does_not_exist(cli, claude, store):
    for number in range(50):
        claude.session(f"s{number}").user("hello").user("again")
    writes = [
        (
            "write",
            "--type",
            "semantic",
            "--title",
            "Same",
            "--claim",
            f"Fact {n % 7}.",
            "--session-id",
            f"w{n}",
        )
        for n in range(8)
    ]
    searches = [("trace", "search", "hello"), ("search", "fact")] * 4
    results = cli.at_once(*[("trace", "index")] * 8, *writes, *searches)
    assert sorted(report["promptsWritten"] for report in results[:8]) == [0] * 7 + [100]
    assert len({written["path"] for written in results[8:16]}) == len(cli("list")["files"]) == 7
    assert (git(store, "rev-list", "--count", "HEAD"), git(store, "status", "--short")) == ("8", "")
    assert_sound(store)


def test_a_search_does_not_wait_for_an_index_run(cli, claude, store):
    claude.session("s1").user("hello")
    cli("trace", "index")
    with TRACES.lock(str(store)), closing(sqlite3.connect(database(store))) as writer:
        writer.execute("DELETE FROM sessions")
        assert cli.found("hello") == ["s1"]
