"""Turns whatever a person types into FTS5 expressions. Every word is quoted, so none is syntax."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from memhtml._core import Terms, folded_words, stem
from memhtml.errors import InvalidInputError

MAX_QUERY_CHARS = 10_000
MAX_TERMS = 32
"""A longer query is searched by its longest terms."""

_STOP_WORDS = frozenset(
    "a about an and are as at be by did do for from had has have how i in is it me my of on or "
    "our so that the this to was we were what when where which why with you".split()
)
# The index holds stems, and a prefix may reach past its word's: `configurat*` against `configur`.
_STEMMED_ENDINGS = """
    ing ed ment ion ation ization ator ate ize ity ability able ive ence ance ness al
"""
_MAX_WORDS = 64
_LONG_TERM_WORDS = 5
"""A URL, a path or a sentence without spaces is seldom typed just as it stood."""
_SHORTEST_HASH = 7
_HASH = rf"[0-9a-fA-F]{{{_SHORTEST_HASH},64}}"
_AROUND_HASHES = {
    rf"({_HASH})\.\.\.?({_HASH})": r"\1 \2",
    rf"(?<!\S)\S+/commits?/({_HASH})\b\S*": r"\1",
}
"""A range and a commit's address, each with its hashes. The rest would only find other work."""
_REFERENCES = {
    rf".+@({_HASH})": r"\1",
    r"(.+/(?:pull|merge_requests)/\d+)[/#?].*": r"\1",
    r"([\w./-]+)#(\d+)": r"\1/pull/\2",
}
"""Ways to name a commit or a pull request, each with what a session that made it has."""


class Word(NamedTuple):
    """One word of a query, in all the forms that count for it. The core reads these fields."""

    stems: tuple[str, ...]
    places: tuple[int, ...]
    """How many words were typed before it, each time. A camelCase name counts as its parts."""
    prefix: str = ""
    """Any word that starts so counts too."""
    parts: tuple[str, ...] = ()
    """The stems of a camelCase name's parts."""

    def expression(self, after: Sequence[str] = ()) -> str:
        """Matches text that has it, right after these stems."""
        forms = [_in_a_row([*after, each]) for each in self.stems]
        forms += [_in_a_row([*after, *self.parts])] if self.parts else []
        forms += [_in_a_row([*after, self.prefix]) + "*"] if self.prefix else []
        return f"({' OR '.join(forms)})"


class Term(NamedTuple):
    """What was typed between two spaces, or between two quotes."""

    text: str
    words: tuple[Word, ...]
    is_quoted: bool = False
    referent: "Term | None" = None
    """The commit or pull request that it names, as a session has that."""

    @property
    def exact(self) -> str:
        """An expression that matches text which has this term."""
        typed = self.words[-1].expression(after=[word.stems[0] for word in self.words[:-1]])
        return f"({typed} OR {self.referent.exact})" if self.referent else typed

    @property
    def loose(self) -> str:
        """Also matches text that has only its pieces, and ranks that lower."""
        stems = [word.stems[0] for word in self.words[:MAX_TERMS]]
        if self.is_quoted or len(stems) < 2:
            return self.exact
        if len(stems) >= _LONG_TERM_WORDS:
            pairs = dict.fromkeys(map(_in_a_row, pairwise(stems)))
            return f"({' OR '.join([self.exact, *pairs])})"
        # The letters of a script without spaces mean nothing apart.
        if any(len(each) == 1 and not each.isascii() for each in stems):
            return self.exact
        return f"({self.exact} OR ({' AND '.join(word.expression() for word in self.words)}))"


class Query(NamedTuple):
    """The terms to search for."""

    terms: list[Term]
    is_shortened: bool
    """Some terms were left out."""
    typed_stems: list[str]
    """Of every word that was typed, the common ones too."""

    @property
    def any_term(self) -> str:
        """An expression that matches text with at least one of the terms."""
        return " OR ".join(term.loose for term in self.terms)

    @property
    def all_terms(self) -> str:
        """An expression that matches text with every term."""
        return " AND ".join(term.loose for term in self.terms)

    @property
    def as_typed(self) -> str:
        """An expression that matches text with the whole query as one phrase."""
        return _in_a_row(self.typed_stems)

    @property
    def words(self) -> list[Word]:
        """The terms' words, each once."""
        by_forms: dict[Word, tuple[int, ...]] = {}
        for word in (word for term in self.terms for word in term.words):
            forms = word._replace(places=())
            by_forms[forms] = by_forms.get(forms, ()) + word.places
        return [word._replace(places=places) for word, places in by_forms.items()][:_MAX_WORDS]

    def finder(self) -> Terms:
        """Locates the terms in a text, to highlight them."""
        return Terms(self.words)


