"""Forgetting takes what it names and no more, and what it took stays out everywhere."""

import json
import shlex
import shutil
import sqlite3
import sys
from contextlib import closing

import pytest

from support.consolidation import ASKED, REPLIED, candidate, pool_session
from support.stores import database, files_holding, rebuilt_words, snapshot, words
from support.transcripts import cursor_session, save

MINE = ("memory", "mine-session", "--confirm-transcript-access")


def texts(cli, session_id):
    return [turn["text"] for turn in cli("trace", "show", session_id)["turns"]]


def summary(title, record):
    return {"type": "summary", "summary": title, "leafUuid": record["uuid"]}


def mined(cli):
    return [fact["sessionId"] for fact in cli(*MINE)["facts"]]


def test_a_folder_name_takes_only_what_is_surely_in_the_project(cli, home):
    places = {"own": "app", "below": "app/api", "sibling": "app-portal", "either": "app-web"}
    for place in (*places.values(), "app/web"):
        (home / place).mkdir(parents=True)
    for session_id, place in (places | {"deleted": "app-old"}).items():
        cursor_session(home, home / place, "aardvark", session_id)
    cli("trace", "index")
    done = cli("trace", "forget", "--project", home / "app", "--yes")
    assert {session["sessionId"] for session in done["ambiguous"]} == {"either", "deleted"}
    (home / "app-web").rmdir()
    cli("trace", "index", "--full")
    assert set(cli.found("aardvark")) == {"sibling", "either", "deleted"}
    cli("trace", "forget", "--project", home / "app", "--undo")
    cli("trace", "index")
    assert len(cli.found("aardvark")) == 5


def test_a_sibling_keeps_its_title(cli, claude):
    claude.session("s1", "/work/app").user("hello")
    sibling = claude.session("s2", "/work/app-portal").user("hello")
    save(sibling.path.with_name("titles.jsonl"), [summary("Quokka", sibling.records[0])])
    cli("trace", "index")
    cli("trace", "forget", "--project", "/work/app", "--yes")
    cli("trace", "index", "--full")
    assert cli.found("quokka") == ["s2"]


def test_forgetting_a_fork_leaves_its_parents_title(cli, claude):
    parent = claude.session("s1").user("hello")
    claude.fork(parent, "s2").user("more")
    claude.session("s3").raw(summary("Quokka", parent.records[0])).user("other")
    cli("trace", "index")
    cli("trace", "forget", "s2", "--yes")
    assert cli.found("quokka") == ["s1"]


def test_the_preview_names_the_fork_of_a_fork_with_new_ids(cli, claude):
    parent = claude.session("s1").user("hello")
    claude.fork_with_new_ids(claude.fork_with_new_ids(parent, "s2"), "s3")
    claude.session("s4").user("hello")
    cli("trace", "index")
    assert cli("trace", "forget", "s1")["outOfReach"]["forks"] == ["s2", "s3"]


class TestOneTurn:
    @pytest.fixture
    def session(self, cli, claude):
        session = claude.session("s1").user("the xylophagous merger").assistant("a pangolin")
        session.run("echo capybara", "wombat").user("the launch").run("echo okapi")
        cli("trace", "index")
        return session

    @pytest.mark.parametrize("then", ["nothing", "append", "full", "rebuild"])
    def test_it_stays_out_of_our_files(self, cli, store, session, then):
        cli("trace", "forget", "s1", "--turn", "1", "--turn", session.records[1]["uuid"], "--yes")
        if then == "rebuild":
            database(store).unlink()
        if then == "append":
            session.run("echo more")
        cli("trace", "index", *["--full"] * (then == "full"))
        for word in ("xylophag", "pangolin", "capybara"):
            assert files_holding(store, word) == []
        assert texts(cli, "s1") == ["the launch"]
        assert cli("trace", "show", "s1")["firstPrompt"] == "the launch"
        assert words(store) == rebuilt_words(store)

    def test_grep_leaves_out_only_what_it_did(self, cli, session):
        cli("trace", "forget", "s1", "--turn", "2", "--yes")
        assert cli("trace", "grep", "wombat")["sessions"] == []
        assert len(cli("trace", "grep", "okapi")["sessions"]) == 1

    def test_it_can_be_undone(self, cli, session):
        before, turn = texts(cli, "s1"), session.records[0]["uuid"][:8]
        cli("trace", "forget", "s1", "--turn", turn, "--yes")
        cli("trace", "forget", "s1", "--turn", turn, "--undo")
        cli("trace", "index")
        assert texts(cli, "s1") == before

    def test_the_preview_names_the_forks_that_have_it(self, cli, claude, session):
        claude.fork(session, "s2")
        session.user("only here")
        cli("trace", "index")
        assert cli("trace", "forget", "s1", "--turn", "1")["outOfReach"]["forks"] == ["s2"]
        assert cli("trace", "forget", "s1", "--turn", "4")["outOfReach"]["forks"] == []

    def test_it_needs_no_id_from_the_host(self, cli, home):
        cursor_session(home, "/work/app", "the xylophagous merger")
        cli("trace", "index")
        cli("trace", "forget", "c1", "--turn", "1", "--yes")
        cursor_session(home, "/work/app", "the launch")
        cli("trace", "index")
        assert texts(cli, "c1") == ["Sure.", "the launch", "Sure."]

    @pytest.mark.parametrize("selection", [["s1", "s2"], ["--project", "/work"]])
    def test_it_needs_exactly_one_session(self, cli, selection):
        failure = cli.fails("trace", "forget", *selection, "--turn", "1", exit_code=2)
        assert failure["code"] == "ERR_INVALID_FLAG"


