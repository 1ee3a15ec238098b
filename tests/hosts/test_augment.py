"""What is particular to Augment's documents."""

import json

import pytest

from support.recorders.augment import EMAIL, Session, ide_state, text_node
from support.stores import files_holding, query
from support.transcripts import age, hours_ago

PATCH = "*** Begin Patch\n*** Update File: a.py\n@@\n-x\n+y\n*** End Patch"


@pytest.fixture
def blank(home, project):
    return Session(home / ".augment", project, hours_ago(5))


@pytest.fixture
def session(blank):
    return blank.prompt("hello").reply("Hi.")


def last_exchange(session):
    return session.history[-1]["exchange"]


@pytest.mark.parametrize("name", ["augment", "auggie"])
def test_the_miner_reads_it_by_either_name(cli, session, name):
    session.prompt("Always run ruff before committing.")
    mined = cli.mine("--host", name)
    assert (mined["status"], mined["host"]) == ("ok", "augment")
    assert [fact["key"] for fact in mined["facts"]] == ["ruff"]


def test_a_subagents_instructions_are_not_mined(archive, session):
    session.delegate("Always run ruff before committing.", "I will.")
    assert archive.mined() == []


@pytest.mark.parametrize("text", [EMAIL, "quack", "tapir"])
def test_the_agents_state_and_thinking_are_neither_stored_nor_found(archive, session, store, text):
    assert archive.ask("grep", text)["sessions"] == []
    assert files_holding(store, text) == []


@pytest.mark.parametrize("reply", [{"type": 0, "content": "Going."}, text_node("Going.")])
def test_the_nodes_count_where_the_plain_copies_are_missing(archive, session, reply):
    last_exchange(session.request("", text_node("go on")))["response_nodes"] = [reply]
    session.save()
    assert archive.said() == ["hello", "Hi.", "go on", "Going."]


def test_text_that_rides_with_results_is_no_prompt(archive, session):
    last_exchange(session.run("make", "built"))["request_nodes"].append(text_node("Hurry."))
    session.save()
    assert archive.prompts() == ["hello"]


def test_a_prompt_that_comes_with_results_is_one(archive, session):
    last_exchange(session.run("make", "built"))["request_message"] = "stop there"
    session.save()
    assert archive.prompts() == ["hello", "stop there"]
    assert archive.select("outcome", "calls") == ["succeeded"]


@pytest.mark.parametrize(
    ("node", "members"),
    [(text_node("So far"), {"isHistorySummary": True}), ({"type": 10}, {"sequenceId": 1.5})],
)
def test_either_mark_makes_an_item_a_summary(archive, session, node, members):
    session.request("So far", node, **members).reply("Ok.")
    assert archive.said() == ["hello", "Hi."]


@pytest.mark.parametrize("request_id", ["same", "", None])
def test_items_without_ids_of_their_own_are_all_kept(archive, session, request_id):
    for item in session.prompt("hello").reply("Hi.").prompt("more").history:
        item["exchange"]["request_id"] = request_id
    session.save()
    archive.index()
    session.reply("Yes.")
    assert archive.said() == ["hello", "Hi.", "hello", "Hi.", "more", "Yes."]


def test_a_prompt_and_its_reply_differ_in_their_short_ids(archive, session):
    turns = archive.ask("show", session.session_id)["turns"]
    assert len({turn["uuid"][:8] for turn in turns}) == 2


@pytest.mark.parametrize("spell", [int, str])
def test_a_prompt_is_dated_by_the_start_of_its_response(archive, session, spell):
    session.history[0]["finishedAt"] = "2026-08-01T10:05:00.000Z"
    last_exchange(session)["response_nodes"][0]["timestamp_ms"] = spell(1785578400000)
    last_exchange(session)["response_nodes"][1]["timestamp_ms"] = spell(0)
    session.save()
    assert archive.select("at", "turns") == ["2026-08-01T10:00:00.000Z", "2026-08-01T10:05:00.000Z"]


