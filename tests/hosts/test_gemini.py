"""Gemini CLI: a log whose later lines repeat, amend and take back the earlier ones.

The fixtures were written by version 0.72.0 against a mock model, and its own prose is cut out.
"""

import json
import shutil
from pathlib import Path

import pytest

from memhtml.traces.indexer import index_traces
from support.recorders.gemini import ACKNOWLEDGEMENT, Session
from support.stores import files_holding, query
from support.transcripts import age, hours_ago

FIXTURES = Path(__file__).parents[1] / "fixtures" / "gemini"
RESUMED = "f9325328-916c-405d-95f3-8c097212a1a6"
IMPORTED = "e2aeb982-20a5-445c-922b-6f09b7392d63"
INTERACTIVE = "788eed08-efda-4b14-b5e4-02aff389cf83"
EPOCH = "SELECT value FROM meta WHERE key = 'epoch'"


@pytest.fixture
def session(home, project):
    return Session(home / ".gemini", project, hours_ago(5))


@pytest.fixture
def real(home):
    """The transcripts that the real program wrote."""
    return sorted(shutil.copytree(FIXTURES, home / ".gemini").rglob("*.jsonl"), reverse=True)


def as_document(session, **fields):
    """Replaces the log with the document that older builds wrote."""
    document = session.header | {"messages": session.messages} | fields
    (path := session.path.with_suffix(".json")).write_text(json.dumps(document, indent=2))
    session.path.unlink()
    return path


def test_a_real_compaction_rewind_and_cancellation_leave_each_prompt_once(archive, real):
    where = f"session_id = '{INTERACTIVE}' AND role = 'user'"
    assert archive.select("text, is_withdrawn", "turns", where) == [
        ("Explain the cart at length", 1),
        ("Read the notes please", 0),
        ("Never use tabs here.", 0),
        ("Use spaces everywhere.", 0),
        ("This one is a mistake.", 1),
        ("Answer this slowly", 1),
        ("Ask me something", 0),
        ("Postgres, never MySQL", 0),
        ("That is all.", 0),
    ]


def test_a_real_session_has_its_calls_and_those_of_its_subagent(archive, real):
    where = f"session_id = '{RESUMED}' AND target != ''"
    assert sorted(archive.select("action, target, outcome", "calls", where)) == [
        ("read", "/home/user/shop/notes.md", "succeeded"),
        ("run", "ls missing-tests", "failed"),
        ("write", "/home/user/shop/notes.md", "succeeded"),
    ]


def test_a_real_subagents_report_is_among_its_replies(archive, real):
    assert archive.select("text", "turns", "role = 'subagent'") == [
        "Reading the notes.",
        "The notes mention pelicans.",
        "They mention pelicans.",
    ]


def test_a_real_import_leaves_its_copied_calls_to_the_original(archive, real):
    assert IMPORTED in archive.found("checkout")
    writers = {name for name, kind in archive.linked("/home/user/shop/notes.md") if kind == "wrote"}
    assert writers == {RESUMED}


def test_real_sessions_that_are_read_as_they_grow_erase_and_double_nothing(archive, real, store):
    at_once = archive.said()
    shutil.rmtree(store / ".memhtml" / "db")
    index_traces(str(store), [str(store / "no root")])
    epoch = query(store, EPOCH)
    archive.index_by_the_line(*real)
    assert query(store, EPOCH) == epoch
    assert archive.said() == at_once


def test_a_document_is_read_and_its_resumed_twin_takes_its_place(archive, session):
    log = session.prompt("hello").reply("Hi.").path.read_bytes()
    as_document(session, summary="Greetings")
    assert (archive.said(), archive.session("title")) == (["hello", "Hi."], "Greetings")
    session.path.write_bytes(log)
    session.prompt("go on")
    assert archive.said() == ["hello", "Hi.", "go on"]
    assert archive.index().files_seen == 1


def test_a_half_written_document_waits_and_is_named_if_it_stays_so(archive, session):
    path = as_document(session.prompt("hello"))
    path.write_bytes(path.read_bytes()[:-20])
    assert archive.index().failures == ()
    for written in (path, session.marker):
        age(written, 2)
    assert "incomplete" in archive.index().failures[0].reason


@pytest.mark.parametrize(
    ("name", "content"),
    [("session-1.json", '{"turns": []}'), ("session-1.jsonl", '{"v": 2}\n'), ("session-1.pb", "x")],
)
def test_an_unknown_layout_is_named(archive, session, name, content):
    session.path.with_name(name).write_text(content)
    (failure,) = archive.index().failures
    assert "layout is not known" in failure.reason


def test_files_that_are_set_aside_and_an_unused_launch_are_no_sessions(archive, session):
    for ending in ("jsonl.tmp-12", "jsonl.unreadable-34"):
        session.path.with_name(f"session-1.{ending}").write_text("torn")
    assert archive.index().failures == ()
    assert archive.select("session_id", "sessions") == []


