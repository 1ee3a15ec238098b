import json
import os
import shlex
import sqlite3
import subprocess
import tomllib
from contextlib import closing
from pathlib import Path

import pytest

from memhtml import Store
from memhtml.errors import ConflictError
from memhtml.shared.installation import command_to_add
from support.cli import PROGRAM, posix_only
from support.terminal import on_terminal

pytestmark = posix_only

SETTINGS, SERVERS = ".claude/settings.json", ".claude.json"
CONFIG, CURSOR_HOOKS = ".codex/config.toml", ".cursor/hooks.json"
THEIRS = {"type": "command", "command": "say done"}
WITH_A_HOOK = {"model": "é漢", "hooks": {"SessionEnd": [{"hooks": [THEIRS]}], "PreCompact": []}}


@pytest.fixture(autouse=True)
def _hosts(home):
    for folder in (".claude", ".codex", ".cursor"):
        (home / folder).mkdir()


def files(home):
    return {
        str(path.relative_to(home)): path.read_bytes()
        for path in home.rglob("*")
        if path.is_file() and not path.is_relative_to(home / "memhtml")
    }


def parsed(path):
    text = path.read_text(encoding="utf-8-sig")
    return tomllib.loads(text) if path.suffix == ".toml" else json.loads(text)


def commands(path, event="SessionEnd"):
    return [hook["command"] for group in parsed(path)["hooks"][event] for hook in group["hooks"]]


def set_up(store=None, *, undo=False):
    setup = Store(store).setup
    return setup.apply(setup.plan(undo=undo)).plan


def actions(plan):
    return {change.action for change in plan.changes}


def link_to_program(folder):
    folder.mkdir()
    (folder / "memhtml").symlink_to(PROGRAM)
    return folder / "memhtml"


@pytest.mark.parametrize("flags", [[], ["--yes=off"]])
def test_without_a_yes_the_plan_is_the_result_and_nothing_is_written(cli, home, flags):
    report = cli("setup", *flags)
    assert not report["applied"]
    assert report["plan"]["hosts"] == ["claude-code", "codex", "cursor"]
    assert len(list(home.rglob("*"))) == 3


def test_a_yes_indexes_and_gives_each_host_its_own_form(cli, claude, home):
    claude.session("s1").user("zeppelin")
    assert cli("setup", "--yes")["indexed"]["sessionsWritten"] == 1
    program, server = shlex.quote(PROGRAM), {"command": PROGRAM, "args": ["serve", "mcp"]}
    assert commands(home / SETTINGS) == [f"{program} hook session-end"]
    assert commands(home / ".codex/hooks.json") == [f"{program} hook session-end --host codex"]
    assert parsed(home / CURSOR_HOOKS)["version"] == 1
    assert parsed(home / CURSOR_HOOKS)["hooks"]["sessionStart"] == [
        {"command": f"{program} hook session-start --host cursor"}
    ]
    assert parsed(home / SERVERS) == {"mcpServers": {"memhtml": {"type": "stdio", **server}}}
    assert parsed(home / CONFIG) == {"mcp_servers": {"memhtml": server}}


def test_the_first_index_shows_progress_on_a_terminal(claude):
    claude.session("s1").user("zeppelin")
    assert "Reading transcripts [" in on_terminal("setup", "--yes")


def test_repeating_changes_no_byte(home):
    set_up()
    before = files(home)
    assert actions(set_up()) == {"unchanged"}
    assert files(home) == before


def test_undoing_removes_the_files_that_setup_made(home):
    set_up()
    set_up(undo=True)
    assert files(home) == {}


ORIGINALS = [
    *((SETTINGS, text) for text in ("", " \n", "{}", "{ }\n", "{\n}\n", "\ufeff", '{"hooks":{}}')),
    (SETTINGS, json.dumps(WITH_A_HOOK)),
    (SETTINGS, '{"a": [\n1]}'),
    (SETTINGS, json.dumps(WITH_A_HOOK, indent=4, ensure_ascii=False)),
    (SETTINGS, "\ufeff" + json.dumps(WITH_A_HOOK, indent="\t").replace("\n", "\r\n")),
    (SETTINGS, '{"hooks": {"Stop": []}, "n": 1.50, "hooks": {"SessionEnd": [ ]}}'),
    (SERVERS, '{\n  "url": "http://x/*y*/",\n  "mcpServers": {\n  },\n  "big": 1e999\n}'),
    (CURSOR_HOOKS, '// mine\n{\n  "version": 1 // a "note", }\n  /* more */\n}\n'),
    (CURSOR_HOOKS, '{\n"hooks": {"stop": [{"command": "x"}]} /* no version */ }'),
    (CURSOR_HOOKS, '{"hooks": { // none yet\n}}'),
    (CURSOR_HOOKS, "{ /* none yet */ }"),
    *((CONFIG, text) for text in ("", "\n", "# only this", "[mcp_servers]\n", 'model = "é"')),
    (CONFIG, "\ufeff[mcp_servers.a]\r\ncommand = 'a' # mine\r\n\r\n[tui]\r\n\tx = 1\r\n"),
    (CONFIG, 'mcp_servers.a.command = "a"\n'),
    (CONFIG, 'mcp_servers = {a = {command = "a"}}\n'),
    (CONFIG, "mcp_servers = {}\n"),
    (CONFIG, "[[a.b]]\nx = 1\n[c]\n[[a.b]]\nx = 2\n"),
]


