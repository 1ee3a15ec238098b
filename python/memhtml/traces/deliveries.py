"""What sessions delivered: their commits and pull requests."""

import re
import sqlite3
from collections import defaultdict
from collections.abc import Collection
from datetime import datetime
from typing import NamedTuple

from memhtml.shared.instants import to_datetime_or_none
from memhtml.storage.database import IN_LIST, as_list
from memhtml.traces.held_calls import HeldCall, TurnFinder, calls_of, copies_elsewhere, replayed
from memhtml.traces.tables import ACTIONS

_RUN, _COMMIT, _PULL_REQUEST = map(ACTIONS.index, ("run", "commit", "pull request"))
_IS_DELIVERY = f"action >= {_COMMIT}"
_WITH_TARGET = f"{_IS_DELIVERY} AND action IN ({_COMMIT}, {_PULL_REQUEST}) AND target {IN_LIST}"
"""Names the actions twice, so that an index of deliveries both applies and leads to the target."""
_COMMAND_CHARS = 300
"""The archive keeps this much of a command."""
_TELLING_CHARS = 20
"""Enough of a subject to know it by. In a command, the rest may be cut off or escaped."""
_AMENDS = r"""(?:[^"';&|\n]|"[^"]*"|'[^']*')*?(?<!\S)--amend\b"""
"""The option stands outside quotes, and before the next command."""


class Commit(NamedTuple):
    """A commit that a session made, as it was after the session last amended it."""

    commit: str | None
    """Its hash as git printed it. A quiet commit has none."""
    subject: str
    at: datetime | None
    turn_uuid: str | None
    """The turn that it follows."""


class PullRequest(NamedTuple):
    """A pull request that a session opened, or that its host linked it to."""

    url: str
    number: int | None
    at: datetime | None
    turn_uuid: str | None
    """The turn that it follows."""


class Deliveries(NamedTuple):
    """A session's own commits and pull requests, oldest first."""

    commits: tuple[Commit, ...]
    pull_requests: tuple[PullRequest, ...]


def deliveries_of(db: sqlite3.Connection, session_ids: Collection[str]) -> dict[str, Deliveries]:
    """Those of each session, by its id. What a fork only replays is its parent's."""
    calls = calls_of(db, session_ids, f"+{_IS_DELIVERY}")
    rivals = copies_elsewhere(db, calls, _WITH_TARGET, [as_list({call.target for call in calls})])
    not_owned, turns = replayed(calls + rivals), TurnFinder(db)
    made: dict[tuple[str, int], list[HeldCall]] = defaultdict(list)
    for call in sorted(calls, key=lambda call: (call.at or 0, call.source, call.position)):
        made[call.session_id, call.action].append(call)
    return {
        session_id: Deliveries(
            commits=tuple(
                _as_commit(call, turns)
                for call in _without_amended(db, made[session_id, _COMMIT])
                if call not in not_owned
            ),
            pull_requests=tuple(
                _as_pull_request(call, turns)
                for call in made[session_id, _PULL_REQUEST]
                if call not in not_owned
            ),
        )
        for session_id in session_ids
    }


def _without_amended(db: sqlite3.Connection, commits: list[HeldCall]) -> list[HeldCall]:
    """Leaves out each of one session's commits that a later one took the place of."""
    if len(commits) < 2:
        return commits
    beside = f"+action = {_RUN} AND calls.position {IN_LIST}"
    positions = as_list(commit.position for commit in commits)
    commands = {
        (run.source, run.position, run.mark): run.target
        for run in calls_of(db, [commits[0].session_id], beside, [positions])
    }
    standing: list[HeldCall] = []
    for commit in commits:
        command = commands.get((commit.source, commit.position, commit.mark), "")
        if earlier := _replaced_by(commit, command, standing):
            standing.remove(earlier)
        standing.append(commit)
    return standing


def _replaced_by(commit: HeldCall, command: str, earlier: list[HeldCall]) -> HeldCall | None:
    """The earlier commit that this one amends or makes again, going by its command."""
    namesakes = [each for each in reversed(earlier) if each.target == commit.target]
    if same := [each for each in namesakes if _is_made_again(each, commit, command)]:
        return same[0]
    arguments = _arguments_of(commit, command)
    if arguments is None:
        # The command was cut before it says, but few commits have one subject by chance.
        return next(iter(namesakes), None) if len(command) >= _COMMAND_CHARS else None
    if not re.match(_AMENDS, arguments):
        return None
    # A new message leaves nothing to know it by, except that it was the agent's latest.
    is_reworded = "--no-edit" not in arguments
    own = (each for each in reversed(earlier) if is_reworded and each.source == commit.source)
    return next(iter(namesakes), None) or next(own, None)


def _is_made_again(earlier: HeldCall, commit: HeldCall, command: str) -> bool:
    """Of two commits with one subject. One that printed no hash may have failed unseen."""
    if "git reset" in command:
        return True
    if earlier.detail:
        return earlier.detail == commit.detail
    return len(commit.target) >= _TELLING_CHARS


def _arguments_of(commit: HeldCall, command: str) -> str | None:
    """What follows the `git commit` that made it: one with its subject, else one that amends."""
    each = re.split(r"\bgit\b[^;&|\n]*?\scommit(?=\s|$)", command.replace("\\\n", " "))[1:]
    telling = commit.target[:_TELLING_CHARS]
    named = [arguments for arguments in each if telling in arguments]
    amending = [arguments for arguments in each if "--amend" in arguments]
    return next(iter(named or amending), None)


def _as_commit(call: HeldCall, turns: TurnFinder) -> Commit:
    return Commit(
        commit=call.detail or None,
        subject=call.target,
        at=to_datetime_or_none(call.at),
        turn_uuid=turns.uuid_before(call),
    )


def _as_pull_request(call: HeldCall, turns: TurnFinder) -> PullRequest:
    number = re.search(r"/([0-9]{1,15})/?$", call.target)
    return PullRequest(
        url=call.target,
        number=int(number[1]) if number else None,
        at=to_datetime_or_none(call.at),
        turn_uuid=turns.uuid_before(call),
    )
