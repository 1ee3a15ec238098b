"""Reads a run's branch as claims, which a reviewer can take or leave one by one."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from memhtml.errors import InvalidInputError
from memhtml.memories.changes import Edits
from memhtml.memories.memory_file import MemoryFile
from memhtml.shared import instants
from memhtml.shared.git import Git
from memhtml.sleep import branches
from memhtml.sleep.runs import Run

_TAKEN_TRAILER = "Memhtml-Claim"


class BranchClaim(NamedTuple):
    """A memory on a run's branch, with all the edits that stand or fall with it."""

    number: int
    file: MemoryFile
    edits: Edits
    superseded: MemoryFile | None = None
    """The memory that it corrects, as it was."""
    archived_path: str | None = None
    """Where that goes."""


def claims_of(git: Git, run: Run) -> list[BranchClaim]:
    """The claims of a run's branch as it is now, numbered from 1 in the order of their paths."""
    if not (run.base_sha and (tip := branches.tip_of(git, run))):
        return []
    edits = branches.edits_between(git, run.base_sha, tip)
    written = branches.memories_in(edits)
    gone = (path for path, content in edits.items() if content is None)
    removed = branches.memories_in({p: branches.content_at(git, run.base_sha, p) for p in gone})
    archived = {f"/{file.path}": file for file in written if file.path.startswith("archive/")}
    before = {file.memory.content_hash: file for file in removed}
    claims: list[BranchClaim] = []
    for file in (file for file in written if f"/{file.path}" not in archived):
        claim = BranchClaim(number=len(claims) + 1, file=file, edits={file.path: file.content})
        for edge in file.memory.edges:
            copy = archived.get(edge.href) if edge.rel == "supersedes" else None
            if copy and (old := before.get(copy.memory.content_hash)):
                claim = claim._replace(
                    edits={**claim.edits, copy.path: copy.content, old.path: None},
                    superseded=old,
                    archived_path=copy.path,
                )
        claims.append(claim)
    return claims


def claims_named(claims: Sequence[BranchClaim], names: Sequence[int | str]) -> list[BranchClaim]:
    """The claims with these numbers, paths or file names, in their own order."""
    numbers = {_claim_named(claims, str(name)).number for name in names}
    return [claim for claim in claims if claim.number in numbers]


def taken_trailer(run: Run, claim: BranchClaim) -> str:
    """The line by which a commit says that it lands one claim of a run."""
    return _trailer_start(run) + claim.file.path


def taken_paths(git: Git, run: Run) -> set[str]:
    """The paths of the run's claims that were landed one by one.

    Their commits say so themselves, so no kill can come between landing a claim and noting it.
    """
    start, since = _trailer_start(run), f"{run.base_sha}..refs/heads/{run.base_branch}"
    messages = git.ask("log", "--format=%B", "--fixed-strings", f"--grep={start}", since, "--")
    lines = (messages or "").splitlines()
    return {line.removeprefix(start) for line in lines if line.startswith(start)}


def _trailer_start(run: Run) -> str:
    # Another clone of the store may have had a run of the same name.
    started = instants.iso_seconds(instants.from_datetime(run.started_at))
    return f"{_TAKEN_TRAILER}: {run.first_id} {started} "


def _claim_named(claims: Sequence[BranchClaim], name: str) -> BranchClaim:
    found = [claim for claim in claims if name in (str(claim.number), claim.file.path)] or [
        claim
        for claim in claims
        if os.path.basename(claim.file.path) in (name, f"{name}.html")
        or name == f"/{claim.file.path}"
    ]
    if len(found) != 1:
        problem = "several claims are named" if found else "the run has no claim"
        message = f'{problem} "{name}"; give a path, or a number from 1 to {len(claims)}'
        raise InvalidInputError(message, ["memhtml sleep review"])
    return found[0]