@pytest.mark.parametrize(("name", "text"), ORIGINALS)
def test_a_file_keeps_its_text_and_undoing_gives_back_its_bytes(home, tmp_path, name, text):
    (home / name).write_bytes(text.encode())
    set_up()
    written = iter((home / name).read_bytes().decode())
    assert all(character in written for character in text.strip())
    assert actions(Store().setup.plan()) == {"unchanged"}
    assert actions(set_up(tmp_path / "other")) == {"update"}
    set_up()
    set_up(undo=True)
    assert (home / name).read_bytes() == text.encode()


def test_what_is_added_has_the_files_indentation_and_line_ends(home):
    (home / SETTINGS).write_bytes(b'{\r\n\t"model": "opus"\r\n}')
    set_up()
    expected = json.dumps(parsed(home / SETTINGS), indent="\t").replace("\n", "\r\n")
    assert (home / SETTINGS).read_bytes().decode() == expected


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (SETTINGS, b"{oops"),
        (SETTINGS, b"// the host refuses this\n{}"),
        (SETTINGS, b"[]"),
        (SETTINGS, b'{"hooks": []}'),
        (SETTINGS, b'{"hooks": {"SessionEnd": {}}}'),
        (SERVERS, b'{"a": "\xff"}'),
        (CONFIG, b"a = 1\na = 2"),
        (CURSOR_HOOKS, b"[" * 100_000),
    ],
    ids=range(8),
)
def test_a_file_that_cannot_be_parsed_stops_all_before_any_write(cli, home, name, content):
    (home / name).write_bytes(content)
    assert str(home / name) in cli.fails("setup", "--yes")["error"]
    assert files(home) == {name: content}


def test_a_named_host_is_set_up_despite_anothers_broken_file(cli, home):
    (home / SETTINGS).write_text("{oops")
    assert cli("setup", "--host", "codex", "--yes")["plan"]["hosts"] == ["codex"]


def test_a_link_stays_a_link_and_its_target_keeps_its_mode(home):
    (target := home / "dotfile").write_text("{}")
    target.chmod(0o640)
    (home / SETTINGS).symlink_to(target)
    set_up()
    assert (home / SETTINGS).is_symlink()
    assert len(commands(target)) == 1
    assert target.stat().st_mode & 0o777 == 0o640


def test_a_file_that_two_hosts_share_gets_one_server(home):
    (home / SERVERS).write_text("{}")
    (home / ".cursor/mcp.json").symlink_to(home / SERVERS)
    set_up()
    assert list(parsed(home / SERVERS)["mcpServers"]) == ["memhtml"]


def test_a_read_only_file_is_left_and_named_while_the_rest_is_done(home):
    (home / SETTINGS).write_text("{}")
    (home / SETTINGS).chmod(0o444)
    plan = set_up()
    assert (home / SETTINGS).read_text() == "{}"
    assert actions(plan) == {"read-only", "add"}
    assert f"{home / SETTINGS} is read-only" in plan.notes[0]


def test_entries_added_by_hand_are_neither_doubled_nor_undone(home):
    by_hand = {"type": "command", "command": f"{PROGRAM} hook session-end"}
    (home / SETTINGS).write_text(json.dumps({"hooks": {"SessionEnd": [{"hooks": [by_hand]}]}}))
    (home / SERVERS).write_text('{"mcpServers":{"m":{"command":"memhtml","args":["serve","mcp"]}}}')
    (home / CONFIG).write_text(
        '[[hooks.SessionEnd]]\nhooks = [{type = "command", command = "memhtml hook session-end"}]\n'
    )
    before = files(home)
    set_up()
    assert len(commands(home / SETTINGS)) == 1
    assert list(parsed(home / SERVERS)["mcpServers"]) == ["m"]
    assert "SessionEnd" not in parsed(home / ".codex/hooks.json")["hooks"]
    set_up(undo=True)
    assert files(home) == before