@pytest.mark.parametrize("transcript", ["deleted", "continued"])
def test_a_later_summary_is_not_stored(cli, claude, store, transcript):
    session = claude.session("s1").user("hello")
    cli("trace", "index")
    cli("trace", "forget", "s1", "--yes")
    session.path.unlink() if transcript == "deleted" else session.user("more")
    claude.session("s2").raw(summary("Quokka", session.records[-1])).user("other")
    cli("trace", "index")
    assert files_holding(store, "quokka") == []


def test_the_folders_name_goes_with_its_last_session(cli, claude, store):
    session = claude.session("s1", "/srv/quokka").user("hello")
    save(session.path.with_name("titles.jsonl"), [summary("A title", session.records[0])])
    session.path.with_name("empty.jsonl").touch()
    cli("trace", "index")
    cli("trace", "forget", "s1", "--yes")
    assert files_holding(store, "quokka") == []
    cli("trace", "index", "--full")
    assert files_holding(store, "quokka") == []


class TestMining:
    @pytest.fixture
    def said(self, cli, claude, project):
        session = claude.recent("s1", project).user("Always run ruff before committing.")
        cli("trace", "index")
        return session

    @pytest.mark.parametrize("selection", [["s1"], ["s1", "--turn", "1"], ["--project", "."]])
    def test_neither_it_nor_its_replay_is_mined(self, cli, claude, store, said, selection):
        cli("trace", "forget", *selection, "--yes")
        claude.fork(said, "s2")
        before = snapshot(store)
        assert mined(cli) == []
        assert snapshot(store) == before

    def test_the_parent_of_a_forgotten_fork_is_mined(self, cli, claude, said):
        claude.fork(said, "s2").user("more")
        cli("trace", "index")
        cli("trace", "forget", "s2", "--yes")
        assert mined(cli) == ["s1"]

    @pytest.mark.parametrize("fate", ["lost", "empty", "older", "alone"])
    def test_it_stays_out_whatever_happens_to_the_state(self, cli, store, said, tmp_path, fate):
        cli("sleep", "run", "--dry-run")
        older = shutil.copy(state := database(store, "state"), tmp_path / "older")
        cli("trace", "forget", "s1", "--yes")
        {
            "lost": state.unlink,
            "empty": lambda: state.write_bytes(b""),
            "older": lambda: shutil.copy(older, state),
            "alone": state.with_name("forgotten.json").unlink,
        }[fate]()
        assert mined(cli) == []
        cli("trace", "index", "--full")
        assert cli.found("ruff") == []

    def test_an_older_state_does_not_forget_again(self, cli, store, said, tmp_path):
        cli("trace", "forget", "s1", "--yes")
        older = shutil.copy(database(store, "state"), tmp_path / "older")
        cli("trace", "forget", "s1", "--undo")
        shutil.copy(older, database(store, "state"))
        cli("trace", "index")
        assert cli.found("ruff") == ["s1"]


def test_an_answer_that_could_know_a_forgotten_session_is_dropped(cli, claude, tmp_path):
    pool_session(claude)
    claude.session("s2").user("the xylophagous merger").settle()
    cli("trace", "index")
    answers = [
        json.dumps({"candidates": [candidate(claim, (("s1", ASKED), ("s1", REPLIED)))]})
        for claim in ("It is xylophagous.", "It is forty.")
    ]
    (script := tmp_path / "agent.py").write_text(
        "import sys, memhtml\n"
        "from memhtml.traces.scope import Selection\n"
        "sessions = memhtml.Store().sessions\n"
        "if knows := 'xylophagous' in sys.stdin.read():\n"
        "    sessions.forget(sessions.plan_forgetting(Selection(sessions=['s2'])))\n"
        f"print({answers!r}[not knows])\n"
    )
    run = cli("sleep", "run", "--agent", shlex.join([sys.executable, str(script)]))
    assert run["phases"][0]["written"] == ["resources/trace-consolidation/it-is-forty.html"]


def test_a_fork_does_not_hand_over_a_forgotten_sessions_turns(cli, claude):
    claude.fork(pool_session(claude), "s2").user("more").settle()
    cli("trace", "index")
    cli("trace", "forget", "s1", "--yes")
    assert cli("sleep", "run", "--dry-run")["phases"][0]["batch"][0]["turns"] == 1


def test_the_preview_names_the_memories_that_came_from_it(cli, claude, agent):
    pool_session(claude)
    cli("trace", "index")
    cli.write("Ours", "It came from one.", "--session-id", "s1")
    cli.write("Theirs", "It came from another.", "--session-id", "s10")
    run = cli(*agent.answering(candidate()))
    proposed = f"{run['branch']}:{run['phases'][0]['written'][0]}"
    memories = cli("trace", "forget", "s1")["outOfReach"]["memories"]
    assert memories == ["areas/inbox/ours.html", proposed]


def test_a_turn_whose_id_may_still_change_is_not_forgotten_by_it(cli, home, store, project):
    cursor_session(home, project, "the jackal pool")
    cli("trace", "index")
    (session_id,) = cli.found("jackal")
    with closing(sqlite3.connect(database(store))) as db, db:
        db.execute("UPDATE sources SET stamp = 0")
    failure = cli.fails("trace", "forget", session_id, "--turn", "1", "--yes")
    assert failure["suggestions"] == ["memhtml trace index"]
    cli("trace", "index")
    assert cli("trace", "forget", session_id, "--turn", "1", "--yes")["status"] == "forgotten"
