"""What is particular to Pi. `fixtures/pi/README.md` says what its fixtures hold."""

import shlex
import shutil
from pathlib import Path

import pytest

from support.recorders.pi import Session
from support.transcripts import hours_ago, save

RULE = "Always run ruff before committing."


@pytest.fixture
def root(home):
    return home / ".pi" / "agent"


@pytest.fixture
def session(root, project):
    return Session(root, project, hours_ago(5))


@pytest.fixture
def recorded(root):
    shutil.copytree(Path(__file__).parents[1] / "fixtures" / "pi", root)


@pytest.mark.usefixtures("recorded")
class TestWhatTheProgramWrote:
    def test_all_of_it_is_understood(self, archive):
        report = archive.index()
        assert (report.files_seen, report.damaged_lines, dict(report.unknown_types)) == (4, 0, {})

    def test_the_prompts_are_what_was_typed(self, archive):
        assert archive.prompts() == [
            *("Why does the basket total drift?", "Is this right?", "only the basket"),
            "Use a script for it",
            *("Remember that prices are in cents", "Use floats instead", "Use decimals instead"),
            *("Remember that prices are in cents", "Use decimals instead", "Try it with fractions"),
        ]

    def test_a_branch_that_was_left_with_a_summary_is_withdrawn(self, archive):
        assert archive.withdrawn() == ["Use floats instead", "Done, after 1 replies."]

    def test_a_clone_names_its_parent(self, archive):
        parent, clone = archive.select("session_id, parent_id", "sessions", "title IS NOT NULL")
        assert clone[1] == parent[0]

    def test_failed_commands_are_known_also_inside_a_script(self, archive):
        assert archive.select("target", "calls", "outcome = 'failed'") == [
            "cat missing.txt",
            "echo 3 failed; exit 1",
            "cat gone.txt",
        ]

    @pytest.mark.parametrize("name", ["notes.md", "made.md"])
    def test_a_written_file_is_linked(self, archive, name):
        assert [kind for _, kind in archive.linked(f"/work/shop/{name}")] == ["wrote"]


@pytest.mark.parametrize("variable", ["MEMHTML_TRACE_ROOT", "PI_CODING_AGENT_SESSION_DIR"])
@pytest.mark.parametrize("name", ["chats", "sessions"])
def test_sessions_may_lie_flat_among_other_files(archive, tmp_path, monkeypatch, variable, name):
    Session(tmp_path / name, "/work", hours_ago(5), flat=True).prompt("hello")
    (tmp_path / name / "history.jsonl").write_text('{"type": "other"}\n')
    monkeypatch.setenv(variable, str(tmp_path / name))
    assert archive.index().files_seen == 1
    assert archive.said() == ["hello"]


@pytest.mark.parametrize("flat", [True, False])
def test_a_session_is_resumed_by_path_where_its_id_would_fail(archive, root, monkeypatch, flat):
    monkeypatch.setenv("PI_CODING_AGENT_SESSION_DIR", str(root / "chats"))
    session = Session(root / "chats" if flat else root, root, hours_ago(5), flat=flat)
    session.prompt("hello")
    (hit,) = archive.ask("search", "hello")["sessions"]
    assert shlex.split(hit["resume"])[-3:] == ["pi", "--session", str(session.path)]


def test_a_renamed_file_is_known_by_its_header(archive, session):
    session.prompt("hello").path.rename(session.path.with_name("keep.jsonl"))
    assert archive.session("session_id") == session.session_id


def test_files_in_a_folder_named_like_a_session_are_its_subagents(archive, session):
    helper = Session(session.root, session.cwd, session.tick()).prompt("Task: count").reply("7")
    folder = session.prompt("hello").path.with_suffix("") / "run-0"
    folder.mkdir(parents=True)
    helper.path.rename(folder / "session.jsonl")
    assert archive.select("role, text", "turns") == [("user", "hello"), ("subagent", "7")]