def parse_query(typed: str) -> Query:
    """Splits what was typed into terms, leaving out common words where others remain."""
    if len(typed) > MAX_QUERY_CHARS:
        message = f"the query has {len(typed):,} characters; the limit is {MAX_QUERY_CHARS:,}"
        raise InvalidInputError(message)
    found, place = [], 0
    for text, is_quoted in _pieces(typed.encode(errors="replace").decode().replace("\0", " ")):
        if words := _words_of(text, place, is_quoted=is_quoted):
            referent = None if is_quoted else _referent_of(text)
            found.append(
                Term(text=text.rstrip("*"), words=words, is_quoted=is_quoted, referent=referent)
            )
            place = words[-1].places[0] + max(len(words[-1].parts), 1)
    telling = [term for term in found if term.is_quoted or term.text.lower() not in _STOP_WORDS]
    terms = list({term.exact: term for term in telling or found}.values())
    longest = sorted(terms, key=lambda term: -len(term.text))[:MAX_TERMS]
    return Query(
        terms=terms if len(terms) <= MAX_TERMS else longest,
        is_shortened=len(terms) > MAX_TERMS,
        typed_stems=[word.stems[0] for term in found for word in term.words],
    )


def as_unfinished(typed: str) -> str:
    """The query with its last word as a prefix, unless a space or a mark has ended that."""
    return f"{typed}*" if typed[-1:].isalnum() and len(typed) < MAX_QUERY_CHARS else typed


def _pieces(text: str) -> list[tuple[str, bool]]:
    """Each phrase or word, with whether it was in quotes. An unbalanced quote is ignored."""
    spans = text.replace("“", '"').replace("”", '"').split('"')
    pieces = []
    for number, span in enumerate(spans if len(spans) % 2 else [" ".join(spans)]):
        if number % 2:
            pieces.append((span.strip(), True))
        else:
            words = _with_bare_hashes(span).split()
            pieces += [(_without_possessive(word.strip(",;:!?.()")), False) for word in words]
    return pieces


def _with_bare_hashes(text: str) -> str:
    if ".." in text or "/commit" in text:
        for pattern, template in _AROUND_HASHES.items():
            text = re.sub(pattern, template, text)
    return text


def _without_possessive(word: str) -> str:
    return word[:-2] if word.endswith(("'s", "’s")) else word


def _referent_of(text: str) -> Term | None:
    # Compiling the patterns would slow every search.
    if not any(mark in text for mark in "/@#"):
        return None
    for pattern, template in _REFERENCES.items():
        if match := re.fullmatch(pattern, text):
            named = match.expand(template)
            return Term(text=named, words=_words_of(named, 0, is_quoted=False))
    return None


def _words_of(text: str, place: int, *, is_quoted: bool) -> tuple[Word, ...]:
    words, folded = [], ""
    for folded, parts in folded_words(text):
        if folded.startswith("pr") and folded[2:].isdigit():
            parts = ["pr", folded[2:]]
        words.append(Word(stems=(stem(folded),), places=(place,), parts=tuple(map(stem, parts))))
        place += max(len(parts), 1)
    if words and not is_quoted and (others := _other_forms(text, folded)) is not None:
        stems = dict.fromkeys([*words[-1].stems, *map(stem, others)])
        words[-1] = words[-1]._replace(stems=tuple(stems), prefix=folded)
    return tuple(words)


def _other_forms(text: str, last_word: str) -> list[str] | None:
    """For a term that is the start of something, the words that it may stand for besides."""
    if text.endswith("*"):
        return [
            last_word + ending[typed:]
            for ending in _STEMMED_ENDINGS.split()
            for typed in range(len(ending))
            if len(last_word) > 3 and last_word.endswith(ending[:typed])
            if typed or ending in ("ing", "ment")
        ]
    # Git may have printed a commit's hash shorter than it is typed, or longer.
    if _SHORTEST_HASH <= len(last_word) <= 64 and not last_word.strip("0123456789abcdef"):
        return [last_word[:length] for length in range(_SHORTEST_HASH, len(last_word))]
    return None


def _in_a_row(stems: Sequence[str]) -> str:
    # Folding can make a quote of a compatibility character.
    return '"' + " ".join(stems).replace('"', " ") + '"'
