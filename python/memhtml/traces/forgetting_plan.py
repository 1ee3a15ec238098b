"""Works out what `trace forget` would remove, and the rules that would keep it out."""

import os
import sqlite3
from collections import defaultdict
from collections.abc import Mapping
from typing import Literal, NamedTuple

from memhtml import hosts
from memhtml.errors import ConflictError
from memhtml.npm import index as npm_index
from memhtml.shared.core_rows import turn_uuid
from memhtml.shared.instants import from_datetime
from memhtml.shared.recorded_paths import spellings
from memhtml.shared.replays import Copy, Holder, are_owned, families
from memhtml.storage.database import IN_LIST, as_list
from memhtml.storage.forgotten import Rule
from memhtml.storage.store_folder import StoreFolder
from memhtml.traces.archive import TRACES
from memhtml.traces.dialogue import outline
from memhtml.traces.forgotten.project_folders import Belonging, ProjectFolders, folder_digest
from memhtml.traces.freshness import Freshness
from memhtml.traces.scope import Selection
from memhtml.traces.sessions import Session, load_sessions, require_session
from memhtml.traces.shared_turns import with_relatives
from memhtml.traces.show import Turn, place_of, show_session
from memhtml.traces.tables import UNFINISHED, in_session
from memhtml.traces.transcripts import database_of, has_content
from memhtml.traces.writing import purge


class OutOfReach(NamedTuple):
    """Where the same words may remain."""

    transcripts: tuple[str, ...]
    forks: tuple[str, ...]
    """Sessions that replay some of the turns."""
    copies: tuple[str, ...]
    """Databases that memhtml does not write: the npm tool's, and those set aside as damaged."""
    elsewhere: str = (
        "memories and their commit messages in the store's git history, "
        "and intake lines and curated entries under a project's agents/memory/"
    )
    memories: tuple[str, ...] = ()
    """The paths of those that came from the sessions; `branch:path` if one awaits review."""


class Forgetting(NamedTuple):
    """The sessions or turns that would be forgotten, or that were."""

    status: Literal["preview", "forgotten"]
    sessions: tuple[Session, ...]
    project: str | None
    out_of_reach: OutOfReach
    turns: tuple[Turn, ...] = ()
    """If there are any, only they go, and their session stays."""
    ambiguous: tuple[Session, ...] = ()
    """Left alone: their folder's name may stand for the project or for another directory."""
    freshness: Freshness = Freshness()


class ForgettingPlan(NamedTuple):
    """What `forget` will remove, and the rules that will keep it out."""

    preview: Forgetting
    rules: tuple[Rule, ...]


class Reach(NamedTuple):
    """What rules cover in the archive, beyond what they name."""

    rules: list[Rule]
    """Those that go with them."""
    turn_names: Mapping[str, set[str]]
    """By the value of the rule that covers the turn. A replay is its owner's, and not here."""
    forks: list[str]
    """The other sessions that have a copy of one of the turns."""


def plan_forgetting(store: StoreFolder, selection: Selection) -> ForgettingPlan:
    """Finds what a selection covers, and changes nothing."""
    selection.require_one()
    with TRACES.read(store) as db:
        ids = {require_session(db, prefix) for prefix in selection.sessions}
        if selection.before is not None:
            query = "SELECT session_id FROM archived_sessions WHERE ended_at < ?"
            ids.update(key for (key,) in db.execute(query, [from_datetime(selection.before)]))
        rules = [Rule("session", session_id) for session_id in sorted(ids)]
        turns: tuple[Turn, ...] = ()
        ambiguous: set[str] = set()
        if selection.turns:
            (session_id,) = ids
            turns = _turns(store, db, session_id, selection)
            rules = [Rule("turn", f"{turn.uuid} {session_id}") for turn in turns]
        project = spellings(selection.project)[0] if selection.project else None
        if project:
            rules += [Rule("project", spelling) for spelling in spellings(project)]
            ids |= _members(db, project)
            ambiguous = _by_folder(db, project, "ambiguous") - ids
        preview = Forgetting(
            status="preview",
            sessions=_oldest_first(db, ids),
            project=project,
            out_of_reach=_out_of_reach(store, db, ids, reach_of(db, rules).forks),
            turns=turns,
            ambiguous=_oldest_first(db, ambiguous),
        )
        return ForgettingPlan(preview=preview, rules=tuple(rules))


