import shutil
from itertools import count

import pytest

from memhtml.shared.git import Git
from memhtml.storage.store_folder import StoreFolder
from support.cli import git, posix_only
from support.consolidation import remember


@pytest.fixture(autouse=True)
def _a_memory(old):
    remember(StoreFolder(old.path), "The pool holds 20.")


def test_a_new_store_gets_the_very_history_and_files(old, new):
    (old.path / "notes.md").write_text("mine")
    old.commit()
    git(old.path, "branch", "--move", "trunk")
    git(old.path, "tag", "--annotate", "--message", "the first", "v1")
    git(old.path, "branch", "draft", "HEAD~")
    assert new.take(old).commits_added == 3
    assert git(new.path, "show-ref", "--head") == git(old.path, "show-ref", "--head")
    assert git(new.path, "status", "--porcelain") == ""


def test_what_was_not_committed_comes_in_one_commit_after_the_history(old, new):
    (old.path / "areas/note.html").write_text("half written")
    new.take(old)
    assert new.commits()[1:] == old.commits()
    assert new.memories == old.memories


def test_files_that_were_copied_without_git_get_their_history(old, new):
    shutil.copytree(old.path, new.path, ignore=shutil.ignore_patterns(".git"))
    new.take(old)
    assert new.commits() == old.commits()
    assert git(new.path, "status", "--porcelain") == ""


def test_two_histories_are_joined_once(old, new):
    remember(StoreFolder(new.path), "Deploys are on Fridays.")
    own = new.commits()
    new.take(old)
    assert set(new.commits()[1:]) == {*own, *old.commits()}
    assert new.take(old).commits_added == 0
    old.take(new)
    assert old.commits() == new.commits()


def test_stores_that_swap_backups_at_once_come_to_rest(old, new):
    remember(StoreFolder(new.path), "Deploys are on Fridays.")
    for _ in range(2):
        before, theirs, ours = (old.commits(), new.commits()), old.backup(), new.backup()
        old.store.restore(ours)
        new.store.restore(theirs)
    assert (old.commits(), new.commits()) == before


def test_a_branch_that_differs_comes_beside_ours(old, new):
    remember(StoreFolder(new.path), "Deploys are on Fridays.")
    for machine in (old, new):
        git(machine.path, "branch", "draft")
    tips = {old.commits()[0], new.commits()[0]}
    new.take(old)
    assert set(git(new.path, "rev-parse", "--branches=draft*").split()) == tips


@posix_only
def test_what_is_staged_here_stays_staged_also_with_a_hook(old, new):
    remember(StoreFolder(new.path), "Deploys are on Fridays.")
    (hook := new.path / ".git/hooks/pre-commit").write_text("#!/bin/sh\n")
    hook.chmod(0o755)
    (new.path / "notes.md").write_text("mine")
    git(new.path, "add", "notes.md")
    new.take(old)
    assert git(new.path, "status", "--porcelain").strip() == "A  notes.md"


@posix_only
def test_no_link_is_checked_out_and_no_file_among_the_databases(old, new):
    (old.path / "link").symlink_to(old.home)
    git(old.path, "add", "link")
    blob = git(old.path, "rev-parse", "HEAD:README.html").strip()
    git(old.path, "update-index", "--add", "--cacheinfo", f"100644,{blob},.memhtml/db/planted")
    git(old.path, "commit", "--message", "Add odd files")
    new.take(old)
    assert not (new.path / "link").is_symlink()
    assert not (new.path / ".memhtml/db/planted").exists()


def test_a_detached_head_is_carried(old, new):
    git(old.path, "switch", "--detach")
    (old.path / "notes.md").write_text("mine")
    old.commit()
    new.take(old)
    assert set(old.commits()) <= set(new.commits())


def test_a_shallow_clone_is_saved_without_its_history_and_says_so(old, new, caplog):
    git(old.home, "clone", "--depth=1", old.path.as_uri(), new.path)
    saved = new.store.backup(new.file)
    assert (saved.memories, saved.commits) == (1, 0)
    assert "shallow clone" in caplog.text


@pytest.mark.parametrize("has_history", [False, True])
def test_a_restore_that_stops_after_any_write_of_gits_is_finished_by_the_next(
    old, new, monkeypatch, has_history
):
    saved, raw = old.backup(), Git.raw
    for stop in count(1):
        shutil.rmtree(new.path, ignore_errors=True)
        if has_history:
            remember(StoreFolder(new.path), "Deploys are on Fridays.")
        writes = count(1)

        def stopping(self, *args, stop=stop, writes=writes, **options):
            output = raw(self, *args, **options)
            if {"fetch", "update-index", "commit", "update-ref"} & {*args} and next(writes) == stop:
                raise KeyboardInterrupt
            return output

        with monkeypatch.context() as patch:
            patch.setattr(Git, "raw", stopping)
            try:
                new.store.restore(saved)
                break
            except KeyboardInterrupt:
                pass
        new.store.restore(saved)
        assert set(old.commits()) <= set(new.commits())
        assert len(new.memories) == 1 + has_history
        assert git(new.path, "status", "--porcelain") == ""
    assert stop > 4
