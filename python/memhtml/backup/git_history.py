"""Carries a store's commits, branches and tags as a git bundle, without its settings or hooks."""

import base64
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from memhtml.errors import StorageError
from memhtml.shared import log
from memhtml.shared.git import Git

_LOCAL_FILES = ("-c", "protocol.file.allow=always")


class Bundle(NamedTuple):
    """A history in the form in which it travels."""

    content: str
    """In Base64."""
    head: str
    branch: str | None
    commits: int


class GitHistory(NamedTuple):
    """A bundle's history, in a scratch repository."""

    git: Git
    head: str
    branch: str | None
    """The one that was checked out."""
    references: dict[str, str]
    """The object of each branch and tag, by its full name."""

    def copy_to(self, repo: Git, object_id: str) -> None:
        """Gives a repository this commit or tag and all that leads to it, and nothing else."""
        # Only this version serves a commit that no branch ends at.
        settings = ["-c", "protocol.version=2", *_LOCAL_FILES]
        options = ["--quiet", "--no-tags", "--no-auto-gc", "--no-recurse-submodules"]
        repo.run(*settings, "fetch", *options, os.fspath(self.git.root), object_id)


def bundle_of(git: Git) -> Bundle | None:
    """A history that cannot be read in full is left out, so that the rest is still saved."""
    if not (head := git.commit_of()):
        return None
    if git.ask("rev-parse", "--is-shallow-repository") == "true":
        log.warn("left out the git history, since the store is a shallow clone")
        return None
    try:
        content = git.raw("bundle", "create", "--quiet", "-", "HEAD", "--branches", "--tags")
    except StorageError as error:
        log.warn(f"left out the git history: {error}")
        return None
    return Bundle(
        content=base64.b64encode(content).decode(),
        head=head,
        branch=git.branch(),
        commits=int(git.run("rev-list", "--count", head)),
    )


@contextmanager
def unbundled(fields: Mapping[str, Any] | None) -> Iterator[GitHistory | None]:
    """Lends the history of a `Bundle`. Git checks that it is whole."""
    if fields is None:
        yield None
        return
    bundle = Bundle(**fields)
    with TemporaryDirectory(prefix="memhtml-restore-") as folder:
        Path(folder, "bundle").write_bytes(base64.b64decode(bundle.content, validate=True))
        git = Git(folder)
        options = ["--quiet", "--mirror", "--template="]
        try:
            git.run(*_LOCAL_FILES, "clone", *options, os.path.join(folder, "bundle"), ".git")
        except StorageError as error:
            message = f"cannot unpack the backup's git history, so nothing was restored: {error}"
            raise StorageError(message) from error
        if not (bundle.head.isalnum() and git.commit_of(bundle.head) == bundle.head):
            raise ValueError("the bundle lacks its head")
        references = references_of(git)
        branch = bundle.branch if f"refs/heads/{bundle.branch}" in references else None
        yield GitHistory(git=git, head=bundle.head, branch=branch, references=references)


def references_of(git: Git) -> dict[str, str]:
    """The object of each branch and tag, by its full name."""
    if not git.has_repository:
        return {}
    listing = git.raw(
        "for-each-ref", "--format=%(refname) %(objectname)", "refs/heads", "refs/tags"
    )
    return dict(os.fsdecode(line).split(" ") for line in listing.splitlines())
