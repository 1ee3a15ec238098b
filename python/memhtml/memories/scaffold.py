"""Makes the store a git repository with the npm tool's layout."""

import os
import shutil
from typing import NamedTuple

from memhtml.memories.changes import StoreRepository, commit_edits, commit_message, holding
from memhtml.memories.checkout import check_on_a_branch
from memhtml.memories.paths import BUCKETS, is_taken
from memhtml.storage.privacy import guard, private_path
from memhtml.storage.store_folder import StoreFolder

_FOLDERS = [*BUCKETS, "areas/arcs", "resources/people", "areas/inbox"]
_README = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<title>Memories</title>
</head>
<body>
<p>Each HTML file under projects, areas and resources is one memory. Edit, add or pull them as you
like: memhtml picks up the change. Retired memories are under archive.</p>
</body>
</html>
"""
_FILES = {
    **{f"{folder}/.gitkeep": "" for folder in [*_FOLDERS, ".memhtml/state", ".memhtml/sleep"]},
    "README.html": _README,
    # The npm tool's databases, for a store that both tools use. Ours are excluded elsewhere.
    ".gitignore": "".join(
        f".memhtml/{db}.db{end}\n" for db in ("index", "state") for end in ("", "-*")
    ),
    ".gitattributes": "index.html merge=ours\nsitemap.xml merge=ours\n*.html diff=html\n",
}


class Initialised(NamedTuple):
    """Whether a store's repository is new, and the files that were added to it."""

    root: str
    created: bool
    head_sha: str | None
    wrote: tuple[str, ...]


def init_store(store: StoreFolder) -> Initialised:
    """Sets a store up for memories. It adds whatever is missing, and overwrites nothing."""
    with holding(store) as repo:
        return _scaffold(repo)


def ensure_initialised(repo: StoreRepository) -> None:
    """Sets the store up if it has no commit yet, so that a first write needs no `init_store`."""
    if not repo.commit_of():
        _scaffold(repo)


def _scaffold(repo: StoreRepository) -> Initialised:
    if created := not repo.has_repository:
        create_repository(repo)
    missing = {
        path: text.encode() for path, text in _FILES.items() if not is_taken(repo.store, path)
    }
    if missing or not repo.commit_of():
        check_on_a_branch(repo)
        commit_edits(repo, missing, commit_message("init", "scaffold the memory repository"))
    return Initialised(
        root=repo.store.path, created=created, head_sha=repo.commit_of(), wrote=tuple(missing)
    )


def create_repository(repo: StoreRepository) -> None:
    """Builds the repository aside and moves it in, so that a kill leaves no half of one."""
    draft = private_path(repo.store, "new-repository")
    shutil.rmtree(draft, ignore_errors=True)
    repo.run("init", "--quiet", "--initial-branch=main", draft)
    repo.run("-C", draft, "config", "merge.ours.driver", "true")
    os.rename(os.path.join(draft, ".git"), os.path.join(repo.store, ".git"))
    os.rmdir(draft)
    guard(repo.store)
