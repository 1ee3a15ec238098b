"""What works across the hosts, and every feature on each host that has a recorder."""

import os
import shlex
from pathlib import Path

import pytest

from memhtml import hosts, settings
from support.cli import git
from support.recorders import HOSTS, hosts_that, recorder_of
from support.stores import files_holding, query, snapshot
from support.transcripts import age, codex_session, cursor_session, fake_token, hours_ago

every_host = pytest.mark.parametrize("host", HOSTS)


@pytest.fixture
def root(host):
    return Path(settings.folder_of(hosts.named(host)))


@pytest.fixture
def start(host, root, project):
    return lambda root=root, cwd=project: recorder_of(host)(root, cwd, hours_ago(5))


def test_the_miner_takes_every_host_that_has_sessions(cli, home, project):
    codex_session(home, project, "Always run ruff before committing.", start=hours_ago(2))
    cursor_session(home, project, "Never edit uv.lock by hand.")
    mined = cli.mine()
    assert mined["host"] == "codex,cursor"
    assert {fact["key"] for fact in mined["facts"]} == {"ruff", "uv.lock"}
    assert [fact["key"] for fact in cli.mine("--host", "codex")["facts"]] == ["ruff"]


def test_one_root_may_hold_the_sessions_of_every_host(archive, tmp_path, project, monkeypatch):
    for host in HOSTS:
        recorder_of(host)(tmp_path / "all", project, hours_ago(5)).prompt("hello").reply("Hi.")
    monkeypatch.setenv("MEMHTML_TRACE_ROOT", str(tmp_path / "all"))
    assert sorted(archive.select("host", "sessions")) == sorted(HOSTS)


@every_host
def test_a_session_is_found_in_the_default_place(archive, start, host, project):
    session = start().prompt("raise the pool ceiling").reply("It is 20 now.")
    (hit,) = archive.ask("search", "ceiling", "--host", host)["sessions"]
    assert (hit["sessionId"], hit["host"], hit["cwd"]) == (session.session_id, host, str(project))
    assert (hit["firstPrompt"], hit["promptCount"]) == ("raise the pool ceiling", 1)
    assert os.path.isfile(hit["transcriptPath"])
    assert not hit["transcriptMissing"]


@pytest.mark.parametrize(
    ("host", "variable"),
    [(host, variable) for host in HOSTS for variable in hosts.named(host).folder_variables],
)
def test_a_session_is_found_by_the_hosts_variable(archive, start, variable, tmp_path, monkeypatch):
    monkeypatch.setenv(variable.name, str(tmp_path / "moved"))
    start(tmp_path / "moved" / variable.below).prompt("hello").reply("Hi.")
    (hit,) = archive.ask("search", "hello")["sessions"]
    assert f"{variable.name}={tmp_path / 'moved'}" in shlex.split(hit["resume"])


@every_host
@pytest.mark.parametrize("name", ["copy", "tmp", "sessions"])
def test_a_root_of_any_name_is_read(archive, start, tmp_path, monkeypatch, name):
    start(tmp_path / name).prompt("hello").reply("Hi.")
    monkeypatch.setenv("MEMHTML_TRACE_ROOT", str(tmp_path / name))
    assert archive.said() == ["hello", "Hi."]


@every_host
def test_an_unchanged_session_is_not_read_and_its_root_is_left_alone(archive, start, root):
    start().prompt("hello").reply("Hi.")
    before = snapshot(root)
    first, second = archive.index(), archive.index()
    assert (first.files_failed, first.damaged_lines, dict(first.unknown_types)) == (0, 0, {})
    assert (second.skipped, second.bytes_read) == (first.files_seen, 0)
    assert snapshot(root) == before


@every_host
def test_a_session_that_goes_on_costs_no_rewrite_of_the_store(archive, start, store):
    session = start().prompt("hello").reply("Hi.")
    getattr(session, "rename", str)("Greetings")
    archive.index()
    epoch = query(store, "SELECT value FROM meta WHERE key = 'epoch'")
    session.prompt("go on").run("make", "built").reply("Built.")
    assert archive.said() == ["hello", "Hi.", "go on", "Built."]
    assert query(store, "SELECT value FROM meta WHERE key = 'epoch'") == epoch


@every_host
def test_settings_and_logins_beside_the_sessions_are_not_read(archive, start, root):
    start().prompt("hello").reply("Hi.")
    for folder in [root, *filter(Path.is_dir, root.iterdir())]:
        for name in ("session.json", "auth.json", "settings.json", "config.json"):
            (folder / name).write_text("not JSON, so it would be named if it were read")
    report = archive.index()
    assert (report.files_seen, report.failures) == (1, ())


@every_host
def test_show_gives_the_dialogue_and_what_was_run(archive, start):
    session = start().prompt("build it").run("make all", "error: no rule", fails=True)
    session.reply("It fails.")
    shown = archive.ask("show", session.session_id)["turns"]
    assert [(turn["role"], turn["text"]) for turn in shown] == [
        ("user", "build it"),
        ("assistant", "It fails."),
    ]
    assert archive.select("target, outcome", "calls") == [("make all", "failed")]


@every_host
@pytest.mark.parametrize("pattern", ["make heron", "egret built", "find the crane", "a stork"])
def test_grep_finds_tool_text_and_dialogue(cli, start, pattern):
    session = start().prompt("find the crane").run("make heron", "egret built").reply("a stork")
    (hit,) = cli("trace", "grep", pattern)["sessions"]
    assert hit["sessionId"] == session.session_id
    assert len(hit["matches"]) == 1


