"""Finds the best sessions for a query: the index puts some forward, and the core reads those."""

import math
import sqlite3
from collections.abc import Collection
from functools import lru_cache
from typing import NamedTuple

from memhtml._core import Assessed, Ranker
from memhtml.shared.fts_query import Query, Term, Word
from memhtml.storage.database import IN_LIST, as_list
from memhtml.traces.fulltext import documents
from memhtml.traces.fulltext.documents import Document
from memhtml.traces.scope import Within
from memhtml.traces.tables import USER, WRITE

_CANDIDATES = 50
_VERBATIM_CANDIDATES = 10
_WORDS_OF_A_QUOTATION = 3
"""Fewer words in a row are remarkable only in the name of something."""
_DOCUMENTS_PER_SESSION = 2
"""A long session has several, so more are fetched than sessions are wanted."""
_SLOW_TO_SCORE = 2000
"""So many documents take FTS5 about 2 ms."""
_OWNED = "archived_sessions JOIN documents ON session = number"
# Weights below 1 put off the saturation that FTS5's BM25 has too early for texts so long.
_WEIGHTS = {
    "title": 1.0,
    "opening": 0.45,
    "prompts": 0.6,
    "replies": 0.45,
    "subagents": 0.2,
    "commands": 0.4,
    "changes": 0.6,
    "places": 0.6,
}
_SCORE = f"bm25(documents_fts, {', '.join(str(_WEIGHTS[name]) for name in documents.COLUMNS)})"


class _Reach(NamedTuple):
    """How much of a session a search looks at."""

    columns: str = ""
    turns: str = "1"
    """A condition on turns, besides the first prompt."""
    has_head: bool = True
    has_work: bool = True


_REACHES: dict[Within, _Reach] = {
    "head": _Reach(columns="{title opening}: ", turns="0", has_work=False),
    "prompts": _Reach(columns="{title opening prompts}: ", turns=f"role = {USER}", has_work=False),
    "work": _Reach(columns="{commands changes places}: ", turns="0", has_head=False),
    "all": _Reach(),
}


class Ranked(NamedTuple):
    """A session, and what the core made of its best document."""

    session_id: str
    assessed: Assessed


class _Candidate(NamedTuple):
    """The parts of a document that are searched. The core reads these fields."""

    title: str
    opening_turn: int
    turns: sqlite3.Cursor
    calls: sqlite3.Cursor
    places: str


class _Known(NamedTuple):
    """What was looked up in the index as it is now."""

    counts: dict[Word, int]
    guesses: dict[str, list[str]]
    """The likely stems for each misspelt word."""