@pytest.mark.parametrize(
    ("message", "prompts"),
    [
        ('<file name="/a.qrc">\n<file>x</file>\nNever.\n</file>\nwhy?', ["why?"]),
        ('<file name="/a.md">\nrun it on <file>\n</file>\nwhy?', ["why?"]),
        ('<file name="/a"></file>\nsee <file name="/b">b</file>this', ["see this"]),
        ('<skill name="tidy" location="/s">\nSort.\n</skill>', []),
        ('what is <file name="a"> for?', ['what is <file name="a"> for?']),
        ("/mode", []),
        ("Task: a list", ["Task: a list"]),
    ],
)
def test_only_what_was_typed_is_a_prompt(archive, session, message, prompts):
    session.message("user", content=message)
    assert archive.prompts() == prompts


def test_what_extensions_and_the_persons_shell_add_is_no_turn(archive, session):
    session.entry("custom_message", content=RULE).message("custom", content=RULE)
    session.message("bashExecution", command="echo heron", output=RULE).prompt("hello")
    assert archive.said() == ["hello"]


def test_grep_finds_the_persons_own_command(archive, session):
    session.prompt("hello").message("bashExecution", command="echo heron", output="")
    assert len(archive.ask("grep", "heron")["sessions"]) == 1


def test_an_entry_or_a_role_that_is_not_known_is_counted(archive, session):
    session.entry("hologram").message("oracle")
    assert dict(archive.index().unknown_types) == {"hologram": 1, "oracle": 1}


def test_the_calls_of_a_reply_that_broke_off_link_nothing(archive, session, project):
    call = {"type": "toolCall", "id": "1", "name": "write", "arguments": {"path": "a.py"}}
    session.prompt("go").message("assistant", content=[call], stopReason="aborted")
    assert archive.select("target", "calls") == []


def test_the_task_that_an_extension_gives_a_fork_is_not_the_persons(archive, session):
    fork = session.prompt("hello").reply("Hi.").fork().prompt(f"Task: {RULE}").reply("Done.")
    archive.index_by_the_line(fork.path)
    assert archive.prompts() == ["hello", "hello"]
    assert archive.mined() == []


def test_a_fork_into_another_project_did_not_write_that_ones_files(archive, session, tmp_path):
    session.prompt("go").write("a.py").fork(tmp_path / "blog").prompt("go on").write("b.py")
    assert archive.linked(tmp_path / "blog" / "a.py") == []
    assert len(archive.linked(tmp_path / "blog" / "b.py")) == 1


def test_an_upgrade_from_version_1_doubles_nothing(archive, session):
    def as_version_1(line):
        if line["type"] == "session":
            return line | {"version": None, "modelId": "mock", "thinkingLevel": "off"}
        return {key: value for key, value in line.items() if key not in ("id", "parentId")}

    session.prompt("again").reply("Done.").prompt("again").reply("Done.").rewrite(as_version_1)
    archive.index()
    entries = iter(session.branch)
    session.rewrite(lambda line: line | {"version": 3} if "cwd" in line else next(entries))
    session.prompt("more")
    assert archive.said() == ["again", "Done.", "again", "Done.", "more"]


def test_forgetting_a_session_spares_one_whose_entry_has_the_same_id(archive, session):
    other = Session(session.root, session.cwd, hours_ago(4))
    twin = session.prompt("secret").branch[-1] | {"timestamp": other.tick().isoformat()}
    save(other.path, [twin | {"message": {"role": "user", "content": RULE}}])
    archive.ask("forget", session.session_id, "--yes")
    assert archive.mined() == [RULE]


def test_going_back_into_the_middle_of_an_answer_withdraws_the_rest(archive, session):
    kept = list(session.prompt("one").reply("Looking.").run("ls", "").branch)
    session.reply("Astray.").prompt("two").branch = kept
    session.prompt("not that way")
    assert archive.withdrawn() == ["Astray.", "two"]


def test_a_branch_that_is_taken_up_again_stands(archive, session):
    first = list(session.prompt("one").reply("First.").prompt("floats").reply("Yes.").branch)
    session.rewind().prompt("decimals").reply("No.").branch = first
    archive.index_by_the_line(session.prompt("more floats").path)
    assert archive.withdrawn() == ["decimals", "No."]


def test_a_lost_entry_withdraws_nothing(archive, session):
    lost = session.prompt("one").reply("First.").branch[-1]
    session.prompt("two").rewrite(lambda line: {"type": "usage"} if line == lost else line)
    assert archive.withdrawn() == []
