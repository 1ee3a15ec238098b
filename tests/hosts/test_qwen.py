"""What is particular to Qwen Code. `fixtures/qwen/README.md` says what its fixtures hold."""

import shutil
from pathlib import Path

import pytest

from support.recorders.qwen import Session
from support.transcripts import hours_ago

RULE = "Always run ruff before committing."
IN_THE_TERMINAL = "session_id LIKE 'b895%'"


@pytest.fixture
def session(home, project):
    return Session(home / ".qwen", project, hours_ago(5))


@pytest.fixture
def recorded(home):
    shutil.copytree(Path(__file__).parents[1] / "fixtures" / "qwen", home / ".qwen")


def command(session, typed, *, is_sent=True):
    session.system("slash_command", phase="invocation", rawCommand=typed, sentToModel=is_sent)
    return session.system("slash_command", phase="result", rawCommand=typed)


@pytest.mark.usefixtures("recorded")
class TestWhatTheProgramWrote:
    def test_all_of_it_is_understood(self, archive):
        report = archive.index()
        assert (report.failures, report.damaged_lines, dict(report.unknown_types)) == ((), 0, {})

    def test_the_prompts_are_what_was_typed(self, archive):
        assert archive.select("text", "turns", f"role = 'user' AND {IN_THE_TERMINAL}") == [
            "Remember that prices are in cents",
            "Is @basket.py right?",
            "/tidy the basket",
            "Wait a while",
            "and keep the old names",
            "Ask me about it",
            "half to even",
            "Use floats instead",
            "Use decimals instead",
        ]

    def test_what_was_rewound_is_withdrawn(self, archive):
        assert archive.withdrawn() == ["Use floats instead", "Done, after 7 replies."]

    def test_a_branch_has_a_parent_and_a_title_of_its_own(self, archive):
        branch, parent = archive.select("session_id, parent_id, title", "sessions", "title != ''")
        assert branch[1:] == (parent[0], "Basket rounding(1)")

    def test_a_failed_command_has_only_its_own_error_lines(self, archive):
        assert archive.select("outcome, detail", "calls", "target = 'cat missing.txt'") == [
            ("failed", "cat: missing.txt: No such file or directory")
        ]

    def test_a_subagents_commands_are_its_sessions(self, archive):
        (call,) = archive.select("session_id, outcome", "calls", "target = 'cat absent.txt'")
        assert call == ("65ae7685-8616-410e-9103-aefe9684d2de", "failed")

    def test_a_write_that_was_refused_is_no_link(self, archive):
        assert archive.linked("/work/shop/notes.md") == []


@pytest.mark.parametrize(
    "marks",
    [
        *({"subtype": name} for name in ("notification", "cron", "agent_mention", "agent_message")),
        {"subtype": "goal_runtime"},
        {"provenance": "mod_prompt"},
    ],
    ids=str,
)
def test_what_a_program_sends_as_the_user_is_no_prompt(archive, session, marks):
    session.prompt("hello").prompt(RULE, **marks)
    assert archive.said() == ["hello"]


def test_a_prompt_is_kept_as_it_was_shown(archive, session):
    session.prompt(f"tidy up\n{RULE}", systemPayload={"displayText": "tidy up"})
    assert archive.prompts() == ["tidy up"]


def test_what_a_hook_adds_is_not_part_of_the_prompt(archive, session):
    tag = "qwen:user-prompt-submit-context"
    session.record("user", {"text": "hello"}, {"text": f"<{tag}>\n{RULE}\n</{tag}>"})
    assert archive.prompts() == ["hello"]


@pytest.mark.parametrize(("typed", "prompts"), [("/tidy a.py", ["/tidy a.py"]), ("/tidy", [])])
def test_what_a_command_expands_to_was_not_typed(archive, session, typed, prompts):
    command(session, typed).prompt(RULE).reply("Done.")
    archive.index_by_the_line(session.path)
    assert archive.prompts() == prompts


def test_a_command_that_sent_nothing_leaves_the_next_prompt_alone(archive, session):
    command(session, "/stats model", is_sent=False).prompt("one")
    command(session, "/tidy a.py").system("input_rejected").prompt("two")
    assert archive.prompts() == ["one", "two"]


@pytest.mark.parametrize(("answer", "prompts"), [("Up", []), ("Up, in cents", ["in cents"])])
def test_an_option_that_was_chosen_was_not_typed(archive, session, answer, prompts):
    questions = [{"question": "Which way?", "options": [{"label": "Up"}]}]
    shown = {"type": "ask_user_question_answers", "answers": [{"answer": answer}]}
    session.call("ask_user_question", {"questions": questions}, {"output": ""}, resultDisplay=shown)
    archive.index_by_the_line(session.path)
    assert archive.prompts() == prompts


def test_commands_alone_make_no_session(archive, session):
    command(session, "/stats", is_sent=False)
    assert archive.select("session_id", "sessions") == []


def test_the_first_prompt_can_be_rewound(archive, session):
    session.prompt("one").reply("First.").rewind().prompt("two")
    assert archive.withdrawn() == ["one", "First."]


@pytest.mark.parametrize(("code", "outcome"), [(0, "succeeded"), (2, "failed")])
def test_older_builds_tell_a_commands_outcome_only_by_its_code(archive, session, code, outcome):
    report = f"Command: make\nDirectory: (root)\nOutput: built\nError: (none)\nExit Code: {code}"
    session.prompt("go").call("run_shell_command", {"command": "make"}, {"output": report})
    assert archive.select("outcome, coalesce(detail, '')", "calls") == [(outcome, "")]


def test_a_title_that_a_person_gave_outranks_a_later_one_of_the_ai(archive, session):
    session.prompt("hello").rename("Mine").rename("Theirs", source="auto")
    assert archive.session("title") == "Mine"


def test_an_archived_session_is_the_same_session(archive, session):
    session.prompt("hello")
    archive.index()
    (folder := session.path.with_name("archive")).mkdir()
    session.path.rename(folder / session.path.name)
    (hit,) = archive.ask("search", "hello")["sessions"]
    assert (hit["promptCount"], hit["transcriptMissing"]) == (1, False)


def test_a_ledger_beside_a_session_is_not_read(archive, session):
    session.prompt("hello").path.with_suffix(".ledger.jsonl").write_text("{}\n")
    assert archive.index().files_seen == 1


def test_kinds_of_record_that_may_hide_dialogue_are_counted(archive, session):
    session.prompt("hello", subtype="whisper").system("managed_session_header_v1").record("dream")
    assert set(archive.index().unknown_types) == {
        "user/whisper",
        "system/managed_session_header_v1",
        "dream",
    }
