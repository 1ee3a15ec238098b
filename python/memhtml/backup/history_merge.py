"""Joins a backup's git history to a store's.

The files are merged first, in ordinary commits. Then one step that changes no file puts a commit
with both histories in their place. So wherever a kill comes, the checkout and HEAD agree.
"""

import os
from collections.abc import Container, Iterator, Mapping

from memhtml.backup.git_history import GitHistory, references_of
from memhtml.memories.changes import Edits, StoreRepository, apply_edits, commit_message
from memhtml.memories.checkout import check_on_a_branch
from memhtml.memories.paths import is_memory_path, is_taken
from memhtml.memories.scaffold import create_repository, ensure_initialised
from memhtml.shared import log
from memhtml.shared.files import is_within, read_if_present
from memhtml.shared.git import Git
from memhtml.sleep.branches import content_at, is_ancestor


class HistoryMerge:
    """What the commits that a store lacks have changed. Make it before any file is merged."""

    def __init__(self, repo: StoreRepository, theirs: GitHistory) -> None:
        self._repo, self._theirs = repo, theirs
        self._start = repo.commit_of()
        if not self._start and theirs.branch:
            repo.run("symbolic-ref", "HEAD", f"refs/heads/{theirs.branch}")
        theirs.copy_to(repo, theirs.head)
        unknown = [theirs.head, *([f"^{self._start}"] if self._start else [])]
        own_work = repo.run("rev-list", "--no-merges", *unknown).split()
        self._is_behind = not self._start or is_ancestor(repo, self._start, theirs.head)
        # Two stores that each merged the other's merge would never be done.
        is_news = bool(own_work) or self._is_behind
        self.commits = int(repo.run("rev-list", "--count", *unknown)) if is_news else 0
        if self.commits:
            check_on_a_branch(repo)

        changes = _changes_by(repo, own_work)
        self._changed = {path for path, _ in changes}
        replaced = {blob for _, blob in changes}
        dirty = set(repo.dirty_paths())
        ours = _plain_files(repo, self._start) if self._start else {}
        self.outdated = {path for path in ours.keys() - dirty if ours[path] in replaced}
        """Our files of which their commits changed the very version that we have."""

    def other_edits(self, memories: Mapping[str, bytes]) -> Iterator[Edits]:
        """For their files that are no memories, and any that we have as they do, uncommitted."""
        repo = self._repo
        uncommitted = set(repo.dirty_paths())
        for path in sorted(self._changed & _plain_files(repo, self._theirs.head).keys()):
            if not _may_be_written(repo, path):
                continue
            is_memory = is_memory_path(path)
            theirs = memories.get(path) if is_memory else content_at(repo, self._theirs.head, path)
            if theirs is None:
                continue
            if theirs == read_if_present(os.path.join(repo.store, path)):
                is_wanted = path in uncommitted
            else:
                is_free = not is_taken(repo.store, path)
                is_wanted = not is_memory and (is_free or path in self.outdated)
            if is_wanted:
                yield {path: theirs}

    def finish(self) -> None:
        """Moves HEAD to their last commit if that has just our files, and else to one after it."""
        if not self.commits:
            return
        repo, target = self._repo, self._theirs.head
        ensure_initialised(repo)
        head, tree, their_tree = repo.run(
            "rev-parse", "HEAD", "HEAD^{tree}", f"{target}^{{tree}}"
        ).split()
        if not self._is_behind or tree != their_tree:
            parents = [target] if self._is_behind else [str(self._start), target]
            lineage = [word for parent in parents for word in ("-p", parent)]
            message = commit_message("restore", "merge a backup")
            target = repo.run(*repo.identity(), "commit-tree", tree, *lineage, "-m", message)
        set_reference(repo, "HEAD", target, old=head)


def usable_in(repo: StoreRepository, theirs: GitHistory | None) -> GitHistory | None:
    """The history, if the store can take it. One that has no repository is given an empty one."""
    if not theirs:
        return None
    if not repo.has_repository:
        create_repository(repo)
    if len({git.run("rev-parse", "--show-object-format") for git in (repo, theirs.git)}) > 1:
        log.warn("left out the git history, since the store's repository has another kind of hash")
        return None
    return theirs


def add_references(repo: StoreRepository, theirs: GitHistory, *, but: Container[str]) -> None:
    """Adds their other branches and tags. Ours never move, so one that differs comes beside it."""
    ours = references_of(repo)
    for name, target in theirs.references.items():
        if name in but or name == f"refs/heads/{theirs.branch}" or ours.get(name) == target:
            continue
        if name in ours and is_ancestor(repo, target, name):
            continue
        free = f"{name}-restored-{target[:7]}" if name in ours else name
        if any(own.startswith(f"{free}/") or free.startswith(f"{own}/") for own in ours):
            log.warn(f"left out {name}: git cannot have it beside one of this store's")
        elif free not in ours:
            theirs.copy_to(repo, target)
            set_reference(repo, free, target)


def set_reference(repo: StoreRepository, name: str, target: str, *, old: str = "") -> None:
    """As a change to the store, so that the next command clears the locks that a kill leaves."""
    command = [*repo.identity(), "update-ref", "-m", "restore", name, target, old]
    apply_edits(repo, {}, lambda: repo.run(*command))


def _changes_by(git: Git, commits: list[str]) -> list[tuple[str, str]]:
    """Each path that the commits changed, with the blob that it had before."""
    feed = "".join(f"{commit}\n" for commit in commits).encode()
    listing = git.raw("diff-tree", "--stdin", "-z", "-r", "--root", "--no-commit-id", feed=feed)
    words = os.fsdecode(listing).split("\0")[:-1]
    return [(path, entry.split()[2]) for entry, path in zip(words[::2], words[1::2], strict=True)]


def _plain_files(git: Git, commit: str) -> dict[str, str]:
    """The blob at each path, without symbolic links and submodules."""
    entries = (line.split("\t", 1) for line in git.paths("ls-tree", "-r", commit))
    return {path: entry.split()[2] for entry, path in entries if entry.startswith("100")}


def _may_be_written(repo: StoreRepository, path: str) -> bool:
    """Not git's own files or the databases, and nothing behind a link."""
    top, parts = os.path.realpath(repo.store), path.split("/")
    file = os.path.join(top, *parts)
    is_plain = "\\" not in path and not {"", ".", "..", ".git"} & set(map(str.lower, parts))
    is_private = is_within(f"/{path.lower()}", "/.memhtml/db")
    return is_plain and not is_private and is_within(file, top) and os.path.realpath(file) == file