class Search:
    """Questions to the index, about the sessions that meet a condition."""

    def __init__(
        self,
        db: sqlite3.Connection,
        *,
        condition: tuple[str, list[object]],
        within: Within,
        left_out: Collection[str],
    ) -> None:
        """Words that only the sessions `left_out` have are taken for unknown."""
        self._db = db
        self._condition, self._parameters = condition
        self._reach = _REACHES[within]
        self._left_out = list(self._owners(left_out))
        revision, self._total, self._mean_size = db.execute(
            "SELECT revision, document_count, mean_size FROM caught_up"
        ).fetchone()
        self._counts, self.guesses = _known_at(revision, tuple(self._left_out))

    def count(self, word: Word) -> int:
        """How many documents of the whole index have a word."""
        forms = word._replace(places=())
        if forms not in self._counts:
            query = "SELECT count(*) FROM documents_fts WHERE documents_fts MATCH ?"
            query += f" AND +rowid NOT IN ({', '.join(map(str, self._left_out))})"
            (self._counts[forms],) = self._db.execute(query, [word.expression()]).fetchone()
        return self._counts[forms]

    def would_find(self, word: Word) -> bool:
        """Whether a session that is searched has a word, in a part that is searched."""
        return bool(self._matching(word.expression(), order="rowid", limit=1))

    def best(self, query: Query, limit: int) -> list[Ranked]:
        """The best sessions first; of equals, the newest."""
        owners = self._by_frequency(query, max(limit, _CANDIDATES)) | self._verbatim(query)
        best: dict[str, Assessed] = {}
        chosen = documents.load(self._db, f"id {IN_LIST}", [as_list(owners)])
        weights = [_weight(self.count(word), self._total) for word in query.words]
        ranker = Ranker(query.words, weights, mean_bytes=self._mean_size)
        assessments = ranker.assess(map(self._candidate, chosen))
        for document, assessed in zip(chosen, assessments, strict=True):
            session_id = owners[document.id]
            if session_id not in best or assessed.score > best[session_id].score:
                best[session_id] = assessed
        newest_first = self._db.execute(
            f"""SELECT session_id FROM archived_sessions WHERE session_id {IN_LIST}
                ORDER BY started_at DESC, session_id""",
            [as_list(best)],
        )
        ranked = [Ranked(session_id=key, assessed=best[key]) for (key,) in newest_first]
        return sorted(ranked, key=lambda each: -each.assessed.score)[:limit]

    def missing_terms(self, query: Query, session_ids: list[str]) -> dict[str, list[str]]:
        """For each session, the terms that none of its documents has."""
        owners = self._owners(session_ids)
        missing: dict[str, list[str]] = {session_id: [] for session_id in session_ids}
        # Whatever one term found has that term, unless its pieces were enough.
        for term in query.terms if query.any_term != query.terms[0].exact else ():
            rows = self._db.execute(
                f"SELECT rowid FROM documents_fts WHERE documents_fts MATCH ? AND +rowid {IN_LIST}",
                [self._reach.columns + term.exact, as_list(owners)],
            )
            for session_id in missing.keys() - {owners[document] for (document,) in rows}:
                missing[session_id].append(term.text)
        return missing

    def _owners(self, session_ids: Collection[str]) -> dict[int, str]:
        query = f"SELECT documents.id, session_id FROM {_OWNED} WHERE session_id {IN_LIST}"
        return dict(self._db.execute(query, [as_list(session_ids)]))

    def _by_frequency(self, query: Query, wanted: int) -> dict[int, str]:
        """The best document of each of the sessions that use the terms most."""
        # FTS5 gives no weight to a word that half of the documents have, but would score them all.
        # So rarer words choose first, and then the sessions that open with all the common ones.
        # A filter leaves few to score anyway.
        common = [] if self._parameters else list(filter(self._is_everywhere, query.terms))
        if common:
            rarer = query._replace(terms=[term for term in query.terms if term not in common])
            best = self._most_frequent(rarer.any_term, wanted) if rarer.terms else {}
            if len(best) < wanted:
                in_head = f"{{title opening}}: ({query._replace(terms=common).all_terms})"
                best |= self._most_frequent(in_head, wanted)
            if len(set(best.values())) >= wanted:
                return best
        return self._most_frequent(query.any_term, wanted)

    def _is_everywhere(self, term: Term) -> bool:
        word, *others = term.words
        least = max(self._total / 2, _SLOW_TO_SCORE)
        return not (others or term.referent) and self.count(word) >= least

    def _most_frequent(self, expression: str, wanted: int) -> dict[int, str]:
        depth = _DOCUMENTS_PER_SESSION * wanted
        while True:
            rows = self._matching(expression, order=_SCORE, limit=depth)
            best: dict[str, int] = {}
            for document, session_id in rows:
                best.setdefault(session_id, document)
            if len(best) >= wanted or len(rows) < depth:
                return {best[session_id]: session_id for session_id in list(best)[:wanted]}
            depth *= 4

    def _verbatim(self, query: Query) -> dict[int, str]:
        """Documents with the whole query in a row. An error message is often all common words."""
        is_long = len(query.typed_stems) >= _WORDS_OF_A_QUOTATION
        expression = query.as_typed if is_long else f"{{changes places}}: {query.as_typed}"
        return dict(self._matching(expression, order="-rowid", limit=_VERBATIM_CANDIDATES))

    def _matching(self, expression: str, *, order: str, limit: int) -> list[tuple[int, str]]:
        # The plus keeps SQLite from running the full-text query once for each listed row.
        in_scope = f"AND +rowid IN (SELECT documents.id FROM {_OWNED} WHERE {self._condition})"
        query = f"""
            SELECT document, session_id FROM (
                SELECT rowid AS document, {order} AS place FROM documents_fts
                WHERE documents_fts MATCH ? {"" if self._condition == "1" else in_scope}
                  AND +rowid NOT IN ({", ".join(map(str, self._left_out))})
                ORDER BY place, document DESC LIMIT ?)
            JOIN documents ON documents.id = document JOIN archived_sessions ON number = session
            ORDER BY place, started_at DESC, session_id"""
        values = [f"{self._reach.columns}({expression})", *self._parameters, limit]
        return self._db.execute(query, values).fetchall()

    def _candidate(self, document: Document) -> _Candidate:
        reach = self._reach
        opening_turn = document.opening_turn if reach.has_head else 0
        turns = f"{documents.TURNS} AND ({reach.turns} OR id = ?)"
        calls = f"{documents.CALLS} AND {int(reach.has_work)} AND action >= {WRITE}"
        return _Candidate(
            title=document.title if reach.has_head else "",
            opening_turn=opening_turn,
            turns=self._db.execute(turns, [document.first_turn, document.last_turn, opening_turn]),
            calls=self._db.execute(calls, [document.first_call, document.last_call]),
            places=document.places if reach.has_work else "",
        )


@lru_cache(maxsize=1)
def _known_at(revision: int, left_out: tuple[int, ...]) -> _Known:
    """A person who types asks about the same earlier words with every key."""
    return _Known(counts={}, guesses={})


def _weight(count: int, total: int) -> float:
    """The root of BM25's idf, since a rare word is often one that a person misremembers."""
    return math.sqrt(math.log(1 + (total - count + 0.5) / (count + 0.5))) if count else 0.0
