"""Finds what a misspelt word of a query was meant to be, among the words that sessions have."""

import sqlite3
from collections.abc import Iterator
from typing import NamedTuple

from memhtml._core import edit_distance, folded_words, stem
from memhtml.shared.fts_query import Query, Term, Word
from memhtml.storage.database import IN_LIST, as_list, starts_with
from memhtml.traces.search.ranking import Ranked, Search

_SHORTEST = 4
_LONGEST = 40
_SHORTEST_FOR_ANY_EDIT = 5
"""Almost every shorter word is one letter away from some other."""
_SHORTEST_FOR_ANY_FIRST_LETTER = 8
"""With another first letter, a shorter word is mostly another word: house, mouse."""
_SHORTEST_STEM_FOR_TWO_EDITS = 7
_MOST_WORDS_OF_A_TERM = 3
"""A longer one is a path or an address, and was pasted."""
_MOST_GUESSES = 10
_BLOCK = 128
"""Unicode keeps the letters of an alphabet together."""


class Correction(NamedTuple):
    """A word that no session has, and the one that was searched for in its place."""

    typed: str
    searched: str


def respelt(db: sqlite3.Connection, search: Search, query: Query, *, unfinished: bool) -> Query:
    """The query, with a likely word in the place of each that no session has.

    A prefix is taken as typed, unless it is only that because the query is `unfinished`.
    """
    known = search.guesses
    being_typed = query.terms[-1].words[-1] if unfinished else None

    def meant(word: Word, typed: str) -> Word:
        if (word.prefix and word != being_typed) or search.count(word):
            return word
        if typed not in known:
            known[typed] = _likely_stems(db, typed)[:_MOST_GUESSES]
        guesses = (word._replace(stems=(each,), prefix="", parts=()) for each in known[typed])
        return next(filter(search.would_find, guesses), word)

    def mended(term: Term) -> Term:
        if term.is_quoted or len(term.words) > _MOST_WORDS_OF_A_TERM:
            return term
        return term._replace(words=tuple(map(meant, term.words, _typed_words(term))))

    return query._replace(terms=list(map(mended, query.terms)))


def corrections(typed: Query, searched: Query, hits: list[Ranked]) -> Iterator[Correction]:
    """The index has only stems, so each is spelled as the sessions that were found spell it."""
    spellings = sorted({word for hit in hits for word in hit.assessed.spellings})
    for before, after in zip(typed.terms, searched.terms, strict=True):
        for slip, old, new in zip(_typed_words(before), before.words, after.words, strict=True):
            if old != new:
                (meant,) = new.stems
                seen = [word for word in spellings if stem(word) == meant]
                yield Correction(
                    typed=before.text if len(before.words) == 1 else slip,
                    searched=_closest(slip, seen) or meant,
                )


def _typed_words(term: Term) -> list[str]:
    return [folded for folded, _ in folded_words(term.text)]


def _likely_stems(db: sqlite3.Connection, typed: str) -> list[str]:
    """Those of the words within one edit, or else within two of a long word; likeliest first."""
    if not (typed.isalpha() and _SHORTEST <= len(typed) <= _LONGEST):
        return []
    own_stem = stem(typed)
    odds = _stems_one_edit_from(typed)
    query = f"SELECT term, doc FROM vocabulary WHERE term {IN_LIST}"
    known = db.execute(query, [as_list(odds.keys() - {own_stem})])
    scores = {other: count * odds[other] for other, count in known}
    if not scores and len(own_stem) >= _SHORTEST_STEM_FOR_TWO_EDITS:
        # There are too many of those to try, but people seldom mistype how a word starts.
        query = f"SELECT term, doc FROM vocabulary WHERE {starts_with('term')}"
        alike = db.execute(query, {"value": own_stem[:2]})
        scores = {other: count for other, count in alike if 0 < edit_distance(own_stem, other) <= 2}
    return sorted(scores, key=lambda each: (-scores[each], each))


def _closest(typed: str, spellings: list[str]) -> str | None:
    """The one of a word's spellings that the typed word was most likely meant to be."""
    return min(spellings, key=lambda each: edit_distance(typed, each), default=None)


def _stems_one_edit_from(word: str) -> dict[str, float]:
    """Each with the odds that its word would be typed so."""
    start = ord(word[0]) // _BLOCK * _BLOCK
    block = map(chr, range(start, start + _BLOCK))
    letters = {letter.lower() for letter in block if letter.isalpha()}
    splits = [(word[:place], word[place:]) for place in range(len(word) + 1)]
    swapped = [left + right[1:2] + right[:1] + right[2:] for left, right in splits]
    completed = [left + letter + right for left, right in splits for letter in letters]
    undoubled = [left + right[1:] for left, right in splits if left[-1:] == right[:1]]
    odds = {}
    if len(word) >= _SHORTEST_FOR_ANY_EDIT:
        # A stray letter could have been any of the alphabet's.
        places = splits if len(word) >= _SHORTEST_FOR_ANY_FIRST_LETTER else splits[1:]
        mended = (left + letter + right[1:] for left, right in places for letter in ("", *letters))
        odds = dict.fromkeys(map(stem, mended), 1 / len(letters))
    return odds | dict.fromkeys(map(stem, [*swapped, *completed, *undoubled]), 1.0)
