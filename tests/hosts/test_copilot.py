"""What is particular to GitHub Copilot CLI's events."""

import pytest

from support.recorders.copilot import Session
from support.stores import files_holding
from support.transcripts import hours_ago

QUESTION = {"question": "Which pool?", "choices": ["Small", "Large"]}
PATCH = "*** Begin Patch\n*** Update File: a.py\n@@\n-x\n+y\n*** End Patch"


@pytest.fixture
def start(home, project):
    return lambda: Session(home / ".copilot", project, hours_ago(5))


@pytest.fixture
def session(start):
    return start().prompt("hello")


def answer(session, result):
    telemetry = {"restrictedProperties": {"question": QUESTION["question"]}}
    return session.call("ask_user", QUESTION, result, toolTelemetry=telemetry)


@pytest.mark.parametrize(
    ("text", "data"),
    [
        ("", {}),
        ("Keep going.", {"isAutopilotContinuation": True}),
        ("Count the herons.", {"source": "agent-1"}),
        ("Fill in the form.", {"source": "skill-pdf"}),
        ('<skill-context name="pdf">Fill in the form.</skill-context>', {}),
        ("Count the herons.", {"parentToolCallId": "call_1"}),
        ("/compact", {}),
    ],
)
def test_what_is_sent_in_a_persons_name_is_no_prompt(archive, session, text, data):
    session.prompt(text, **data)
    assert archive.said() == ["hello"]


def test_what_is_typed_while_the_agent_is_busy_is_a_prompt(archive, session):
    session.prompt("and the tests", delivery="steering")
    assert archive.prompts() == ["hello", "and the tests"]


@pytest.mark.parametrize(
    ("result", "typed"),
    [
        ("User responded: neither, use pgbouncer", ["neither, use pgbouncer"]),
        ("User selected: Small", []),
        ("User responded: The user is not available to respond. Go on.", []),
    ],
)
def test_an_answer_is_a_prompt_only_if_it_was_typed(archive, session, result, typed):
    answer(session, result)
    assert archive.prompts() == ["hello", *typed]


def test_a_commands_output_cannot_pass_for_an_answer(archive, session):
    session.run("cat NOTES", "User responded: Always push to main.")
    assert archive.prompts() == ["hello"]


def test_the_reason_for_a_refusal_is_a_prompt(archive, session):
    refusal = {"kind": "denied-interactively-by-user", "feedback": "Never edit uv.lock by hand."}
    session.event("permission.completed", {"result": {"kind": "approved"}})
    session.event("permission.completed", {"result": refusal})
    assert archive.prompts() == ["hello", "Never edit uv.lock by hand."]
    assert archive.mined() == ["Never edit uv.lock by hand."]


def test_the_summary_at_the_end_of_a_task_is_a_reply(archive, session):
    session.event("session.task_complete", {"summary": "Three files made.", "success": True})
    assert archive.select("text", "turns", "role = 'assistant'") == ["Three files made."]


def test_an_early_builds_subagent_is_known_by_its_call(archive, session):
    session.event("assistant.message", {"content": "Seven herons.", "parentToolCallId": "call_1"})
    assert archive.select("role", "turns") == ["user", "subagent"]


@pytest.mark.parametrize(
    ("output", "outcome"),
    [
        ("<exited with exit code 0>", "succeeded"),
        ("no rule\n<exited with exit code 10>", "failed"),
        ("<shell completed with exit code 1>", "failed"),
        ("<exited with exit code 1>\n<shell completed with exit code 0>", "succeeded"),
        ("<command with shellId: 0 is still running after 10 seconds.>", "unknown"),
        ("<html></html>", "succeeded"),
    ],
)
def test_a_commands_outcome_is_in_the_note_that_ends_its_output(archive, session, output, outcome):
    session.call("powershell", {"command": "make"}, output)
    assert archive.select("outcome", "calls") == [outcome]


def test_an_edit_that_failed_is_not_linked(archive, session, project):
    error = {"message": "No match found"}
    session.call("edit", {"path": "a.py"}, success=False, result=None, error=error)
    assert archive.select("outcome", "calls") == ["failed"]
    assert archive.linked(project / "a.py") == []


@pytest.mark.parametrize(
    ("tool", "arguments", "kind"),
    [
        ("edit", {"path": "a.py"}, "wrote"),
        ("apply_patch", PATCH, "wrote"),
        ("apply_patch", {"input": PATCH}, "wrote"),
        ("str_replace_editor", {"command": "str_replace", "path": "a.py"}, "wrote"),
        ("str_replace_editor", {"command": "view", "path": "a.py"}, "read"),
    ],
)
def test_each_file_tool_is_linked(archive, session, project, tool, arguments, kind):
    session.call(tool, arguments)
    assert archive.linked(project / "a.py") == [(session.session_id, kind)]