def reach_of(db: sqlite3.Connection, rules: list[Rule]) -> Reach:
    """Finds the turns and folders that go with rules for sessions, projects or turns."""
    owners = {rule.value: rule.value for rule in rules if rule.kind == "session"}
    added = []
    for project in (rule.value for rule in rules if rule.kind == "project"):
        owners = dict.fromkeys(_members(db, project), project) | owners
        added += [Rule("member", f"{key} {project}") for key in _by_folder(db, project, "inside")]
    query = f"SELECT DISTINCT session_id, slug FROM source_facts WHERE session_id {IN_LIST}"
    folders = db.execute(query, [as_list(owners)])
    added += [
        Rule("folder", f"{folder_digest(slug)} {owners[key]}") for key, slug in folders if slug
    ]

    single = {(rule.owner, rule.subject): rule.value for rule in rules if rule.kind == "turn"}
    summarised = {turn_uuid(key) for (key,) in db.execute("SELECT turn_key FROM summaries")}
    copies = _copies(db, with_relatives(db, {*owners, *(owner for owner, _ in single)}))
    names: dict[str, set[str]] = defaultdict(set)
    covered, others = set(), set()
    for copy, family, is_owned in zip(copies, families(copies), are_owned(copies), strict=True):
        session_id, uuids = copy.holder.session_id, list(map(str, copy.names))
        if not (owner := owners.get(session_id) or single.get((session_id, uuids[0]))):
            others.add((family, session_id))
            continue
        covered.add(family)
        if is_owned or session_id not in owners:
            names[owner].update(uuids)
            added += [Rule("summary", f"{uuid} {owner}") for uuid in summarised.intersection(uuids)]
    forks = sorted({session_id for family, session_id in others if family in covered})
    return Reach(rules=added, turn_names=names, forks=forks)


def _copies(db: sqlite3.Connection, session_ids: set[str]) -> list[Copy]:
    """Every turn of the sessions, named by its own id first."""
    rows = db.execute(
        f"""SELECT session_id, started_at, ended_at, key, origin, is_replay
            FROM archived_sessions CROSS JOIN archived_turns ON {in_session("id", "number")}
            WHERE session_id {IN_LIST}""",
        [as_list(session_ids)],
    )
    return [
        Copy(
            holder=Holder(session_id=session_id, started_at=started_at, ended_at=ended_at),
            names=[turn_uuid(name) for name in (key, origin) if name],
            is_replay=is_replay,
        )
        for session_id, started_at, ended_at, key, origin, is_replay in rows
    ]


def _turns(
    store: StoreFolder, db: sqlite3.Connection, session_id: str, selection: Selection
) -> tuple[Turn, ...]:
    entries = outline(db, session_id)
    places = sorted({place_of(turn, entries) for turn in selection.turns})
    _require_lasting_ids(db, [entries[place].id for place in places])
    uuids = (turn_uuid(entries[place].key) for place in places)
    return tuple(show_session(store, session_id, around=uuid, limit=1).turns[0] for uuid in uuids)


def _require_lasting_ids(db: sqlite3.Connection, turns: list[int]) -> None:
    """A made-up id may change when its file is read again, and the turn would then come back."""
    query = f"""SELECT 1 FROM archived_turns AS turns
                JOIN sources ON sources.id = turns.id >> 32 << 32 | turns.source
                WHERE turns.id {IN_LIST} AND NOT has_id AND stamp = {UNFINISHED}"""
    if db.execute(query, [as_list(turns)]).fetchone():
        message = "the session is still to be read again, and its turns may then get other ids"
        raise ConflictError(message, ["memhtml trace index"])


def _members(db: sqlite3.Connection, project: str) -> set[str]:
    return purge.sessions_in_project(db, project) | _by_folder(db, project, "inside")


def _by_folder(db: sqlite3.Connection, project: str, belonging: Belonging) -> set[str]:
    """Of the sessions whose host records no directory, those that stand so to the project."""
    folders = ProjectFolders(db, spellings(project))
    names = as_list(host.name for host in hosts.ALL if not host.records_directory)
    query = f"SELECT session_id, slug FROM archived_sessions WHERE host {IN_LIST}"
    rows = db.execute(query, [names]).fetchall()
    return {session_id for session_id, slug in rows if folders.judge(slug) == belonging}


def _oldest_first(db: sqlite3.Connection, ids: set[str]) -> tuple[Session, ...]:
    def start(session: Session) -> float:
        return session.started_at.timestamp() if session.started_at else 0

    return tuple(sorted(load_sessions(db, ids).values(), key=start))


def _out_of_reach(
    store: StoreFolder, db: sqlite3.Connection, ids: set[str], forks: list[str]
) -> OutOfReach:
    query = f"SELECT path FROM sources WHERE session_id {IN_LIST}"
    files = {database_of(path) or path for (path,) in db.execute(query, [as_list(ids)])}
    transcripts = [os.fsdecode(path) for path in sorted(files) if has_content(path)]
    # A killed recovery or import leaves its working copy in a temporary folder.
    listed = os.listdir(store.databases) if os.path.isdir(store.databases) else []
    names = (n for n in listed if ".damaged-" in n or n.startswith("tmp"))
    set_aside = [os.path.join(store.databases, name) for name in names]
    copies = sorted(filter(os.path.exists, [npm_index.index_path(store), *set_aside]))
    return OutOfReach(transcripts=tuple(transcripts), forks=tuple(forks), copies=tuple(copies))
