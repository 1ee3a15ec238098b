import shutil
from datetime import timedelta

import pytest

from support.cli import posix_only
from support.stores import database, files_holding
from support.terminal import on_terminal
from support.transcripts import AUGUST

SELECTIONS = {
    "session": {"sessions": ["s1"]},
    "turn": {"sessions": ["s1"], "turns": ["1"]},
    "project": {"project": "/work/client"},
    "before": {"before": AUGUST + timedelta(days=1)},
}
every_kind = pytest.mark.parametrize("kind", SELECTIONS)


@pytest.fixture(autouse=True)
def _the_same_sessions_on_both(old, new, monkeypatch):
    session = old.claude.session("s1", "/work/client").user("about the zeppelin")
    session.assistant("Noted.")
    old.claude.session("s2", start=AUGUST + timedelta(days=5)).user("the pool stalls")
    monkeypatch.setitem(SELECTIONS["turn"], "turns", [session.records[0]["uuid"]])
    new.copy_transcripts(old.index()).index()


@every_kind
def test_what_the_backup_forgot_is_erased_here_and_stays_out(old, new, kind):
    old.forget(**SELECTIONS[kind])
    new.take(old)
    assert files_holding(new.path, "zeppelin") == []
    assert new.index().content == old.content


@every_kind
def test_what_this_store_forgot_does_not_come_back(old, new, kind):
    new.forget(**SELECTIONS[kind])
    assert new.take(old).turns_added == 0
    assert files_holding(new.path, "zeppelin") == []


@every_kind
def test_a_later_undoing_travels(old, new, kind):
    old.forget(**SELECTIONS[kind])
    new.take(old)
    old.undo(**SELECTIONS[kind])
    assert new.take(old.index()).rules_lifted == 1
    assert new.found("zeppelin") == ["s1"]


@every_kind
def test_an_earlier_backup_does_not_forget_again_what_was_undone(old, kind):
    old.forget(**SELECTIONS[kind])
    file = old.backup()
    old.undo(**SELECTIONS[kind])
    assert old.index().store.restore(file).status == "restored"
    assert old.found("zeppelin") == ["s1"]


def test_an_earlier_undoing_lifts_nothing(old, new):
    old.forget(sessions=["s1"])
    old.undo(sessions=["s1"])
    new.forget(sessions=["s1"])
    new.take(old.index())
    assert new.session_ids == ["s2"]


def test_forgetting_a_project_again_outdates_the_other_sides_undoing(old, new):
    new.forget(project="/work/client")
    old.take(new)
    old.undo(project="/work/client")
    new.forget(project="/work/client")
    new.take(old.index())
    assert new.session_ids == ["s2"]


def test_a_rule_whose_date_was_lost_prevails(old, new):
    new.forget(sessions=["s1"])
    old.take(new)
    old.undo(sessions=["s1"])
    database(new.path).with_name("forgotten.json").unlink()
    new.take(old.index())
    assert new.session_ids == ["s2"]


def test_a_projects_rule_covers_sessions_that_its_own_store_never_saw(old, new):
    new.claude.session("s3", "/work/client/api").user("more of it")
    new.index()
    old.forget(project="/work/client")
    removed = new.take(old).forgotten_sessions
    assert [session.session_id for session in removed] == ["s1", "s3"]


def test_piped_without_yes_it_lists_what_would_go_and_changes_nothing(cli, old, new):
    old.claude.session("s3").user("something new")
    old.index().forget(**SELECTIONS["turn"])
    before = new.content
    preview = cli("restore", old.backup(), "--repo", new.path)
    assert preview["status"] == "preview"
    assert [turn["opening"] for turn in preview["forgottenTurns"]] == ["about the zeppelin"]
    assert new.index().content == before


def test_rules_that_remove_nothing_here_need_no_yes(cli, old):
    old.forget(sessions=["s1"])
    assert cli("restore", old.backup())["status"] == "restored"


@posix_only
@pytest.mark.parametrize(("answer", "left"), [("y", ["s2"]), ("n", ["s1", "s2"])])
def test_a_terminal_is_asked(old, new, answer, left):
    old.forget(sessions=["s1"])
    on_terminal("restore", str(old.backup()), "--repo", str(new.path), answer=answer)
    assert new.session_ids == left


def test_what_was_forgotten_by_age_stays_out_of_a_new_store_with_the_transcripts(old, new):
    old.forget(**SELECTIONS["before"])
    shutil.rmtree(new.path)
    new.take(old)
    assert new.index().session_ids == ["s2"]


def test_forgetting_by_age_spares_the_sessions_that_its_store_never_had(old, new):
    new.claude.session("s3").user("only here, and as old")
    old.forget(**SELECTIONS["before"])
    new.index().take(old)
    assert new.session_ids == ["s2", "s3"]


def test_forgetting_by_age_can_be_undone_by_age_on_the_other_side(old, new):
    old.forget(**SELECTIONS["before"])
    new.take(old)
    new.undo(**SELECTIONS["before"])
    assert new.index().session_ids == ["s1", "s2"]
