"""What the picker asks the index, and the rows that it gets."""

import re
import sys
from functools import partial
from typing import NamedTuple

from memhtml.errors import MemhtmlError
from memhtml.shared.fts_query import MAX_QUERY_CHARS, as_unfinished, parse_query
from memhtml.shared.recorded_paths import has_working_directory
from memhtml.store import Store
from memhtml.traces.scope import Scope, Within
from memhtml.traces.search.settled_scope import SettledScope
from memhtml.traces.sessions import Session

PAGE = 30
"""How many sessions are fetched at first. More come when the selection reaches the last."""


class Sought(NamedTuple):
    """All that decides which sessions are listed."""

    query: str
    is_wide: bool = False
    """All projects are looked at alike."""
    wanted: int = PAGE


class Row(NamedTuple):
    """A session in the list, with what a search found in it."""

    session: Session
    snippet: str = ""
    turn_uuid: str | None = None
    is_in_call: bool = False
    missing_terms: tuple[str, ...] = ()
    is_elsewhere: bool = False
    """It follows this project's sessions, and is of another."""


class Answer(NamedTuple):
    """The sessions for a question."""

    question: Sought
    rows: tuple[Row, ...] = ()
    searched: str = ""
    """The query whose words are to be highlighted."""
    note: str = ""
    is_indexed: bool = True
    is_from_all: bool = False
    """No project comes first: all were asked for, or this one has no sessions."""


class Finder:
    """Answers questions within the command's filters, from the index as it is."""

    def __init__(
        self, store: Store, scope: Scope, *, within: Within = "all", limit: int | None = None
    ) -> None:
        self.store = store
        self._sessions = store.sessions
        self._within = within
        self._limit = sys.maxsize if limit is None else limit
        self.place = scope.project or scope.cwd
        """The project or directory that was asked for. Without one, this project comes first."""
        self._wide = SettledScope(*scope._replace(project=None, cwd=None))
        is_here = not self.place and has_working_directory()
        self._narrow = SettledScope(*scope._replace(project=".") if is_here else scope)

    def answer(self, question: Sought) -> Answer:
        """A failure that can be explained becomes the answer's note."""
        try:
            has_terms = bool(parse_query(question.query).terms)
            found = self._matching(question) if has_terms else self._recent(question)
        except MemhtmlError as error:
            found = Answer(question=question, note=str(error))
        has_no_project = not self.place and self._narrow.is_empty
        return found._replace(is_from_all=question.is_wide or has_no_project)

    def _recent(self, question: Sought) -> Answer:
        count = min(question.wanted, self._limit)
        listing = partial(self._sessions.list, limit=count, need_dialogue=True, refresh=False)
        found = listing(self._scope(question))
        rows = {each.session.session_id: Row(session=each.session) for each in found.sessions}
        if len(rows) < count and self._may_stray(question):
            for each in listing(self._wide).sessions:
                row = Row(session=each.session, is_elsewhere=True)
                rows.setdefault(each.session.session_id, row)
        return Answer(
            question=question,
            rows=tuple(rows.values())[:count],
            note=found.freshness.notice or "",
            is_indexed=found.freshness.indexed,
        )

    def _recent_with(self, question: Sought, query: str) -> Answer:
        """Those of the recent sessions whose title or first prompt matches."""
        recent, spans = self._recent(question), parse_query(query).finder().spans
        rows = [
            row._replace(snippet=row.session.first_prompt)
            for row in recent.rows
            if spans(f"{row.session.title or ''} {row.session.first_prompt}")
        ]
        own = [row for row in rows if not row.is_elsewhere]
        return recent._replace(rows=tuple(own or rows), searched=query)

    def _matching(self, question: Sought) -> Answer:
        letter = re.search(r"(?<!\S)[A-Za-z0-9]$", question.query)
        if letter and (answer := self._ending_in_letter(question, letter[0])).rows:
            return answer
        return self._nearest(question)

    def _ending_in_letter(self, question: Sought, letter: str) -> Answer:
        """So many words start with one letter that to seek them all takes long and says little."""
        is_alone = question.query.strip() == letter and self._within != "work"
        if is_alone and (answer := self._recent_with(question, f"{letter}*")).rows:
            return answer
        return self._nearest(question, optional=letter)

    def _nearest(self, question: Sought, optional: str = "") -> Answer:
        """This project's sessions, unless only another's has all the words."""
        search = partial(self._search, question, optional)
        if not self._may_stray(question):
            return search(self._scope(question))
        # Listing is the cheaper way to learn that this project has no sessions.
        has_own = self._sessions.list(self._narrow, limit=1, refresh=False).sessions
        near = search(self._narrow) if has_own else Answer(question=question)
        if _has_full_match(near):
            return near
        far = search(self._wide)
        if near.rows and not _has_full_match(far):
            return near
        own = {row.session.session_id for row in near.rows}
        rows = (row._replace(is_elsewhere=row.session.session_id not in own) for row in far.rows)
        return far._replace(rows=tuple(rows))

    def _search(self, question: Sought, optional: str, scope: Scope) -> Answer:
        """An `optional` last term is taken for a whole word, and no session is said to lack it."""
        count = min(question.wanted, self._limit)
        found = self._sessions.search(
            question.query,
            scope,
            limit=count,
            within=self._within,
            unfinished=not optional,
            refresh=False,
        )
        swaps = ", ".join(f"{each.searched} instead of {each.typed}" for each in found.corrections)
        rows = (
            Row(
                session=hit.session,
                snippet=hit.snippet,
                turn_uuid=hit.turn_uuid,
                is_in_call=hit.is_in_call(),
                missing_terms=tuple(term for term in hit.missing_terms if term != optional),
            )
            for hit in found.sessions
        )
        query = question.query if optional else as_unfinished(question.query)
        searched = " ".join([*(each.searched for each in found.corrections), query])
        return Answer(
            question=question,
            rows=tuple(rows),
            searched=searched[:MAX_QUERY_CHARS],
            note=f"Searched for {swaps}." if swaps else found.freshness.notice or "",
            is_indexed=found.freshness.indexed,
        )

    def _scope(self, question: Sought) -> Scope:
        return self._wide if question.is_wide else self._narrow

    def _may_stray(self, question: Sought) -> bool:
        return not (question.is_wide or self.place)


def _has_full_match(answer: Answer) -> bool:
    return any(not row.missing_terms for row in answer.rows)