def test_damage_and_unknown_records_are_counted_and_lose_nothing(archive, session):
    session.prompt("hello").append({"$fold": 1}, session.message("hologram", "?"))
    with session.path.open("a") as file:
        file.write('{"id": "torn", "content": "a')
    session.reply("Hi.")
    report = archive.index()
    assert (report.damaged_lines, dict(report.unknown_types)) == (1, {"$fold": 1, "hologram": 1})
    assert archive.said() == ["hello", "Hi."]


def test_a_long_log_is_known_by_its_start_and_read_to_its_end(archive, session):
    session.prompt("hello").run("cat big", "x" * 200_000).reply("Hi.").rename("Greetings")
    assert archive.select("session_id, title", "sessions") == [(session.session_id, "Greetings")]


def test_a_long_document_is_known_though_its_start_is_no_json(archive, session):
    as_document(session.prompt("hello").run("cat big", "x" * 200_000))
    assert archive.session("session_id") == session.session_id


def test_without_its_marker_a_directory_comes_from_the_list_of_projects(archive, session):
    session.prompt("hello").marker.unlink()
    projects = {"/work/blog": "blog", "/work/listed": session.slug}
    (session.root / "projects.json").write_text(json.dumps({"projects": projects}))
    assert archive.session("cwd") == "/work/listed"


def test_without_either_it_comes_from_the_context_until_a_marker_appears(archive, session):
    session.prompt("hello").marker.unlink()
    assert archive.session("cwd") == session.cwd
    session.marker.write_text("/work/marked\n")
    assert archive.session("cwd") == "/work/marked"


def test_a_list_that_swaps_the_messages_doubles_none_and_adds_the_unseen(archive, session):
    session.prompt("one").reply("Done.").prompt("two").run("make", "built").reply("Done.")
    summary = session.message("user", [{"text": "In short: one."}])
    answer = session.message("gemini", [{"text": ACKNOWLEDGEMENT}])
    kept = [session.copy_of(message) for message in session.messages[3:]]
    unseen = session.message("user", [{"text": "only here"}])
    session.append({"$set": {"messages": [session.messages[0], summary, answer, *kept, unseen]}})
    assert archive.said() == ["one", "Done.", "two", "Done.", "only here"]
    assert archive.select("target", "calls") == ["make"]


def test_a_session_that_is_only_in_lists_has_its_repeats_and_its_calls(archive, session):
    before = session.path.read_bytes()
    session.prompt("again").run("make", "no", fails=True).prompt("again").reply("Done.")
    messages = [session.copy_of(message) for message in session.messages]
    session.path.write_bytes(before)
    session.append(*({"$set": {"messages": messages[:end]}} for end in range(1, 7)))
    assert archive.said() == ["again", "again", "Done."]
    assert archive.select("target, outcome", "calls") == [("make", "failed")]


def test_copies_that_no_summary_announces_are_not_doubled(archive, session):
    originals = session.prompt("one").reply("First.").messages[1:]
    session.append(*map(session.copy_of, originals))
    session.append({"$patch": {"removeIds": [message["id"] for message in originals]}})
    assert archive.select("text, is_withdrawn", "turns") == [("one", 0), ("First.", 0)]


def test_a_rewind_to_a_kept_copy_withdraws_the_last_such_turn(archive, session):
    session.prompt("go on").reply("First.").prompt("go on").reply("Second.")
    session.compact("So far.").rewind()
    assert archive.select("is_withdrawn", "turns") == [0, 0, 1, 1]


def test_a_rewind_to_an_unknown_message_withdraws_everything(archive, session):
    session.prompt("one").reply("First.").append({"$rewindTo": "unknown"}).prompt("two")
    assert archive.withdrawn() == ["one", "First."]


@pytest.mark.parametrize(
    ("removed", "withdrawn"), [(slice(3, 5), ["two", "Second."]), (slice(1, 3), [])]
)
def test_only_removing_the_end_of_the_list_withdraws(archive, session, removed, withdrawn):
    session.prompt("one").reply("First.").prompt("two").reply("Second.")
    session.append({"$patch": {"removeIds": [each["id"] for each in session.messages[removed]]}})
    assert archive.withdrawn() == withdrawn


@pytest.mark.parametrize("form", ["line", "patch", "updates"])
def test_an_amended_message_takes_its_new_text(archive, session, store, form):
    original = session.prompt("hello").reply("A heron.").messages[-1]
    archive.index()
    change = {"id": original["id"], "content": [{"text": "A stork."}]}
    forms = {"patch": {"$patch": change}, "updates": {"$patch": {"updates": [change]}}}
    session.append(forms.get(form, original | change))
    assert archive.said() == ["hello", "A stork."]
    assert files_holding(store, "heron") == []


@pytest.mark.parametrize(
    "parts",
    [
        [{"text": "Thinking.", "thought": True}, {"text": "A <!-- note -->"}, {"text": "heron.\n"}],
        [{"text": "[Message Normalized: Exceeded size limit]\nA"}],
        [],
    ],
)
def test_a_patch_that_restates_or_shortens_a_reply_changes_nothing(archive, session, parts):
    original = session.prompt("hello").reply("A heron.").messages[-1]
    session.append({"$patch": {"updates": [{"id": original["id"], "content": parts}]}})
    assert archive.said() == ["hello", "A heron."]