def test_the_terminals_directory_counts_only_without_a_workspace(archive, blank):
    blank.request("hello", ide_state(terminal="/work/shop"))
    blank.request("go on", ide_state(terminal="/tmp")).write("a.py")
    assert archive.session("cwd") == "/work/shop"
    assert archive.select("target", "calls") == ["/work/shop/a.py"]


@pytest.mark.parametrize(
    ("tool", "arguments", "kinds"),
    [
        ("str-replace-editor", {"command": "str_replace", "path": "a.py"}, ["wrote"]),
        ("remove-files", {"file_paths": ["b.py", "a.py"]}, ["wrote"]),
        ("apply_patch", {"input": PATCH}, ["wrote"]),
        ("view", {"path": "a.py"}, ["read"]),
        ("view", {"path": "a.py", "type": "directory"}, []),
        ("github-api", {"path": "a.py"}, []),
    ],
)
def test_only_file_tools_are_linked(archive, session, project, tool, arguments, kinds):
    session.call(tool, arguments)
    assert [kind for _, kind in archive.linked(project / "a.py")] == kinds


def test_an_edit_that_failed_is_not_linked(archive, session, project):
    session.call("save-file", {"path": "a.py"}, "File already exists", is_error=True)
    assert archive.linked(project / "a.py") == []


def test_grep_reads_a_calls_input_as_json(archive, session):
    session.run('echo "heron" \\ é', "")
    (hit,) = archive.ask("grep", '"heron" \\ é')["sessions"]
    assert hit["sessionId"] == session.session_id


def test_a_parent_that_outlasts_its_fork_keeps_its_calls(archive, blank, project):
    blank.members["created"] = blank.prompt("hello").now.isoformat()
    blank.write(project / "a.py").fork()
    blank.prompt("one").prompt("two")
    assert archive.linked(project / "a.py") == [(blank.session_id, "wrote")]


def test_a_title_that_replaces_the_placeholder_costs_no_rewrite(archive, session, store):
    assert archive.session("title") is None
    epoch = query(store, "SELECT value FROM meta WHERE key = 'epoch'")
    session.members["title"] = "Greetings"
    session.save()
    assert archive.session("title") == "Greetings"
    assert query(store, "SELECT value FROM meta WHERE key = 'epoch'") == epoch


def test_a_document_without_history_is_no_session(archive, blank):
    blank.save()
    assert archive.select("session_id", "sessions") == []


@pytest.mark.parametrize("name", ["a1-backup2.json", "a1.json.1785578400000.tmp", "1234.json"])
def test_other_files_among_the_sessions_are_not_opened(archive, session, name):
    session.path.with_name(name).write_text("not JSON")
    report = archive.index()
    assert (report.files_seen, report.failures) == (1, ())


def test_a_document_that_stays_half_written_is_named_and_keeps_its_rows(archive, session):
    archive.index()
    session.path.write_bytes(session.path.read_bytes()[:200])
    assert archive.index().failures == ()
    age(session.path, 1)
    (failure,) = archive.index().failures
    assert "incomplete" in failure.reason
    assert archive.select("text", "turns", "NOT has_left") == ["hello", "Hi."]


def test_a_document_of_another_layout_is_named(archive, session):
    session.path.write_text(json.dumps({"messages": []}))
    (failure,) = archive.index().failures
    assert "chatHistory" in failure.reason


def test_a_session_of_the_next_major_version_is_named(archive, session):
    (folder := session.root / "sessions-v2" / "--work-shop--").mkdir(parents=True)
    (folder / "a1.jsonl").write_text("{}\n")
    (failure,) = archive.index().failures
    assert "auggie 1.x" in failure.reason


def test_parts_that_are_not_understood_are_counted(archive, session):
    session.members["subAgents"] = [{"name": "explore"}]
    session.request("go on", {"type": 42}).history.append({})
    session.save()
    assert dict(archive.index().unknown_types) == {
        "request node 42": 1,
        "item without exchange": 1,
        "subAgents": 1,
    }