def test_undoing_keeps_what_was_added_since(home):
    set_up()
    settings = parsed(home / SETTINGS)
    settings["hooks"]["SessionEnd"][0]["hooks"].append(THEIRS)
    (home / SETTINGS).write_text(json.dumps(settings | {"model": "opus"}))
    with open(home / CONFIG, "a") as file:
        file.write("# mine\n[tui]\nx = 1\n")
    set_up(undo=True)
    assert parsed(home / SETTINGS) == {
        "hooks": {"SessionEnd": [{"hooks": [THEIRS]}]},
        "model": "opus",
    }
    assert (home / CONFIG).read_text() == "# mine\n[tui]\nx = 1\n"


def test_a_server_that_a_person_tuned_is_still_updated_and_undone(home, tmp_path):
    set_up()
    with open(home / CONFIG, "a") as file:
        file.write('[mcp_servers.memhtml.env]\nMEMHTML_EMBED = "off"\n\n# mine\n[tui]\nx = 1\n')
    set_up(tmp_path / "other")
    assert parsed(home / CONFIG)["mcp_servers"]["memhtml"]["env"] == {"MEMHTML_EMBED": "off"}
    set_up(undo=True)
    assert (home / CONFIG).read_text().strip() == "# mine\n[tui]\nx = 1"


def test_a_change_after_the_plan_is_kept(home):
    plan = Store().setup.plan()
    (home / SERVERS).write_text('{"numStartups": 2}')
    Store().setup.apply(plan)
    assert list(parsed(home / SERVERS)) == ["numStartups", "mcpServers"]


def test_an_edit_that_the_plan_did_not_show_is_refused(home):
    (home / SERVERS).write_text('{"mcpServers": {"memhtml": {}}}')
    plan = Store().setup.plan()
    (home / SERVERS).write_text("{}")
    with pytest.raises(ConflictError):
        Store().setup.apply(plan)
    assert files(home) == {SERVERS: b"{}"}


def test_runs_at_once_add_each_hook_once(cli, home):
    cli.at_once(*[("setup", "--yes")] * 3)
    assert len(commands(home / SETTINGS)) == 1


def test_a_moved_program_is_reported_and_then_followed(cli, home, tmp_path):
    old = link_to_program(tmp_path / "old")
    subprocess.run([old, "setup", "--yes"], capture_output=True, check=True)
    old.unlink()
    assert "is gone" in cli("status")["hosts"][0]["problem"]
    cli("setup", "--yes")
    assert commands(home / SETTINGS) == [f"{shlex.quote(PROGRAM)} hook session-end"]
    assert parsed(home / CONFIG)["mcp_servers"]["memhtml"]["command"] == PROGRAM


def test_odd_paths_and_variables_reach_the_hooks_the_server_and_cron(cli, claude, home, tmp_path):
    program, store = link_to_program(tmp_path / "my 100% $bin"), tmp_path / "it's here"
    claude.session("s1").user("zeppelin")
    moved = (home / ".claude").rename(home / "moved claude")
    env = os.environ | {"CLAUDE_CONFIG_DIR": str(moved), "MEMHTML_ROOT": str(store)}
    done = subprocess.run([program, "setup", "--yes"], env=env, capture_output=True, check=True)
    server = parsed(moved / ".claude.json")["mcpServers"]["memhtml"]
    assert server["args"] == ["serve", "mcp", "--repo", str(store)]
    assert server["env"] == {"CLAUDE_CONFIG_DIR": str(moved)}
    hook = shlex.split(*commands(moved / "settings.json"))
    assert hook == [str(program), "hook", "session-end", "--repo", str(store)]
    line = json.loads(done.stdout)["data"]["plan"]["cron"].split(" ", 5)[5]
    assert "%" not in line.replace(r"\%", "")
    store.rename(tmp_path / "first")
    subprocess.run(line.replace(r"\%", "%"), shell=True, capture_output=True, check=True)
    assert cli.found("zeppelin", "--repo", store) == ["s1"]


def test_without_the_extra_no_server_is_added_and_a_note_says_how(home, monkeypatch):
    monkeypatch.setattr("memhtml.setup.launch.find_spec", lambda _: None)
    assert any(command_to_add("mcp") in note for note in set_up().notes)
    assert not (home / SERVERS).exists()


def test_a_program_in_a_cache_gets_a_note(tmp_path, monkeypatch):
    monkeypatch.setattr("sys.argv", [str(link_to_program(tmp_path / "archive-v0"))])
    assert "is in a cache" in Store().setup.plan().notes[-1]


def test_status_says_which_hosts_are_wired(cli, home):
    cli("setup", "--yes", "--host", "claude", "--host", "codex")
    with open(home / CONFIG, "a") as file:
        file.write("[features]\nhooks = false\n")
    claude, codex, cursor = cli("status")["hosts"]
    assert [claude["wired"], codex["wired"], cursor["wired"]] == [True, False, False]
    assert "features.hooks" in codex["problem"]


