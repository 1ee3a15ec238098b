"""Ties a commit to a session that was at work just then, where no commit of its is on record."""

import re
import sqlite3
from collections.abc import Iterator
from itertools import takewhile

from memhtml import hosts
from memhtml._core import folded_words, stem
from memhtml.provenance.blame.deeds import COMMIT, SHORT_HASH, Deed, Deeds
from memhtml.provenance.blame.history import GitCommit
from memhtml.shared.instants import HOUR, SECOND
from memhtml.traces.tables import USER, in_session

_GIT_COMMIT = r"\bgit\b[^|;&\n]*\scommit\b"
_COMMAND_CHARS = 300
"""The archive cuts a command here, which after a long `git add` is before the `git commit`."""
_DELEGATING_TOOLS = [tool for host in hosts.ALL for tool in host.delegating_tools]
_LONGEST_DELEGATION = HOUR
_LATEST_REPORT = 2 * HOUR
_BUSY = 5 * 60 * SECOND
"""A session is busy for so long after a call."""
_TELLING_LETTERS = 4
_LEAST_SHARE_OF_WORDS = 0.5


class Presence:
    """Asks which of the sessions that were running made a commit."""

    def __init__(self, db: sqlite3.Connection, deeds: Deeds) -> None:
        self._db = db
        self._deeds = deeds

    def committing(self, sessions: list[int], commit: GitCommit) -> Iterator[Deed]:
        """Each `git commit` that ran at that moment, and whose subject and hash are not known."""
        for session in sessions:
            named = {deed.at for deed in self._deeds.of_session(session) if deed.action == COMMIT}
            for deed in self._deeds.commands(session, commit.authored_at):
                is_cut_short = len(deed.target) >= _COMMAND_CHARS and "git add " in deed.target
                if deed.at not in named and (is_cut_short or re.search(_GIT_COMMIT, deed.target)):
                    yield deed

    def reporting(self, sessions: list[int], commit: GitCommit) -> Iterator[Deed]:
        """The call before a commit, of each agent that then told of it without being asked.

        That is all that shows of one by a script, or by a subagent whose transcript is lacking.
        """
        calls = filter(None, (self._deeds.last_call(each, commit.authored_at) for each in sessions))
        recent = [call for call in calls if commit.authored_at - call.at <= _LONGEST_DELEGATION]
        busy = {call.session for call in recent if commit.authored_at - call.at <= _BUSY}
        for call in recent:
            replies = self._replies_until_a_prompt(call.session, commit.authored_at)
            # Words are weak evidence, and any other session that was busy could have made it.
            is_described = busy <= {call.session} and self._describes(replies, call.session, commit)
            if is_described or commit.hash[:SHORT_HASH] in replies:
                yield call

    def _describes(self, replies: str, session: int, commit: GitCommit) -> bool:
        """Whether they tell of the commit as the work of a subagent that is not on record."""
        if not replies or self._has_subagent_transcripts(session):
            return False
        delegation = self._deeds.last_call(session, commit.authored_at, _DELEGATING_TOOLS)
        if not delegation or commit.authored_at - delegation.at > _LONGEST_DELEGATION:
            return False
        # What comes before a colon is a kind of change, such as `fix(cart)`.
        wanted = _telling_stems(commit.subject.partition(": ")[2] or commit.subject)
        said = wanted & _telling_stems(replies)
        return len(said) >= max(2, _LEAST_SHARE_OF_WORDS * len(wanted))

    def _replies_until_a_prompt(self, session: int, instant: int) -> str:
        rows = self._db.execute(
            f"""SELECT role, text FROM archived_turns WHERE {in_session("id", "?1")}
                AND at BETWEEN ?2 AND ?2 + {_LATEST_REPORT} ORDER BY at, id""",
            [session, instant],
        )
        return "\n".join(text for _, text in takewhile(lambda row: row[0] != USER, rows))

    def _has_subagent_transcripts(self, session: int) -> bool:
        query = f"SELECT 1 FROM sources WHERE {in_session('id', '?1')} AND is_subagent"
        return self._db.execute(query, [session]).fetchone() is not None


def _telling_stems(text: str) -> set[str]:
    words = {word for word, _ in folded_words(text)}
    return {stem(word) for word in words if len(word) >= _TELLING_LETTERS}
