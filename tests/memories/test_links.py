import sqlite3
from contextlib import closing
from datetime import timedelta

import pytest

from support.cli import git
from support.stores import database, snapshot
from support.transcripts import hours_ago

PATH = "areas/inbox/pool.html"


def test_links_need_a_session_or_a_path(cli):
    assert cli.fails("trace", "links") == {
        "apiVersion": "1",
        "error": "invalid memory: trace links needs a session_id or a path",
        "code": "ERR_INVALID_MEMORY",
        "suggestions": ["memhtml manifest"],
    }


def test_recorded_links_answer_in_both_directions(cli, claude, store):
    cli.write("Pool", None, "--session-id", "0d8f11", "--turn-uuid", "u1")
    cli("read", PATH, "--session-id", "77aa")
    claude.session("0d8f11").user("hello").title("Pool work")
    cli("trace", "index")
    (link,) = cli("trace", "links", "--session-id", "0d8")["links"]
    assert link["path"] == PATH
    assert link["turnUuid"] == "u1"
    assert link["title"] == "Pool work"
    assert link["source"] == "recorded"
    for spelling in (
        PATH,
        f"./{PATH}",
        f"/{PATH}",
        store / PATH,
        f"home/memhtml/{PATH}",
        f"~/memhtml/{PATH}",
    ):
        assert cli.links("--path", spelling) == [(PATH, "0d8f11", "wrote"), (PATH, "77aa", "read")]
    assert cli.links("--path", PATH, "--session-id", "77") == [(PATH, "77aa", "read")]
    assert cli.links("--session-id", "nobody") == []


def test_links_follow_a_memory_and_are_not_inherited(cli):
    cli.write("Pool", "It holds 20.", "--session-id", "s1")
    corrected = cli(
        "correct", PATH, "--title", "Size", "--claim", "It holds 40.", "--session-id", "s2"
    )
    retired = corrected["archivedPath"]
    assert cli.write("Pool", "It holds 20.", "--session-id", "s3")["path"] == PATH
    assert cli.links("--path", retired) == [(retired, "s1", "wrote"), (retired, "s2", "corrected")]
    assert cli.links("--path", PATH) == [(PATH, "s3", "wrote")]
    assert {link[0] for link in cli.links("--session-id", "s2")} == {retired, corrected["path"]}


def test_a_fresh_clone_recovers_links_from_the_files(cli, store, tmp_path):
    cli.write("Pool", None, "--session-id", "s1", "--entity", "session:s2")
    git(tmp_path, "clone", store, "clone")
    found = cli("trace", "links", "--path", PATH, "--repo", "clone")["links"]
    assert [(k["sessionId"], k["linkKind"], k["source"]) for k in found] == [
        ("s1", "wrote", "file"),
        ("s2", "wrote", "file"),
    ]


def test_transcripts_give_links_without_cooperation(cli, claude, project):
    guide, source = str(project / "CLAUDE.md"), str(project / "pool.py")
    note = str(claude.root / "projects/shop/memory/note.md")
    session = claude.session("s1").touch("Read", guide).touch("Edit", guide).touch("Write", guide)
    session.touch("Read", source).call("Edit", file_path=source).result("no match", is_error=True)
    session.call("Write", file_path=note)
    cli("trace", "index")
    assert cli.links("--path", "CLAUDE.md") == [(guide, "s1", "read"), (guide, "s1", "wrote")]
    assert cli.links("--path", "./pool.py") == [(source, "s1", "read")]
    assert cli.links("--path", note) == []
    session.result()
    cli("trace", "index")
    assert {link[0] for link in cli.links("--session-id", "s1")} == {guide, note}
    assert {link[0] for link in cli.links("--session-id", "s1", "--all-files")} == {
        guide,
        note,
        source,
    }


@pytest.mark.parametrize("fork_first", [False, True])
def test_a_replayed_call_is_credited_once_in_any_order(cli, claude, fork_first):
    parent = claude.session("parent").touch("Edit", "/work/shop/a.py")
    fork = claude.fork(parent, "fork").user("more")
    later = (parent if fork_first else fork).path
    later.rename(aside := later.with_suffix(".aside"))
    cli("trace", "index")
    aside.rename(later)
    cli("trace", "index")
    assert [link[1] for link in cli.links("--path", "/work/shop/a.py")] == ["parent"]


def test_a_sessions_own_call_counts_although_its_last_one_is_a_replay(cli, claude):
    parent = claude.session("parent").touch("Edit", "/work/shop/a.py")
    fork = claude.fork(parent, "fork")
    fork.at = parent.at - timedelta(days=1)
    fork.touch("Edit", "/work/shop/a.py")
    parent.at -= timedelta(days=2)
    parent.user("an earlier start")
    cli("trace", "index")
    (link,) = cli("trace", "links", "--session-id", "fork", "--all-files")["links"]
    assert link["at"] < parent.records[0]["timestamp"]


def test_a_call_from_before_a_memory_existed_is_not_its_own(cli, claude, store):
    claude.session("before").touch("Read", store / PATH)
    cli.write("Pool")
    claude.session("after", start=hours_ago(0)).touch("Read", store / PATH)
    cli("trace", "index")
    assert cli.links("--path", PATH) == [(PATH, "after", "read")]
    assert cli.links("--session-id", "before") == []


def test_what_only_the_npm_index_holds_is_imported_once(cli, claude, store, agent):
    cli.write("Pool")
    live = claude.session("live").user("hello").settle()
    with closing(sqlite3.connect(store / ".memhtml/index.db")) as npm:
        npm.executescript(
            f"""
            CREATE TABLE traces (session_id, slug, file_path, file_size, cwd, git_branch,
                                 started_at, ended_at, first_prompt, ai_title);
            CREATE TABLE trace_prompts (session_id, prompt_id, turn_uuid, ordinal, at, agent_id,
                                        text_head);
            CREATE TABLE memory_session_links (path, session_id, prompt_id, turn_uuid, link_kind,
                                               at);
            CREATE TABLE trace_consolidations (session_id, run_id, consolidated_at);
            INSERT INTO traces VALUES ('old', 'x', '/gone/old.jsonl', 9, '/x', NULL,
                '2026-01-01T00:00:00.000Z', NULL, 'about herons', 'Birds');
            INSERT INTO memory_session_links VALUES
                ('{PATH}', 'old', NULL, NULL, 'read', '{hours_ago(-1):%Y-%m-%dT%H:%M:%SZ}');
            INSERT INTO trace_consolidations VALUES ('{live.id}', 'r', '2026-08-02T00:00:00Z');
            """
        )
    untouched = (store / ".memhtml/index.db").read_bytes()
    for _ in range(2):
        cli("trace", "index")
        assert cli.found("herons") == ["old"]
        assert cli.links("--path", PATH) == [(PATH, "old", "read")]
        assert cli("sleep", "run", "--dry-run")["phases"][0]["batch"] == []
    assert snapshot(store / ".memhtml")[store / ".memhtml/index.db"] == untouched
    assert database(store).exists()
