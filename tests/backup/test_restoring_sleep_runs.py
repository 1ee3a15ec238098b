import pytest

from support.cli import git
from support.consolidation import ASKED, REPLIED, candidate, pool_session
from support.stores import query

TWO_CLAIMS = (candidate(), candidate("The queue clears at once."))


@pytest.fixture
def sleep(cli):
    def run(machine, *args):
        roots = {"MEMHTML_TRACE_ROOT": machine.claude.root, "MEMHTML_ROOT": machine.path}
        return cli("sleep", *args, env=roots)

    return run


@pytest.fixture
def consolidate(sleep, agent):
    def run(machine, *candidates, session_id="s1"):
        pool_session(machine.claude, session_id)
        return sleep(machine.index(), *agent.answering(*candidates)[1:])["runId"]

    return run


@pytest.fixture
def backlog(sleep):
    return lambda machine: sleep(machine, "run", "--dry-run")["phases"][0]["counts"]["backlog"]


def statuses(machine):
    return [status for (status,) in query(machine.path, "SELECT status FROM sleep_runs", "state")]


def test_a_consolidated_session_is_not_consolidated_again(sleep, consolidate, backlog, old, new):
    sleep(old, "merge", consolidate(old, candidate()))
    new.take(old)
    new.take(old)
    assert backlog(new.copy_transcripts(old)) == 0
    assert statuses(new) == ["merged"]


def test_a_run_that_awaits_review_arrives_as_it_was(sleep, consolidate, backlog, old, new):
    run = consolidate(old, candidate())
    assert old.store.backup(old.file).unreviewed_runs == (run,)
    assert new.take(old).unreviewed_runs == (run,)
    assert sleep(new, "review") == sleep(old, "review")
    assert backlog(new) == 0


def test_it_merges_beside_a_run_of_the_same_name_in_another_history(sleep, consolidate, old, new):
    run = consolidate(old, candidate())
    own = candidate("The queue clears at once.", (("s2", ASKED), ("s2", REPLIED)))
    consolidate(new, own, session_id="s2")
    assert new.take(old).unreviewed_runs == (f"{run}-restored-1",)
    assert new.take(old).unreviewed_runs == ()
    assert sleep(new, "merge", f"{run}-restored-1")["merged"]
    assert sleep(new, "merge", run)["merged"]
    assert len(new.memories) == 2


def test_it_merges_where_the_branch_has_another_name(cli, sleep, consolidate, old, new):
    consolidate(old, candidate())
    cli("init", "--repo", new.path)
    git(new.path, "branch", "--move", "trunk")
    new.take(old)
    assert sleep(new, "merge")["merged"]


def test_a_review_under_another_name_travels_back(sleep, consolidate, old, new):
    run = consolidate(old, *TWO_CLAIMS)
    consolidate(new, session_id="s2")
    (renamed,) = new.take(old).unreviewed_runs
    sleep(new, "merge", renamed, "--only", "1")
    old.take(new)
    assert sorted(statuses(old)) == ["empty", "merged"]
    assert [claim["isLeftOut"] for claim in sleep(old, "review", run)["memories"]] == [False, True]
    assert old.memories == new.memories


def test_a_run_that_both_merged_doubles_no_memory(sleep, consolidate, old, new):
    consolidate(old, *TWO_CLAIMS)
    new.take(old)
    sleep(old, "merge")
    sleep(new, "merge", "--only", "1")
    new.take(old)
    assert new.memories == old.memories


@pytest.mark.parametrize("candidates", [(), (candidate(),)])
def test_a_run_that_was_discarded_here_stays_so(sleep, consolidate, backlog, old, candidates):
    run, saved = consolidate(old, *candidates), old.backup()
    sleep(old, "discard", run)
    old.store.restore(saved)
    assert statuses(old) == ["discarded"]
    assert backlog(old) == 1


def test_a_run_whose_branch_was_deleted_leaves_its_session_unread(consolidate, backlog, old, new):
    git(old.path, "branch", "-D", consolidate(old, candidate()))
    assert new.take(old).unreviewed_runs == ()
    assert backlog(new) == 1


def test_a_run_that_read_what_was_forgotten_here_brings_no_quote(consolidate, old, new):
    tip = git(old.path, "rev-parse", consolidate(old, candidate())).strip()
    new.copy_transcripts(old).index().forget(sessions=["s1"])
    assert new.take(old).unreviewed_runs == ()
    assert tip not in git(new.path, "cat-file", "--batch-all-objects", "--batch-check")


def test_discarding_a_run_of_the_same_name_keeps_the_restored_marks(
    sleep, consolidate, backlog, old, new
):
    sleep(old, "merge", consolidate(old, candidate()))
    run = consolidate(new, candidate("The queue clears at once."))
    new.take(old)
    sleep(new, "discard", run)
    assert backlog(new) == 0