def test_status_asks_for_trust_until_codex_has_noted_it(home):
    set_up()
    assert "/hooks" in Store().status().hosts[1].next_step
    with open(home / CONFIG, "a") as file:
        for event in ("session_start", "user_prompt_submit", "pre_compact", "session_end"):
            file.write(f'[hooks.state."{home}/.codex/hooks.json:{event}:0:0"]\ntrusted_hash="x"\n')
    assert Store().status().hosts[1].next_step is None


def test_status_survives_settings_that_cannot_be_parsed(cli, home):
    (home / SETTINGS).write_text("{oops")
    assert "cannot read" in cli("status")["hosts"][0]["problem"]


def index_days_ago(cli, days):
    cli("trace", "index")
    with closing(sqlite3.connect(Path(cli("trace", "status")["indexPath"]))) as db, db:
        db.execute(
            """UPDATE meta SET value = json_set(value, '$.at', json_extract(value, '$.at') - ?)
               WHERE key = 'last_run'""",
            [days * 86_400_000],
        )


@pytest.mark.parametrize(
    ("retention", "days", "warns"),
    [(None, 10, False), (None, 25, True), (365, 40, False), (7, 8, True), ("x", 40, True)],
)
def test_a_lapse_is_held_against_the_hosts_own_retention(cli, home, retention, days, warns):
    (home / SETTINGS).write_text(json.dumps({"cleanupPeriodDays": retention}))
    index_days_ago(cli, days)
    assert len(cli("status")["warnings"]) == warns


def set_retention(directory, name, days):
    (directory / ".claude").mkdir(parents=True, exist_ok=True)
    (directory / ".claude" / name).write_text(json.dumps({"cleanupPeriodDays": days}))


@pytest.mark.parametrize(
    ("shared", "local", "days"), [(7, None, 7), (365, None, 30), (7, 14, 14), ("x", None, 30)]
)
def test_a_project_can_only_shorten_the_retention(cli, claude, tmp_path, shared, local, days):
    set_retention(tmp_path / "shop", "settings.json", shared)
    set_retention(tmp_path / "shop", "settings.local.json", local)
    claude.session("s1", cwd=str(tmp_path / "shop")).user("zeppelin")
    cli("trace", "index")
    assert cli("status")["hosts"][0]["retentionDays"] == days


def test_a_lapse_names_the_file_that_sets_the_retention(cli, claude, tmp_path):
    set_retention(tmp_path / "shop", "settings.json", 7)
    claude.session("s1", cwd=str(tmp_path / "shop")).user("zeppelin")
    index_days_ago(cli, 8)
    assert f"after 7 (set in {tmp_path}/shop/.claude/settings.json)" in cli("status")["warnings"][0]


@pytest.mark.parametrize("has_changed", [False, True])
def test_the_refresh_of_a_search_ends_a_lapse(cli, claude, has_changed):
    session = claude.session("s1")
    session.user("zeppelin")
    index_days_ago(cli, 25)
    if has_changed:
        session.user("airship")
    cli.found("zeppelin")
    assert cli("status")["warnings"] == []


def test_a_search_does_not_hide_a_lapse_that_may_have_lost_transcripts(cli, claude):
    claude.session("s1").user("zeppelin")
    index_days_ago(cli, 40)
    cli.found("zeppelin")
    assert "lapsed for 40 day(s)" in cli("status")["warnings"][0]


def test_a_refresh_that_leaves_something_unread_ends_no_lapse(cli, claude, monkeypatch):
    index_days_ago(cli, 25)
    claude.session("s1").user("zeppelin")
    monkeypatch.setattr("memhtml.traces.indexing.refresh.READING_SECONDS", 0)
    Store().sessions.search("zeppelin")
    assert len(cli("status")["warnings"]) == 1


def test_noting_the_time_of_a_refresh_waits_for_no_writer(cli, claude):
    claude.session("s1").user("zeppelin")
    index_days_ago(cli, 25)
    path = cli("trace", "status", "--no-refresh")["indexPath"]
    with closing(sqlite3.connect(path)) as db:
        db.execute("BEGIN IMMEDIATE")
        assert cli.found("zeppelin") == ["s1"]


def test_no_host_is_wired_to_a_store_that_cannot_be_used(cli, home):
    (home / "memhtml" / ".memhtml" / "db" / "traces.db").mkdir(parents=True)
    cli.fails("setup", "--yes")
    assert files(home) == {}


def test_a_run_that_finds_nothing_ends_a_lapse(cli):
    index_days_ago(cli, 40)
    assert "may be lost" in cli.run("status").stderr
    cli("trace", "index")
    assert cli("status")["warnings"] == []
