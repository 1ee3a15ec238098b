"""Finding the exchange that an intake line came from."""

import json
import shutil
from pathlib import Path

import pytest

from memhtml import hosts, settings
from memhtml.api.mining import Mining
from memhtml.errors import WrongTypeError
from support.recorders import HOSTS, recorder_of
from support.stores import snapshot
from support.transcripts import codex_session, cursor_session, fake_token, hours_ago

RULE = "Always run ruff before committing."
BEFORE, AFTER = "I committed it as it was.", "I will run it."


@pytest.fixture
def session(claude, project):
    opened = claude.recent("s1", project).user("Commit it.").assistant(BEFORE)
    return opened.user(f"CI is red. {RULE} Now fix it.").assistant(AFTER).assistant("Fixed.")


@pytest.fixture
def signal(cli, session):
    return committed(cli)


def committed(cli):
    (fact,) = cli.mine("--commit-intake")["facts"]
    return fact["id"]


def exchange(signal):
    return Mining().exchange(signal, confirm_transcript_access=True)


def texts(signal):
    return [turn.text for turn in exchange(signal).turns]


def test_it_is_the_turn_between_its_replies(signal):
    assert texts(signal) == [BEFORE, f"CI is red. {RULE} Now fix it.", AFTER]


def test_the_sentence_is_located_in_its_turn(signal):
    _, turn, _ = exchange(signal).turns
    assert turn.text[slice(*turn.sentence)] == RULE


def test_without_the_confirmation_there_is_none(signal):
    refused = Mining().exchange(signal, confirm_transcript_access=False)
    assert refused == ("confirmation-required", ())


def test_a_truthy_value_is_no_confirmation(signal):
    with pytest.raises(WrongTypeError):
        Mining().exchange(signal, confirm_transcript_access="off")


def test_finding_it_writes_nothing(home, signal):
    before = snapshot(home)
    exchange(signal)
    assert snapshot(home) == before


def test_the_archive_does_not_stand_in_for_a_deleted_transcript(cli, session, signal):
    cli("trace", "index")
    session.path.unlink()
    assert exchange(signal) == ("not-found", ())


def test_secrets_are_redacted_on_both_sides(cli, claude, project):
    opened = claude.recent("s1", project).assistant(f"Using {fake_token()}")
    opened.user(f"{RULE}\n{fake_token()}")
    assert texts(committed(cli)) == ["Using [redacted]", f"{RULE}\n[redacted]"]


@pytest.mark.parametrize("what", [["s1"], ["--project", "."], ["s1", "--turn", "3"]])
def test_a_forgotten_turn_has_none(cli, signal, what):
    cli("trace", "index")
    cli("trace", "forget", *what, "--yes")
    assert exchange(signal) == ("not-found", ())


@pytest.mark.parametrize(("number", "kept"), [(2, AFTER), (4, BEFORE)])
def test_a_forgotten_reply_is_left_out(cli, signal, number, kept):
    cli("trace", "index")
    cli("trace", "forget", "s1", "--turn", number, "--yes")
    assert [turn.text for turn in exchange(signal).turns if turn.role == "assistant"] == [kept]


@pytest.mark.parametrize("way", ["fork", "fork_with_new_ids"])
def test_a_forks_replay_of_a_forgotten_reply_is_left_out(cli, claude, project, way):
    parent = claude.recent("s1", project).user("Commit it.").assistant(BEFORE)
    getattr(claude, way)(parent, "s2").user(RULE)
    signal = committed(cli)
    cli("trace", "index")
    cli("trace", "forget", "s1", "--yes")
    assert texts(signal) == [RULE]


def test_a_withdrawn_reply_is_not_taken_for_the_one_before(cli, claude, project):
    opened = claude.recent("s1", project).following(None).user("Commit it.").assistant(BEFORE)
    opened.user("Push it.").assistant("Pushed.").rewind("Push it.").user(RULE)
    assert texts(committed(cli)) == [BEFORE, RULE]


def test_a_later_repeat_is_not_taken_for_the_turn(session, signal):
    session.user(RULE).assistant("Again, yes.")
    assert texts(signal)[-1] == AFTER


def test_a_dated_and_scrubbed_observation_is_found(cli, claude, project):
    said = f"Ok, we decided yesterday to never edit {project}/gen/schema.py by hand."
    claude.recent("s1", project).user(said)
    assert texts(committed(cli)) == [said]


def test_a_line_cannot_name_another_projects_session(claude, project):
    other = claude.recent("s9", "/work/other").user(RULE)
    line = {"id": "theirs", "ts": other.at.isoformat(), "type": "convention", "key": "ruff"}
    line |= {"observation": RULE, "source": "agent", "session_id": "s9"}
    file = project / "agents/memory/intake/convention.jsonl"
    file.parent.mkdir(parents=True)
    file.write_text(json.dumps(line))
    assert exchange("theirs") == ("not-found", ())


def test_without_any_root_there_is_none(claude, signal):
    shutil.rmtree(claude.root)
    assert exchange(signal) == ("not-found", ())


def test_a_proposal_has_none(project):
    proposed = Mining().propose("gotcha", "ci", "Needs UTC.")
    assert exchange(proposed.outcomes[0].id) == ("not-mined", ())


def test_a_codex_turn_is_found(cli, home, project):
    codex_session(home, project, RULE, AFTER, start=hours_ago(2))
    assert texts(committed(cli)) == [RULE, AFTER]


def test_a_cursor_turn_without_a_time_is_found(cli, home, project):
    cursor_session(home, project, RULE)
    assert texts(committed(cli)) == [RULE, "Sure."]


@pytest.mark.parametrize("host", HOSTS)
def test_the_exchange_is_found_among_any_hosts_sessions(cli, project, host):
    root = Path(settings.folder_of(hosts.named(host)))
    other, session = (recorder_of(host)(root, project, hours_ago(5)) for _ in range(2))
    other.prompt("hello").reply("Hi.")
    session.prompt("go").reply("Committed.").prompt("Never use eval.").reply("I will not.")
    (fact,) = cli.mine("--commit-intake")["facts"]
    assert texts(fact["id"]) == ["Committed.", "Never use eval.", "I will not."]