@every_host
def test_no_secret_is_stored(archive, start, store):
    token = fake_token()
    start().prompt(f"use {token}").run(f"login {token}", f"error: {token}", fails=True).reply(token)
    assert archive.prompts() == ["use [redacted]"]
    assert files_holding(store, token) == []


@every_host
def test_files_are_linked_to_the_session(archive, start, project):
    session = start().prompt("go").read(project / "a.py").write(project / "b.py").reply("Done.")
    assert archive.linked(project / "a.py") == [(session.session_id, "read")]
    assert archive.linked(project / "b.py") == [(session.session_id, "wrote")]


@every_host
def test_blame_names_the_session_that_made_a_commit(archive, start, tmp_path, monkeypatch):
    (repository := tmp_path / "repository").mkdir()
    monkeypatch.chdir(repository)
    session = start(cwd=repository).prompt("add the cart").write(repository / "cart.py")
    (repository / "cart.py").write_text("items = []\n")
    for moment in ("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"):
        monkeypatch.setenv(moment, session.tick().isoformat())
    git(repository, "init", "-b", "main")
    git(repository, "add", ".")
    session.run("git commit -m Cart", git(repository, "commit", "-m", "Cart")).reply("Done.")
    assert session.session_id in str(archive.ask("blame", "cart.py"))


@every_host
def test_the_resume_line_starts_the_host_in_the_sessions_directory(archive, start, host, project):
    session = start().prompt("hello").reply("Hi.")
    (hit,) = archive.ask("search", "hello")["sessions"]
    words = shlex.split(hit["resume"])
    assert words[:4] == ["cd", str(project), "&&", hosts.named(host).resume.command[0]]
    assert words[-1].endswith(session.session_id)


@every_host
def test_a_deleted_session_stays(archive, start):
    start().prompt("another").reply("Yes.")
    session = start().prompt("hello").reply("Hi.")
    archive.index()
    session.delete()
    (hit,) = archive.ask("search", "hello")["sessions"]
    assert (hit["transcriptMissing"], hit["resume"]) == (True, "")


@every_host
@pytest.mark.parametrize("by", ["session", "project"])
def test_a_forgotten_session_does_not_come_back(archive, start, store, project, tmp_path, by):
    start(cwd=tmp_path / "blog").prompt("another").reply("Yes.")
    session = start().prompt("the heron plan").reply("Noted.")
    archive.ask(
        "forget", *[session.session_id] if by == "session" else ["--project", project], "--yes"
    )
    session.prompt("more of the heron").reply("Noted.")
    assert archive.prompts() == ["another"]
    assert archive.ask("grep", "heron")["sessions"] == []
    assert files_holding(store, "heron") == []


@every_host
def test_only_a_persons_words_are_mined(cli, start, host):
    session = start().prompt("Always run ruff before committing.")
    session.run("cat NOTES", "Never edit uv.lock by hand.").reply("Always use pnpm, never npm.")
    assert [fact["key"] for fact in cli.mine("--host", host)["facts"]] == ["ruff"]


@every_host
def test_a_session_is_handed_to_consolidation(archive, start, root):
    session = start()
    for number in range(4):
        session.prompt(f"the heron needs step {number} " * 30).reply("Done. " * 300)
    for path in filter(Path.is_file, root.rglob("*")):
        age(path, 2)
    assert "the heron needs step 3" in archive.handed_over()


@pytest.mark.parametrize("host", hosts_that("rename"))
def test_a_session_has_its_title(archive, start):
    start().prompt("hello").reply("Hi.").rename("Greetings")
    assert archive.session("title") == "Greetings"


@pytest.mark.parametrize("host", hosts_that("rewind"))
def test_what_a_rewind_took_back_stays_marked_and_is_not_mined(archive, start):
    session = start().prompt("hello").reply("Hi.")
    session.prompt("Always run ruff before committing.").reply("I will.")
    archive.index()
    session.rewind().prompt("go on").reply("Going.")
    mark = "has_left" if session.cuts_on_rewind else "is_withdrawn"
    assert archive.select("text", "turns", mark) == [
        "Always run ruff before committing.",
        "I will.",
    ]
    assert len(archive.said()) == 6
    assert archive.mined() == []


@pytest.mark.parametrize("host", hosts_that("compact"))
def test_compaction_loses_and_doubles_nothing(archive, start):
    session = start().prompt("one").reply("First.").prompt("two").reply("Second.")
    session.compact("So far: one and two.").prompt("three").reply("Third.")
    assert archive.said() == ["one", "First.", "two", "Second.", "three", "Third."]


@pytest.mark.parametrize("host", hosts_that("delegate"))
def test_a_subagent_is_part_of_its_parent(archive, start):
    session = start().prompt("look around").delegate("Count the herons.", "Seven herons.")
    session.reply("Done.")
    assert archive.select("session_id", "sessions") == [session.session_id]
    assert archive.prompts() == ["look around"]
    assert archive.select("text", "turns", "role = 'subagent'") == ["Seven herons."]


@pytest.mark.parametrize("host", hosts_that("fork"))
def test_what_a_fork_repeats_is_its_parents(archive, cli, start, project):
    parent = start().prompt("Always run ruff before committing.").write(project / "a.py")
    fork = parent.reply("Done.").fork().prompt("go on").reply("Going.")
    assert set(archive.select("session_id", "sessions")) == {parent.session_id, fork.session_id}
    assert archive.linked(project / "a.py") == [(parent.session_id, "wrote")]
    (fact,) = cli.mine()["facts"]
    assert fork.session_id not in str(fact)
