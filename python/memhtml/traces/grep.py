"""`trace grep`: scans the transcripts themselves for what the index leaves out."""

import os
import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memhtml import log
from memhtml._core import Grep, Scan, Transcript, Walk
from memhtml.errors import UsageError
from memhtml.fts_query import MAX_QUERY_CHARS
from memhtml.instants import from_iso_or_none, iso_or_none
from memhtml.records import Chunk, Facts, Match, Problem
from memhtml.traces.exclusions import Exclusions, load_rules
from memhtml.traces.scope import Scope, ScopeTest
from memhtml.traces.search import MAX_LIMIT
from memhtml.traces.sessions import Session, load_sessions, resume_command
from memhtml.traces.store import TRACES

MATCHES_PER_SESSION = 5


class Excerpt(NamedTuple):
    at: str | None
    channel: str
    excerpt: str
    match_start: int
    match_end: int


class GrepHit(NamedTuple):
    session: Session
    matches: list[Excerpt]
    more_matches: bool


class Grepped(NamedTuple):
    sessions: list[GrepHit]
    truncated: bool
    """More sessions match than the limit allows."""
    failures: list[Problem]


def grep_sessions(
    root: str,
    trace_roots: Sequence[str],
    pattern: str,
    scope: Scope | None = None,
    *,
    regex: bool = False,
    ignore_case: bool = False,
    limit: int = 20,
) -> Grepped:
    """The most recently active sessions that match, whether or not they are indexed."""
    if not 0 < len(pattern) <= MAX_QUERY_CHARS:
        message = f"the pattern must have 1 to {MAX_QUERY_CHARS:,} characters"
        raise UsageError("ERR_INVALID_FLAG", message)
    walk, scope, limit = Walk(trace_roots), scope or Scope(), min(max(limit, 1), MAX_LIMIT)
    rules = load_rules(root)
    with TRACES.read(root) as db:
        files = _newest_sessions_first(walk.transcripts(), scope.host)
        if not files:
            log.warn(f"no transcripts under {', '.join(trace_roots)}")
        try:
            most = MATCHES_PER_SESSION + 1
            grep = Grep(files, pattern, regex=regex, ignore_case=ignore_case, most=most)
        except ValueError as error:
            raise UsageError("ERR_INVALID_FLAG", f"bad pattern: {error}") from error
        owners = _Owners(db, files, Exclusions(db, rules), scope)
        found = _collect(grep, files, owners, limit)
    found.failures.extend(walk.problems())
    for problem in found.failures:
        log.warn(f"cannot search {problem.path}: {problem.reason}")
    return found


def _newest_sessions_first(files: list[Transcript], host: str | None) -> list[Transcript]:
    """Keeps a session's files together, so that a search can stop at its limit."""
    by_session = defaultdict(list)
    for file in sorted(files, key=lambda file: -file.mtime_ns):
        if not host or file.host == host:
            by_session[file.session_id or file].append(file)
    return [file for session_files in by_session.values() for file in session_files]


class _Owners:
    """Finds the session of a file that matched, unless it is forgotten or out of scope."""

    def __init__(
        self,
        db: sqlite3.Connection,
        files: list[Transcript],
        exclusions: Exclusions,
        scope: Scope,
    ) -> None:
        self._db = db
        self._mains = {file.session_id: file for file in files if not file.is_subagent}
        self._exclusions = exclusions
        self._scope = ScopeTest(db, scope)

    def of(self, file: Transcript) -> Session | None:
        facts = _opening(file)
        if facts.session_id is None or facts.is_consolidator:
            return None
        main = self._mains.get(facts.session_id, file) if facts.is_subagent else file
        main_facts = facts if main is file else _opening(main)
        if self._exclusions.covers(main, main_facts) or self._exclusions.covers(file, facts):
            return None
        indexed = load_sessions(self._db, [facts.session_id])
        session = indexed.get(facts.session_id) or _unindexed(facts.session_id, main, main_facts)
        started_at = from_iso_or_none(session.started_at)
        is_wanted = self._scope.admits(started_at, session.host, session.slug, session.cwd)
        return session if is_wanted else None


def _opening(file: Transcript) -> Facts:
    *_, last = Scan([(file, None)], reading="opening")
    return last.facts if isinstance(last, Chunk) else Facts()


def _unindexed(session_id: str, file: Transcript, facts: Facts) -> Session:
    started_at = facts.started_at or file.mtime_ns // 1_000_000
    return Session(
        session_id,
        file.slug,
        facts.cwd,
        iso_or_none(started_at),
        prompt_count=0,
        first_prompt="",
        ai_title=facts.ai_title,
        title=facts.custom_title or facts.ai_title,
        ended_at=None,
        git_branch=facts.git_branch,
        host=file.host,
        transcript_path=os.fsdecode(file.path),
        transcript_missing=False,
        resume=resume_command(file.host, session_id, facts.cwd),
    )


def _collect(grep: Grep, files: list[Transcript], owners: _Owners, limit: int) -> Grepped:
    matched: dict[str, tuple[Session, dict[Match, None]]] = {}
    failures, truncated = [], False
    for position, matches, problem in grep:
        if problem:
            failures.append(problem)
        if matches and (session := owners.of(files[position])):
            if truncated := session.session_id not in matched and len(matched) == limit:
                break
            matched.setdefault(session.session_id, (session, {}))[1].update(dict.fromkeys(matches))
    return Grepped(list(_hits(matched)), truncated, failures)


def _hits(matched: dict[str, tuple[Session, dict[Match, None]]]) -> Iterator[GrepHit]:
    for session, matches in matched.values():
        excerpts = [
            Excerpt(
                iso_or_none(at), channel, before + text + after, len(before), len(before + text)
            )
            for at, channel, before, text, after in matches
        ]
        yield GrepHit(session, excerpts[:MATCHES_PER_SESSION], len(excerpts) > MATCHES_PER_SESSION)
