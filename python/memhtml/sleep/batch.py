"""Chooses the dialogue that a run hands over."""

import os
import sqlite3
from bisect import bisect_right
from collections.abc import Iterable
from typing import NamedTuple

from memhtml.hosts.folder_names import directories_named
from memhtml.memories.origins import linked_sessions
from memhtml.shared import defaults
from memhtml.shared.core_rows import ROLES, Role, turn_uuid
from memhtml.shared.project_identity import ProjectIdentity, project_of
from memhtml.sleep.backlog import backlog_in, find_backlog
from memhtml.sleep.marks import TurnMark
from memhtml.sleep.unread import UnreadDialogue, UnreadTurn
from memhtml.storage.store_folder import StoreFolder
from memhtml.traces.archive import TRACES
from memhtml.traces.dialogue import outline
from memhtml.traces.forget import finish_forgetting
from memhtml.traces.places import Place

NAME_CHARS = 60
"""How much of a project's or a branch's name the prompt gives."""
# The lines on a session's project, branch and date, and those that mark its cuts.
_HEADING_CHARS = 2 * NAME_CHARS + 200
_LABEL_CHARS = 16


class TurnExcerpt(NamedTuple):
    """The part of a turn that a run hands over, and the mark that will record it."""

    role: Role
    at: int | None
    text: str
    mark: TurnMark


class SessionExcerpt(NamedTuple):
    """The part of a session that a run hands over."""

    session_id: str
    title: str | None
    turns: tuple[TurnExcerpt, ...]
    is_partial: bool
    """More of the session is left for a later run."""
    is_continued: bool
    """It does not start at the session's start."""
    project: ProjectIdentity | None
    branch: str | None

    @property
    def began_at(self) -> int | None:
        """The time of its first turn that has one."""
        return next((turn.at for turn in self.turns if turn.at), None)


class SessionBatch(NamedTuple):
    """All that a run hands over, and how many sessions it was chosen from."""

    excerpts: tuple[SessionExcerpt, ...] = ()
    backlog: int = 0
    """The sessions that qualify, those of this batch included."""
    indexed: int = 0
    linked: int = 0
    """The indexed sessions that have a recorded link."""
    why_empty: str | None = None


def choose_batch(
    store: StoreFolder, *, most: int, budget: int, project: str | None
) -> SessionBatch:
    """Takes the unread turns of the newest quiet sessions, up to `budget` characters."""
    if not TRACES.exists(store):
        return SessionBatch(why_empty=find_backlog(store).why_empty)
    finish_forgetting(store)
    with TRACES.read(store) as db:
        dialogue = UnreadDialogue(store, db)
        backlog = backlog_in(db, dialogue, project)
        excerpts, room = [], budget
        for session in backlog.ready[: min(most, defaults.CONSOLIDATED_SESSIONS)]:
            room -= _HEADING_CHARS
            unread = dialogue.of(session.session_id)
            in_order = _in_order(db, session.session_id, unread.turns)
            turns, is_partial = _fitting(db, in_order, room=room, budget=budget)
            room -= sum(_cost(turn.text) for turn in turns)
            if turns:
                excerpts.append(
                    SessionExcerpt(
                        session_id=session.session_id,
                        title=session.title,
                        turns=tuple(turns),
                        is_partial=is_partial,
                        is_continued=unread.is_continued,
                        project=_project_at(session.place),
                        branch=session.branch,
                    )
                )
            if is_partial:
                break
        indexed = {
            session_id for (session_id,) in db.execute("SELECT session_id FROM archived_sessions")
        }
    return SessionBatch(
        excerpts=tuple(excerpts),
        backlog=len(backlog.ready),
        indexed=len(indexed),
        linked=len(indexed & linked_sessions(store)),
        why_empty=backlog.why_empty,
    )


def is_partly_forgotten(store: StoreFolder, batch: SessionBatch) -> bool:
    """Whether one of its turns has left the archive since it was chosen."""
    with TRACES.read(store) as db:
        for excerpt in batch.excerpts:
            entries = outline(db, excerpt.session_id)
            kept = {
                turn_uuid(key) for each in entries for key in (each.key, each.former_key) if key
            }
            if any(turn.mark.turn_uuid not in kept for turn in excerpt.turns):
                return True
    return False


def _project_at(place: Place) -> ProjectIdentity | None:
    if place.cwd or not place.folder:
        return project_of(place.cwd or "")
    found = set(map(project_of, directories_named(place.folder, os.path.abspath(os.sep))))
    # A project that cannot be told is still one: its memories must not reach all the others.
    return found.pop() if len(found) == 1 else ProjectIdentity(name=place.folder)


def _in_order(
    db: sqlite3.Connection, session_id: str, turns: Iterable[UnreadTurn]
) -> list[UnreadTurn]:
    places = {entry.id: place for place, entry in enumerate(outline(db, session_id))}
    return sorted(turns, key=lambda turn: places[turn.turn_id])


def _fitting(
    db: sqlite3.Connection, unread: list[UnreadTurn], *, room: int, budget: int
) -> tuple[list[TurnExcerpt], bool]:
    """The turns that fit the room, and whether anything was left out. Only a huge turn is cut."""
    turns: list[TurnExcerpt] = []
    for turn_id, mark in unread:
        query = "SELECT role, at, text FROM archived_turns WHERE id = ?"
        role, at, text = db.execute(query, [turn_id]).fetchone()
        rest = text[mark.chars :]
        if is_cut := _cost(rest) > room:
            if room < budget // 2:
                return turns, True
            rest = _longest_start(rest, room)
        advanced = mark._replace(chars=mark.chars + len(rest))
        turns.append(TurnExcerpt(role=ROLES[role], at=at, text=rest, mark=advanced))
        room -= _cost(rest)
        if is_cut:
            return turns, True
    return turns, False


def _cost(text: str) -> int:
    """A turn's size in the prompt, which labels it and indents each line by one space."""
    return len(text) + len(text.splitlines()) + _LABEL_CHARS


def _longest_start(text: str, room: int) -> str:
    return text[: bisect_right(range(room), room, key=lambda end: _cost(text[:end])) - 1]
