import json
import shutil

import pytest

from support.cli import git, posix_only
from support.stores import snapshot
from support.transcripts import age

MINE = ("memory", "mine-session")
CONFIRMED = (*MINE, "--confirm-transcript-access")
RULES = [f"Never edit gen/{name}.py by hand." for name in "abcdefg"]
HINT = """\
> Mining reads your session transcript files. Re-run with
> --confirm-transcript-access to proceed. The flag is per-invocation
> and not persisted.
"""


@pytest.fixture
def said(claude, project):
    return claude.recent("s1", project).user("Always run ruff before committing.")


def observations(mined):
    return [fact["observation"] for fact in mined["facts"]]


def test_without_confirmation_there_is_only_the_hint(cli, said):
    done = cli.run(*MINE, "--commit-intake", "--host", "augment")
    assert done.returncode == 0
    assert done.stdout == HINT
    assert cli(*MINE)["status"] == "confirmation-required"


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
def test_the_system_calls_prove_the_gate(cli, claude, project, said, tmp_path):
    stale = claude.session("stale", project).user("Never use eval.").path
    age(stale, 15 * 24)
    cli("trace", "index")

    def calls(*command):
        cli.run(*command, through=["strace", "-f", "-e", "trace=%file", "-o", tmp_path / "calls"])
        return (tmp_path / "calls").read_text()

    assert str(tmp_path / "home") not in calls(*MINE).replace(str(tmp_path / "home/.local"), "")
    opened = [line for line in calls(*CONFIRMED).splitlines() if "open" in line]
    assert any("s1.jsonl" in line for line in opened)
    assert not any("stale.jsonl" in line or "traces.db" in line for line in opened)


def test_usage_comes_before_the_gate(cli):
    done = cli.run(*MINE, "--preview", "--commit-intake")
    assert done.returncode == 2
    assert done.stdout == ""
    assert "mutually exclusive" in done.stderr


def test_a_host_without_an_adapter_is_refused_in_words(cli, project):
    done = cli.run(*CONFIRMED, "--host", "aider")
    supported = "claude-code, codex, cursor, augment, copilot, gemini, kilo, opencode, pi, qwen"
    assert done.stdout.splitlines()[:3] == [
        f"> No TranscriptAdapter for host=aider. Phase 1 supports: {supported}.",
        "> Use /memory propose to record signals manually.",
        "> not-supported-on-this-host",
    ]
    assert done.returncode == 0


def test_without_any_host_it_says_where_it_looked(cli, project, home):
    undetected = cli.run(*CONFIRMED)
    assert undetected.returncode == 0
    assert "not-supported-on-this-host" in undetected.stdout
    assert str(home / ".claude") in undetected.stdout


def test_a_home_folder_is_no_project(cli, home):
    assert "home folder" in cli.fails(*CONFIRMED, cwd=home, exit_code=2)["error"]


def test_the_preview_is_a_table_and_writes_nothing(cli, said, tmp_path):
    said.user("Never pipe `a | b` into <script> tags.")
    before = snapshot(tmp_path)
    heading, *rest = cli.run(*CONFIRMED, "--since", "2026-01-01").stdout.splitlines()
    first, second = (f"{record['timestamp'][:23]}Z" for record in said.records)
    assert heading == "## Mining preview — shop · since 2026-01-01 · host=claude-code"
    assert rest == [
        "",
        "| # | Tag | Key | Observation | Source turn |",
        "|---|---|---|---|---|",
        f"| 1 | convention | ruff | Always run ruff before committing. | {first} |",
        rf"| 2 | convention | a \| b | Never pipe \`a \| b\` into &lt;script> tags. | {second} |",
        "",
        "Schemas touched: conventions",
        "Stale curated entries (last_validated > 90d, not seen in 30d): none",
    ]
    assert snapshot(tmp_path) == before


def test_commits_write_the_next_facts_into_the_intake_alone(cli, claude, project, tmp_path):
    claude.recent("s1", project).user("\n".join(RULES))
    before, file = snapshot(tmp_path), project / "agents/memory/intake/convention.jsonl"
    first = cli.run(*CONFIRMED, "--commit-intake").stdout
    assert first.startswith("> ⚠️  Miner produced > 5 facts. Tighten patterns or narrow --since.\n")
    assert "✅ Appended 5 intake lines across 1 files.\n   Next: /memory promote" in first
    assert dict(snapshot(tmp_path).items() - before.items()).keys() == {file, *file.parents[:3]}
    assert len(cli.mine("--commit-intake")["facts"]) == 2
    assert (
        "no signals in 1 session(s) and 1 turn(s)" in cli.run(*CONFIRMED, "--commit-intake").stdout
    )
    lines = list(map(json.loads, file.read_text().splitlines()))
    assert sorted(line["observation"] for line in lines) == RULES
    assert list(lines[0]) == ["ts", "type", "key", "observation", "source", "session_id", "tags"]
    assert lines[0]["source"] == "agent"
    assert lines[0]["session_id"] == "s1"


def test_racing_commits_append_each_fact_once(cli, claude, project):
    claude.recent("s1", project).user("\n".join(RULES))
    cli.at_once(*[(*CONFIRMED, "--commit-intake")] * 4)
    assert sorted(line["observation"] for line in cli("memory", "promote")["unreviewed"]) == RULES
    assert cli("memory", "check")["signals"] == len(RULES)


@posix_only
@pytest.mark.parametrize(
    "link", ["agents", "agents/memory/intake", "agents/memory/intake/convention.jsonl"]
)
def test_a_link_out_of_the_project_is_refused(cli, project, said, tmp_path, link):
    (outside := tmp_path / "outside").mkdir()
    (project / link).parent.mkdir(parents=True, exist_ok=True)
    (project / link).symlink_to(outside / "x" if link.endswith("jsonl") else outside)
    assert "symbolic link" in cli.fails(*CONFIRMED, "--commit-intake")["error"]
    assert snapshot(outside) == {}


def test_only_a_persons_words_in_the_window_are_mined(cli, claude, project):
    session = claude.recent("s1", project).assistant("Always use tabs.").result("Always use tabs.")
    session.user("Always use tabs.", isCompactSummary=True)
    session.user("<system-reminder>Always use tabs.</system-reminder>Never use eval.")
    session.queued("Never use exec.").refuse("Never use pickle.")
    claude.subagent(session).user("Always use tabs.")
    claude.recent("old", project, hours=15 * 24).user("Never use goto.")
    assert {fact["key"] for fact in cli.mine()["facts"]} == {"eval", "exec", "pickle"}
    assert observations(cli.mine("--since", "20d", "--session-id", "ol")) == ["Never use goto."]


def test_the_project_is_its_worktrees_without_nested_repositories(cli, claude, project, tmp_path):
    git(project, "init")
    git(project, "commit", "--allow-empty", "-m", "start")
    git(project, "worktree", "add", tmp_path / "tree")
    (project / "vendor/lib/.git").mkdir(parents=True)
    places = {"below": project / "src", "tree": tmp_path / "tree", "nested": project / "vendor/lib"}
    for name, cwd in (places | {"collides": f"{project}-src"}).items():
        claude.recent(name, cwd).user(f"Never edit {name}.py by hand.")
    assert {fact["sessionId"] for fact in cli.mine()["facts"]} == {"below", "tree"}


def test_a_forks_replay_is_no_repeat(cli, claude, project):
    parent = claude.recent("s1", project).user("use pnpm").user("open a.py").user("fix a.py")
    claude.fork(parent, "s2").user("thanks")
    mined = cli.mine()
    assert mined["facts"] == []
    assert mined["turnsRead"] == 4
