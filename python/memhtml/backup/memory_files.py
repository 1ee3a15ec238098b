"""Carries the memories' files. Ours gives way only to a version that is known to be later."""

import os
from collections.abc import Container, Iterable, Mapping
from contextlib import suppress
from itertools import chain, count
from typing import NamedTuple

from memhtml.memories import paths
from memhtml.memories.belonging import project_of_memory
from memhtml.memories.changes import Edits, StoreRepository, commit_edits, commit_message
from memhtml.memories.checkout import check_on_a_branch
from memhtml.memories.markup import with_metas
from memhtml.memories.memory_file import MemoryFile
from memhtml.memories.parsing import MalformedError
from memhtml.memories.scaffold import ensure_initialised
from memhtml.memories.stamps import present_stamps
from memhtml.shared import log
from memhtml.shared.files import read_if_present
from memhtml.storage.store_folder import StoreFolder

# A commit's paths are on git's command line.
_CHANGES_PER_COMMIT = 200
_RETIREMENT_METAS = ("status", "updated", "archived", "valid-until", "superseded-by")


class MergedMemories(NamedTuple):
    """Paths in the store that was restored to."""

    added: tuple[str, ...] = ()
    updated: tuple[str, ...] = ()
    retired: tuple[str, ...] = ()
    differing: tuple[str, ...] = ()
    stand_ins: Mapping[str, str] = {}
    """The identity of our memory, by that of theirs which says the same and was not added."""


class _File(NamedTuple):
    """A file at a memory's path, which may be malformed."""

    path: str
    content: bytes
    parsed: MemoryFile | None

    @property
    def identity(self) -> str:
        return self.parsed.identity if self.parsed else self.path

    @property
    def is_retired(self) -> bool:
        return bool(self.parsed and paths.is_archived(self.path, self.parsed.memory))


def read_memories(store: StoreFolder) -> dict[str, bytes]:
    """Each memory's file by its path, committed or not."""
    files = {}
    for path in sorted(present_stamps(store)):
        file = os.path.join(store, path)
        is_plain = paths.is_memory_path(path) and os.path.isfile(file) and not os.path.islink(file)
        if is_plain and (content := read_if_present(file)) is not None:
            files[path] = content
        else:
            log.warn(f"skipped {path}: it is not a plainly named, readable file")
    return files


def merge_memories(
    repo: StoreRepository, theirs: Mapping[str, bytes], outdated: Container[str]
) -> MergedMemories:
    """Commits what the store lacks: memories, retirements, and new versions of the `outdated`."""
    ours = read_memories(repo.store) if theirs else {}
    only_ours, only_theirs = _unshared(ours, theirs), _unshared(theirs, ours)
    pairs = _versions_of_one_memory(only_ours, only_theirs)
    reserved = {file.path for file in only_theirs}
    edits, updated, retired, differing = [], [], [], []
    for own, other in pairs:
        if (content := _later_content(repo, own, other, outdated)) is None:
            differing.append(own.path)
            continue
        place = own.path if own.path == other.path else _reserve(repo.store, other.path, reserved)
        edits.append({own.path: None} | {place: content})
        if other.is_retired and not own.is_retired:
            retired.append(own.path)
        else:
            updated.append(place)
    # These go first, since a new memory may have the path that a retired one frees.
    commit_in_batches(repo, edits, "update memories from a backup")

    paired = {other.path for _, other in pairs}
    unknown = [file for file in only_theirs if file.path not in paired]
    stand_ins = _stand_ins([file for file in only_ours if file.path not in retired], unknown)
    added = {
        _reserve(repo.store, file.path, reserved): file.content
        for file in unknown
        if file.identity not in stand_ins
    }
    commit_in_batches(repo, ({path: added[path]} for path in added), "add memories from a backup")
    return MergedMemories(
        added=tuple(added),
        updated=tuple(updated),
        retired=tuple(retired),
        differing=tuple(differing),
        stand_ins=stand_ins,
    )