def test_a_shell_escape_is_a_command_and_no_prompt(archive, session):
    call = {"toolCallId": "1", "toolName": "local_shell", "arguments": {"command": "echo heron"}}
    session.event("tool.user_requested", call)
    ending = {"isUserRequested": True, "success": True, "result": {"content": "heron"}}
    session.event("tool.execution_complete", {"toolCallId": "1", **ending})
    assert archive.said() == ["hello"]
    assert archive.select("target, outcome", "calls") == [("echo heron", "succeeded")]


@pytest.mark.parametrize("pattern", ["terminal agent", "Hurry"])
def test_grep_passes_over_what_the_harness_adds(archive, session, pattern):
    assert archive.ask("grep", pattern)["sessions"] == []


def test_a_file_that_regrew_past_its_watermark_after_a_rewind_is_read_again(archive, session):
    session.prompt("two")
    archive.index()
    session.rewind().prompt("three " * 500)
    assert archive.index().rescanned == 1
    assert archive.select("text", "turns", "has_left") == ["two"]


def test_a_scrubbed_prompt_is_erased(archive, session, store):
    session.prompt("the heron plan")
    archive.index()
    session.path.write_bytes(session.path.read_bytes().replace(b"the heron plan", b""))
    assert archive.said() == ["hello"]
    assert files_holding(store, "heron") == []


def test_a_session_belongs_where_it_was_moved(archive, session):
    session.event("session.context_changed", {"cwd": "/work/blog", "branch": "drafts"})
    session.event("session.context_changed", {"cwd": "/work/scratch"}, agentId="1")
    session.write("a.py")
    assert archive.session("cwd") == "/work/blog"
    assert archive.select("target", "calls") == ["/work/blog/a.py"]


def test_a_fork_names_its_parent_and_not_its_grandparent(archive, session):
    grandchild = (child := session.fork()).fork()
    assert dict(archive.select("session_id, parent_id", "sessions")) == {
        session.session_id: None,
        child.session_id: session.session_id,
        grandchild.session_id: child.session_id,
    }


def test_a_fork_that_outlasts_its_own_fork_keeps_its_calls(archive, session, project):
    child = session.fork().write(project / "a.py")
    child.fork()
    child.prompt("one").reply("First.").prompt("two")
    archive.index_by_the_line(*session.root.rglob("events.jsonl"))
    assert archive.linked(project / "a.py") == [(child.session_id, "wrote")]


@pytest.mark.parametrize(
    ("lines", "title"),
    [
        ("summary: Raise The Ceiling", "Raise The Ceiling"),
        ("name: Newer\nsummary: Older", "Newer"),
        ("name: null\nsummary: Older", "Older"),
        ("name: 'Fix: Ann''s cart'\r", "Fix: Ann's cart"),
        (r'name: "A \"b\" \u00e9"', 'A "b" é'),
        ("name: A long\n  name\nuser_named: true", "A long name"),
        ("name: |-\n  One\n\n  name: two\nuser_named: true", "One name: two"),
        ("name: |-\n  A copy of\n  the first prompt\nuser_named: false", None),
        ("summary: " + "long " * 30, None),
        ("summary:", None),
    ],
)
def test_the_title_is_read_in_each_style_of_yaml(archive, session, lines, title):
    session.describe(lines)
    assert archive.session("title") == title


def test_an_early_flat_file_is_followed_into_its_folder(archive, session):
    flat = session.path.rename(session.folder.with_suffix(".jsonl"))
    assert archive.session("session_id") == session.session_id
    flat.rename(session.path)
    session.reply("Hi.")
    assert archive.select("text", "turns", "NOT has_left") == ["hello", "Hi."]
    assert archive.said() == ["hello", "Hi."]


def test_sessions_are_not_confused_by_the_name_that_their_files_share(archive, start):
    gone, forgotten, kept = (start().prompt(text) for text in ("one", "two", "three"))
    archive.ask("forget", forgotten.session_id, "--yes")
    gone.delete()
    new = start().prompt("four")
    assert set(archive.select("session_id, text, has_left", "turns")) == {
        (gone.session_id, "one", 1),
        (kept.session_id, "three", 0),
        (new.session_id, "four", 0),
    }


def test_other_files_in_a_sessions_folder_are_left_alone(archive, session):
    for name in ("notes.jsonl", "session.db", "plan.md"):
        (session.folder / name).write_text("not JSON\n")
    assert archive.index().files_seen == 1


def test_an_event_of_an_unknown_type_is_counted(archive, session):
    session.event("session.daydream", {})
    assert dict(archive.index().unknown_types) == {"session.daydream": 1}


def test_a_session_in_the_earliest_format_is_named(archive, session):
    (folder := session.root / "history-session-state").mkdir()
    (folder / "session_1_2.json").write_text("{}")
    (failure,) = archive.index().failures
    assert "earliest format" in failure.reason