def test_a_patch_ends_an_open_call_and_masks_no_output(archive, session):
    call = {"id": "c1", "name": "run_shell_command", "args": {"command": "make"}}
    message = session.message("gemini", "", toolCalls=[call | {"status": "scheduled"}])
    session.prompt("go").append(message)
    assert archive.select("outcome", "calls") == ["unknown"]
    for output in ("Output: error: no rule\nExit Code: 2", "<tool_output_masked>"):
        result = [{"functionResponse": {"id": "c1", "response": {"output": output}}}]
        change = {"id": message["id"], "toolCalls": [{"id": "c1", "result": result}]}
        session.append({"$patch": change})
    assert archive.select("outcome, detail", "calls") == [("failed", "error: no rule")]


OLD_REPORT = (
    "Command: make\nDirectory: (root)\nOutput: {}\nError: (none)\nExit Code: {}\n"
    "Signal: (none)\nBackground PIDs: (none)\nProcess Group PGID: 7"
)


@pytest.mark.parametrize(
    ("report", "status", "outcome", "detail"),
    [
        ("Output: built\nProcess Group PGID: 7", "success", "succeeded", ""),
        ("Output: Exit Code: 1\nbuilt\nProcess Group PGID: 7", "success", "succeeded", ""),
        ("Output: (empty)\nSignal: 9\nProcess Group PGID: 7", "success", "failed", ""),
        (OLD_REPORT.format("built", 0), "success", "succeeded", ""),
        (OLD_REPORT.format("error: no rule", 2), "success", "failed", "error: no rule"),
        ("Command moved to background (PID: 7).", "success", "unknown", ""),
        ("error: not allowed", "cancelled", "failed", "error: not allowed"),
    ],
)
def test_a_commands_outcome_is_in_its_report(archive, session, report, status, outcome, detail):
    session.prompt("go").call("run_shell_command", {"command": "make"}, report, status)
    assert archive.select("outcome, detail", "calls") == [(outcome, detail)]


@pytest.mark.parametrize(
    "text",
    [
        "<hook_context>Be brief.</hook_context>",
        "I ran the following shell command:\n```sh\nls\n```",
        "Here is the user's editor context as a JSON object.",
        "Here is a summary of changes in the user's editor context, in JSON format.",
        "<scratchpad>Thinking.</scratchpad>",
        "[System: You previously returned an empty response.]",
        "Please continue.",
        "/stats",
    ],
)
def test_what_the_program_says_for_the_person_is_no_prompt(archive, session, text):
    session.prompt("hello").prompt(text).reply("Hi.")
    assert archive.said() == ["hello", "Hi."]


def test_a_prompt_is_what_was_typed_without_the_files_that_it_names(archive, session):
    files = [{"text": "\n--- Content from referenced files ---"}, {"text": "Never use tabs."}]
    session.prompt([{"text": "read @a.md"}, *files])
    session.prompt("Review this at length: cart", displayContent=[{"text": "/review cart"}])
    assert archive.prompts() == ["read @a.md", "/review cart"]


def test_of_the_text_beside_results_only_a_persons_hint_is_a_prompt(archive, session):
    result = {"functionResponse": {"id": "c1", "response": {"output": "read"}}}
    hint = "User steering update:\n<user_input>\nskip the docs\n</user_input>\nInternal."
    session.prompt([result, {"text": "--- a.md ---"}]).prompt([{"text": hint}, result])
    assert archive.prompts() == ["skip the docs"]


def test_typed_answers_are_prompts_and_chosen_options_are_not(archive, session):
    questions = [{"options": [{"label": "Red"}, {"label": "Red, dark"}]}] * 2 + [{"type": "yesno"}]
    answers = {"0": "Red, dark", "1": "Red, but never pink", "2": "Yes"}
    session.call("ask_user", {"questions": questions}, json.dumps({"answers": answers}))
    refusal = "Plan rejected. User feedback: keep the API\n\nThe plan is stored at: plan.md"
    session.call("exit_plan_mode", {}, refusal)
    assert archive.prompts() == ["but never pink", "keep the API"]


def test_an_older_subagent_beside_its_parent_is_part_of_it(archive, session):
    messages = [session.message("user", "Count them."), session.message("gemini", "Seven.")]
    document = session.prompt("look").header | {"kind": "subagent", "messages": messages}
    session.path.with_name("session-2.json").write_text(json.dumps(document))
    assert sorted(archive.select("role, text", "turns")) == [
        ("subagent", "Seven."),
        ("user", "look"),
    ]


@pytest.mark.parametrize("pattern", ["heron", "walrus", "egret"])
def test_grep_finds_copied_output_a_shell_escape_and_spilled_output_once(cli, session, pattern):
    session.prompt("go").run("make", "a heron").compact("So far.")
    session.prompt("I ran the following shell command:\n```sh\necho walrus\n```")
    spilled = session.marker.with_name("tool-outputs") / f"session-{session.session_id}"
    spilled.mkdir(parents=True)
    (spilled / "run_shell_command_1.txt").write_text("an egret")
    (hit,) = cli("trace", "grep", pattern)["sessions"]
    assert len(hit["matches"]) == 1