def commit_in_batches(repo: StoreRepository, changes: Iterable[Edits], summary: str) -> None:
    """The edits of one change are always in the same commit."""
    if pending := list(changes):
        check_on_a_branch(repo)
        if not repo.has_repository:
            ensure_initialised(repo)
    for start in range(0, len(pending), _CHANGES_PER_COMMIT):
        batch = pending[start : start + _CHANGES_PER_COMMIT]
        edits = {path: content for change in batch for path, content in change.items()}
        commit_edits(repo, edits, commit_message("restore", summary))


def _unshared(files: Mapping[str, bytes], others: Mapping[str, bytes]) -> list[_File]:
    """The files whose content the other side has at no path."""
    shared = set(others.values())
    return [_read(path, files[path]) for path in sorted(files) if files[path] not in shared]


def _read(path: str, content: bytes) -> _File:
    with suppress(MalformedError):
        return _File(path=path, content=content, parsed=MemoryFile.parse(path, content))
    return _File(path=path, content=content, parsed=None)


def _versions_of_one_memory(ours: list[_File], theirs: list[_File]) -> list[tuple[_File, _File]]:
    """A copied file has its original's identity, so those at the same path are paired first."""
    by_identity: dict[str, list[_File]] = {}
    for own in ours:
        by_identity.setdefault(own.identity, []).append(own)
    candidates = [(own, other) for other in theirs for own in by_identity.get(other.identity, [])]
    pairs: dict[str, tuple[_File, _File]] = {}
    taken = set()
    for own, other in sorted(candidates, key=lambda pair: pair[0].path != pair[1].path):
        if other.path not in pairs and own.path not in taken:
            pairs[other.path] = own, other
            taken.add(own.path)
    return list(pairs.values())


def _later_content(
    repo: StoreRepository, own: _File, other: _File, outdated: Container[str]
) -> bytes | None:
    """None if ours stays. A memory that we edited and they retired is retired with our text."""
    if own.path in outdated:
        return other.content
    if not (own.parsed and other.parsed and other.is_retired) or own.is_retired:
        return None
    if _has_had(repo, other.content):
        return None
    metas = other.parsed.memory.metas
    return with_metas(
        own.content, {name: metas[name] for name in _RETIREMENT_METAS if name in metas}
    )


def _has_had(repo: StoreRepository, content: bytes) -> bool:
    """Whether our history has this version, so that we left it on purpose."""
    if not repo.commit_of():
        return False
    blob = repo.raw("hash-object", "--stdin", feed=content).decode().strip()
    return bool(repo.ask("log", "-1", "--full-history", "--format=%H", f"--find-object={blob}"))


def _stand_ins(ours: list[_File], theirs: list[_File]) -> dict[str, str]:
    """Each machine may have written the same text for the same project."""

    def statement(file: MemoryFile) -> object:
        return file.memory.content_hash, project_of_memory(file.path, file.memory)

    active_last = sorted(ours, key=lambda file: not file.is_retired)
    known = {statement(file.parsed): file.parsed for file in active_last if file.parsed}
    stand_ins = {}
    for file in (each.parsed for each in theirs if each.parsed and not each.is_retired):
        if own := known.get(statement(file)):
            # What was written again after we retired it is a new memory.
            retired_at = own.memory.metas.get("archived")
            if not retired_at or file.memory.metas["created"] <= retired_at:
                stand_ins[file.identity] = own.identity
    return stand_ins


def _reserve(store: StoreFolder, path: str, reserved: set[str]) -> str:
    """A free path: two machines may each have written a memory of the same title."""
    stem, ending = os.path.splitext(path)
    # In the archive, a number after a dot is no part of the name that the memory had.
    joint = "." if path.startswith("archive/") else "-"
    numbered = (f"{stem}{joint}{n}{ending}" for n in count(2))
    names = chain([path], (name for name in numbered if name not in reserved))
    reserved.add(free := next(name for name in names if not paths.is_taken(store, name)))
    return free
