"""Checks that the store's checkout can take a commit, and tidies it after the user's hooks."""

import os
from collections.abc import Container

from memhtml.errors import ConflictError
from memhtml.shared.files import read_if_present, replace_file
from memhtml.shared.git import Git


def check_on_a_branch(git: Git) -> None:
    """Refuses the states in which the user's next git command would drop a new commit."""
    if not git.has_repository:
        return
    if operation := git.unfinished_operation():
        problem = f"a git {operation} is in progress in {git.root}; finish or abort it first"
        endings = ["reset"] if operation == "bisect" else ["--continue", "--abort"]
        ways_out = [git.command_line(operation, ending) for ending in endings]
    elif not git.branch() and git.commit_of():
        problem = f"HEAD is detached in {git.root}; check out a branch first"
        ways_out = [git.command_line("switch", "-")]
    else:
        return
    raise ConflictError(problem, ways_out, code="ERR_DIRTY_TREE")


def staged_entries(git: Git, paths: list[str]) -> list[str]:
    """The paths' entries in git's index, as `update-index --cacheinfo` takes them."""
    entries = []
    for line in git.paths("ls-files", "--stage", "--", *paths) if paths else []:
        entry, _, path = line.partition("\t")
        mode, blob, stage = entry.split()
        if stage != "0":
            problem = f"{path} has a merge conflict; resolve it first"
            raise ConflictError(problem, [git.command_line("status")], code="ERR_DIRTY_TREE")
        entries.append(f"{mode},{blob},{path}")
    return entries


def restage(git: Git, paths: list[str], entries: list[str]) -> None:
    """Gives git's index these entries, and HEAD's for the other paths."""
    # To git, no path means every path.
    if not paths:
        return
    if differing := git.paths("diff", "--cached", "--no-renames", "--name-only", "--", *paths):
        git.run("reset", "--quiet", "--", *differing)
    for entry in set(entries) - set(staged_entries(git, paths)):
        git.run("update-index", "--add", "--cacheinfo", entry)


def restore_committed(git: Git, path: str) -> None:
    """Gives a file what was committed, if a hook has left the two apart."""
    committed = git.ask("rev-parse", "--quiet", "--verify", f"HEAD:{path}")
    if committed and committed != git.ask("hash-object", "--", path):
        replace_file(os.path.join(git.root, path), git.raw("cat-file", "--filters", f"HEAD:{path}"))


def paths_in_last_commit(git: Git) -> list[str]:
    """What HEAD changed, with whatever a hook added to it."""
    return git.paths("diff-tree", "-r", "--root", "--no-commit-id", "--name-only", "HEAD")


def undo_respacing(git: Git, *, since: float, but: Container[str]) -> None:
    """Restores other files that a hook respaced. New words may be a person's, so they stay."""
    for path in git.paths("diff", "--name-only", "--diff-filter=M"):
        file = os.path.join(git.root, path)
        if path in but or not os.path.isfile(file) or os.path.getmtime(file) < since:
            continue
        if unspaced(read_if_present(file)) == unspaced(git.raw("cat-file", "blob", f":0:{path}")):
            git.run("checkout-index", "--force", "--index", "--", path)


def unspaced(content: bytes | None) -> bytes | None:
    """What a formatter leaves as it is."""
    return None if content is None else b"".join(content.split())
