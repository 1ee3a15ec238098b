"""What OpenCode's records mean, in each of its generations."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from support.recorders import opencode
from support.recorders.opencode import LatestSession, Session, TreeSession, text
from support.stores import files_holding, query, rebuilt_words, words
from support.transcripts import age, hours_ago

from . import test_host_histories

FIXTURES = Path(__file__).parents[1] / "fixtures/opencode"
every_generation = pytest.mark.parametrize("generation", [TreeSession, Session, LatestSession])
with_parts = pytest.mark.parametrize("generation", [TreeSession, Session])


@pytest.fixture
def root(home):
    return home / ".local/share/opencode"


@pytest.fixture
def start(root, project):
    return lambda generation=Session: generation(root, project, hours_ago(5))


def epoch(store):
    return query(store, "SELECT value FROM meta WHERE key = 'epoch'")


@pytest.mark.parametrize("seed", range(4))
def test_any_history_of_the_tree_ends_equal_to_one_scan(tmp_path, soak, seed, monkeypatch):
    monkeypatch.setattr(opencode, "Session", TreeSession)
    test_host_histories.test_any_history_ends_equal_to_one_scan_and_loses_no_prompt(
        tmp_path, soak, "opencode", seed
    )


@with_parts
def test_what_the_host_adds_to_a_prompt_is_not_the_persons(archive, start, generation):
    added = [text("Called the Read tool", synthetic=True), text("a note", ignored=True)]
    session = start(generation).prompt("fix @a.py", {"type": "file"}, *added, text("and b.py"))
    session.add("user", text("Continue if you have next steps", synthetic=True))
    assert archive.said() == ["fix @a.py\n\nand b.py"]


@every_generation
def test_the_hosts_own_commands_are_no_prompts(archive, start, generation):
    session = start(generation).prompt("Create or update `AGENTS.md` for this repository.\n\nSo…")
    session.prompt("/help").prompt("thanks")
    assert archive.said() == ["thanks"]


@with_parts
def test_the_diffs_in_a_prompt_are_neither_kept_nor_searched(archive, start, generation):
    start(generation).add("user", text("hello"), summary={"diffs": [{"patch": "+heron"}]})
    assert archive.said() == ["hello"]
    assert archive.ask("grep", "heron")["sessions"] == []


@every_generation
def test_thought_is_not_speech_and_each_text_of_a_reply_is_a_turn(archive, start, generation):
    thought = {"type": "reasoning", "text": "Hmm."}
    start(generation).prompt("go").add("assistant", thought, text("One."), thought, text("Two."))
    assert archive.said() == ["go", "One.", "Two."]


@every_generation
def test_a_placeholder_is_no_title(archive, start, generation):
    start(generation).prompt("hello")
    assert archive.session("title") is None


@every_generation
def test_a_session_without_messages_is_none(archive, start, generation):
    start(generation).save()
    assert archive.index().failures == ()
    assert archive.select("session_id", "sessions") == []


@with_parts
def test_a_reply_is_stored_once_it_has_stopped_streaming(archive, start, store, generation):
    session = start(generation).prompt("go")
    session.add("assistant", text("It is", time={"start": session.created + 99_000}))
    del session.messages[-1]["time"]["completed"]
    session.save()
    assert archive.said() == ["go"]
    before, part = epoch(store), session.messages[-1]["parts"][0]
    part["text"], part["time"]["end"] = "It is done.", session.created + 99_500
    session.save()
    assert archive.said() == ["go", "It is done."]
    assert epoch(store) == before


def test_a_reply_that_a_crash_cut_off_is_kept_once_the_session_goes_on(archive, start):
    session = start().prompt("go")
    session.add("assistant", text("It is", time={"start": session.created + 25_000}))
    del session.messages[-1]["time"]["completed"]
    session.prompt("again").reply("Done.")
    assert archive.said() == ["go", "It is", "again", "Done."]


@every_generation
def test_a_call_that_is_caught_at_each_stage_costs_no_rewrite(archive, start, store, generation):
    session = start(generation).prompt("go").call("bash", {}, status="pending")
    assert archive.select("target", "calls") == []
    before, state = epoch(store), session.messages[-1]["parts"][0]["state"]
    state.update(status="running", input={"command": "make"})
    session.save()
    assert archive.select("target, outcome", "calls") == [("make", "unknown")]
    state.update(status="completed", output="error: no rule", metadata={"exit": 2})
    session.save()
    assert archive.select("outcome, detail", "calls") == [("failed", "error: no rule")]
    assert epoch(store) == before
    assert words(store) == rebuilt_words(store)


@every_generation
def test_a_call_fails_by_its_error_or_by_being_killed(archive, start, generation):
    session = start(generation).prompt("go").run("make", "").run("make", "", fails=True)
    session.call("bash", {"command": "sleep 999"}, metadata={"exit": None})
    session.call("edit", {"filePath": "/a.py"}, status="error", error="not found")
    assert archive.select("outcome", "calls") == ["succeeded", "failed", "failed", "failed"]


@every_generation
def test_a_patch_writes_each_of_its_files(archive, start, project, generation):
    patch = "*** Begin Patch\n*** Update File: a.py\n*** Add File: b.py\n*** End Patch"
    start(generation).prompt("go").call("apply_patch", {"patchText": patch})
    assert sorted(archive.select("target", "calls")) == [f"{project}/a.py", f"{project}/b.py"]


@every_generation
def test_a_reason_for_refusing_and_a_typed_answer_are_prompts(archive, start, generation):
    refusal = "The user rejected permission to use this specific tool call with the following"
    session = start(generation).prompt("go")
    session.call("bash", {"command": "npm i"}, status="error", error=f"{refusal} feedback: Use uv.")
    questions = {"questions": [{"options": [{"label": "Redis"}]}]}
    session.call("question", questions, metadata={"answers": [["Redis", "Only in tests."]]})
    assert archive.prompts() == ["go", "Use uv.", "Only in tests."]


@every_generation
def test_a_rewind_withdraws_at_once_and_can_be_undone(archive, start, generation):
    session = start(generation).prompt("one").reply("First.").prompt("two").reply("Second.")
    session.rewind()
    assert archive.withdrawn() == ["two", "Second."]
    session.facts["revert"] = None
    session.save()
    assert archive.withdrawn() == []


@with_parts
def test_a_rewind_may_begin_inside_a_reply(archive, start, generation):
    session = start(generation).prompt("go").add("assistant", text("One."), text("Two."))
    reply = session.messages[-1]
    session.facts["revert"] = {"messageID": reply["id"], "partID": reply["parts"][1]["id"]}
    session.save()
    assert archive.withdrawn() == ["Two."]


@with_parts
def test_a_prompt_that_is_sent_again_after_an_overflow_counts_once(archive, start, generation):
    session = start(generation).prompt("read it all").compact("So far.", overflow=True)
    session.prompt("read it all").reply("Read.").prompt("read it all")
    assert archive.said() == ["read it all", "Read.", "read it all"]


@every_generation
def test_a_subagents_subagent_belongs_to_the_session_at_the_top(archive, start, generation):
    session = start(generation).prompt("go")
    session.subagent().prompt("ask").subagent().prompt("count").reply("Seven.")
    assert archive.select("session_id", "turns", "role = 'subagent'") == [session.session_id]


@every_generation
def test_sessions_that_are_each_others_parent_are_read(archive, start, generation):
    one = start(generation)
    one.parent_id = one.subagent().reply("Two.").session_id
    one.reply("One.")
    assert sorted(archive.said()) == ["One.", "Two."]


def test_the_last_generation_names_a_forks_parent(archive, start):
    parent = start(LatestSession).prompt("hello")
    parent.fork()
    assert archive.select("parent_id", "sessions") == [None, parent.session_id]


def test_the_last_generations_bookkeeping_is_known_and_says_nothing(archive, start):
    session = start(LatestSession).prompt("hello")
    for kind in ("synthetic", "system", "skill", "idle", "model-switched", "hologram"):
        session.add(kind, text("not a person"))
    session.add("shell", {"type": "text", "command": "make heron", "output": {"output": "built"}})
    assert archive.index().unknown_types == {"hologram": 1}
    assert archive.said() == ["hello"]
    assert len(archive.ask("grep", "make heron")["sessions"]) == 1


def test_a_part_of_an_unknown_type_is_counted(archive, start):
    start().prompt("hello").add("assistant", {"type": "hologram"})
    assert archive.index().unknown_types == {"hologram": 1}


@pytest.mark.parametrize(
    ("older", "newer", "database"),
    [
        (TreeSession, Session, None),
        (Session, LatestSession, None),
        (Session, Session, "opencode-beta.db"),
    ],
)
def test_a_session_that_is_kept_twice_doubles_nothing(
    archive, start, store, older, newer, database
):
    session = start(older).prompt("one").run("make", "built").add("assistant", text("A"), text("B"))
    archive.index()
    before = epoch(store)
    session.copy_as(newer, database).prompt("two").reply("C")
    assert sorted(archive.said()) == ["A", "B", "C", "one", "two"]
    assert archive.select("target", "calls") == ["make"]
    assert archive.session("prompt_count") == 2
    assert epoch(store) == before


def test_what_an_older_version_adds_after_an_upgrade_is_read_too(archive, start):
    older = start().prompt("one").reply("First.")
    newer = older.copy_as(LatestSession).prompt("two").reply("Second.")
    older.now, older.tables = newer.now, Session.tables[:-1]
    older.prompt("three").reply("Third.")
    assert archive.said() == ["one", "First.", "two", "Second.", "three", "Third."]


def test_the_note_that_an_upgrade_leaves_for_a_file_is_not_the_persons(archive, start):
    note = "[Attachment unavailable after migration: a.py (text/plain)]"
    start(LatestSession).prompt(f"fix @a.py\n\n{note}")
    assert archive.said() == ["fix @a.py"]


def test_a_session_in_the_tree_and_a_database_is_resumed_from_the_database(archive, start):
    session = start(TreeSession).prompt("hello").copy_as(Session)
    (hit,) = archive.ask("search", "hello")["sessions"]
    assert hit["transcriptPath"] == str(session.path)


def test_a_tree_in_kilos_folder_is_kilos(archive, root, project):
    TreeSession(root.with_name("kilo"), project, hours_ago(5)).prompt("hello")
    assert archive.session("host") == "kilo"


def test_a_part_that_is_scrubbed_in_the_tree_is_erased(archive, start, root, store):
    start(TreeSession).prompt("the heron plan").reply("Noted.")
    archive.index()
    part = min(root.glob("storage/part/*/*"))
    part.write_text(part.read_text().replace("heron", "xxxxx"))
    assert archive.prompts() == ["the xxxxx plan"]
    assert files_holding(store, "heron") == []


def test_a_part_that_a_crash_left_empty_costs_only_itself(archive, start, root):
    start(TreeSession).prompt("one").prompt("two")
    (part := min(root.glob("storage/part/*/*"))).write_text("")
    age(part, 2)
    assert archive.index().damaged_lines == 1
    assert archive.said() == ["two"]


def test_a_file_of_the_tree_that_is_no_session_is_named(archive, start):
    session = start(TreeSession).prompt("hello")
    session.path.write_text(json.dumps({"format": 9}))
    (failure,) = archive.index().failures
    assert failure == (str(session.path), "its layout is not known: it has no id")


class TestWhatTheRealProgramWrote:
    """OpenCode 1.19.5, against a mock model. Its own prompts are cut after their first sentence."""

    @pytest.fixture(autouse=True)
    def database(self, root):
        root.mkdir(parents=True)
        with closing(sqlite3.connect(root / "opencode.db")) as db:
            db.executescript((FIXTURES / "1.19.5.sql").read_text())

    def test_all_of_it_is_understood(self, archive):
        report = archive.index()
        assert (report.files_failed, report.damaged_lines, dict(report.unknown_types)) == (0, 0, {})

    def test_prompts_are_what_was_typed_or_what_a_custom_command_stood_for(self, archive):
        assert set(archive.prompts()) == {
            "Run the failing listing",
            "Write a note on totals",
            "Delegate a look at the folder",
            "Always run the release checks on the cart",
            "Only in the fork",
            "A wrong turn",
            "Name the variables",
            "Run the failing listing again",
        }

    def test_a_turn_keeps_its_messages_id(self, archive):
        found = archive.select("uuid", "turns", "text = 'A wrong turn'")
        assert found == ["msg_2e1a9e602001F5Z717is5J2YYL"]

    def test_the_rewound_exchange_is_withdrawn(self, archive):
        assert archive.withdrawn() == ["A wrong turn", "Done."]

    def test_the_failed_command_has_its_error(self, archive):
        assert set(archive.select("detail", "calls", "outcome = 'failed'")) == {
            "ls: cannot access 'missing-folder': No such file or directory"
        }

    def test_the_fork_did_not_write_what_it_repeats(self, archive):
        writers = {session for session, _ in archive.linked("/work/shop/notes.md")}
        assert writers == {"ses_d1e562180ffeZv75UeDoJ2C7M7", "ses_d1e5619c6ffeqxUbixRPxYbWJp"}


def test_of_two_copies_the_later_ones_title_counts(archive, start):
    old = start(TreeSession).prompt("hello").reply("Hi.").rename("Old")
    old.copy_as(Session).prompt("go on").rename("New")
    assert archive.session("title") == "New"


def test_the_tree_cannot_be_resumed_from_once_there_is_a_database(archive, start):
    start(TreeSession).prompt("hello").reply("Hi.")
    assert archive.ask("search", "hello")["sessions"][0]["resumeObstacle"] is None
    start().prompt("another")
    (hit,) = archive.ask("search", "hello")["sessions"]
    assert (hit["resume"], hit["resumeObstacle"]) == ("", "not where its host looks")


def test_a_busy_database_does_not_keep_its_quiet_sessions_from_consolidation(archive, start):
    session = start()
    for number in range(4):
        session.prompt(f"the heron needs step {number} " * 30).reply("Done. " * 300)
    assert "the heron needs step 3" in archive.handed_over()
