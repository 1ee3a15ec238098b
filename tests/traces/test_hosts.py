from support.transcripts import CODEX_ID, codex_session, cursor_session, hours_ago


def test_a_codex_session_works_in_every_command(cli, home):
    codex_session(
        home, "/work/shop", "fix the pool", "A heron did it.", patched="/work/shop/AGENTS.md"
    )
    cli("trace", "index")
    (hit,) = cli("trace", "search", "heron", "--host", "codex")["sessions"]
    assert (hit["host"], hit["gitBranch"], hit["promptCount"]) == ("codex", "trunk", 1)
    assert hit["resume"] == f"cd /work/shop && codex resume {CODEX_ID}"
    assert [t["text"] for t in cli("trace", "show", "0198")["turns"]] == [
        "fix the pool",
        "A heron did it.",
    ]
    assert len(cli("trace", "grep", 'echo "zebra"')["sessions"]) == 1
    assert cli.links("--session-id", "0198") == [("/work/shop/AGENTS.md", CODEX_ID, "wrote")]
    assert cli.found("heron", "--host", "cursor") == []


def test_a_cursor_session_has_times_and_a_project_but_no_links(cli, home):
    cursor_session(
        home, "/work/shop", "fix the pool", stamp="Monday, Aug 24, 2026, 3:01 PM (UTC-5)"
    )
    cursor_session(home, "/work/other", "fix the pool", "c2")
    cli("trace", "index")
    (hit,) = cli("trace", "search", "pool", "--project", "/work/shop")["sessions"]
    assert (hit["firstPrompt"], hit["startedAt"]) == ("fix the pool", "2026-08-24T20:01:00.000Z")
    assert cli.found("pool", "--since", "1h") == ["c2"]
    assert len(cli("trace", "grep", "okapi")["sessions"]) == 2
    assert cli.links("--session-id", "c1", "--all-files") == []
    assert cli("trace", "status")["sessionsByHost"] == {"cursor": 2}


def test_the_miner_takes_every_host_that_has_sessions(cli, home, project):
    codex_session(home, project, "Always run ruff before committing.", start=hours_ago(2))
    cursor_session(home, project, "Never edit uv.lock by hand.")
    mined = cli.mine()
    assert (mined["host"], {fact["key"] for fact in mined["facts"]}) == (
        "codex,cursor",
        {"ruff", "uv.lock"},
    )
    assert [fact["key"] for fact in cli.mine("--host", "codex")["facts"]] == ["ruff"]


def test_a_cursor_folder_that_could_be_another_directory_is_not_mined(cli, home, project):
    (project / "api").mkdir()
    cursor_session(home, project / "api", "Never edit uv.lock by hand.")
    assert len(cli.mine()["facts"]) == 1
    project.with_name(f"{project.name}-api").mkdir()
    assert cli.mine("--host", "cursor")["facts"] == []
