"""`Store.sessions`."""

import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from memhtml import settings
from memhtml.api.checking import checked
from memhtml.api.refreshing import refreshing
from memhtml.errors import InvalidInputError, WrongTypeError
from memhtml.shared import defaults
from memhtml.storage.store_folder import StoreFolder
from memhtml.traces.scope import Scope, Selection, Within

if TYPE_CHECKING:
    from memhtml.provenance.linked_session import LinkedSession
    from memhtml.traces.forget import Lifted
    from memhtml.traces.forgetting_plan import Forgetting, ForgettingPlan
    from memhtml.traces.grep import GrepResult
    from memhtml.traces.indexing.index_report import IndexReport
    from memhtml.traces.listing import SessionListing
    from memhtml.traces.resumption import Resumption
    from memhtml.traces.search import SessionHits
    from memhtml.traces.status import TraceStatus

Roots = Sequence[str | os.PathLike[str]] | None
"""The folders that hold transcripts. None stands for those that the environment gives."""


class Sessions:
    """The archive of coding agents' sessions: filling, searching, reading and pruning it.

    A method that reads it first takes in what changed, for about a second at most, unless `refresh`
    is off. The `freshness` of its result says how far that got.
    """

    def __init__(self, store: StoreFolder) -> None:
        self._store = store

    @checked
    def index(
        self,
        roots: Roots = None,
        *,
        full: bool = False,
        follow: bool = True,
        progress: Callable[[int, int], None] | None = None,
    ) -> "IndexReport":
        """Reads what is new in the transcripts, or with `full` all of them again.

        `progress` is told how many of the files to read are done, and how many there are.
        Refreshes look under these roots from now on; without `follow`, only if they had none.
        """
        from memhtml.traces.indexer import index_traces

        return index_traces(
            self._store, _folders(roots), full=full, follow=follow, progress=progress
        )

    @checked
    def search(
        self,
        query: str,
        scope: Scope | None = None,
        *,
        limit: int = defaults.SESSION_HITS,
        within: Within = "all",
        leave_out: Sequence[str] = (),
        need_dialogue: bool = False,
        unfinished: bool = False,
        refresh: bool = True,
    ) -> "SessionHits":
        """Finds sessions by what was said or done in them. An empty query lists the newest.

        `leave_out` are ids of sessions. With `need_dialogue`, those without a turn go too.
        `unfinished` is for a query that is being typed: its last word may be the start of one.
        """
        with refreshing(self._store, refresh=refresh) as reader:
            from memhtml.traces.search import search_sessions

            return reader.answer(
                search_sessions,
                query,
                scope,
                limit=limit,
                within=within,
                leave_out=leave_out,
                need_dialogue=need_dialogue,
                unfinished=unfinished,
            )

    @checked
    def list(
        self,
        scope: Scope | None = None,
        *,
        limit: int = defaults.SESSION_HITS,
        need_dialogue: bool = False,
        refresh: bool = True,
    ) -> "SessionListing":
        """Lists sessions by their last activity, with what came of each.

        With `need_dialogue`, those without a turn are left out.
        """
        with refreshing(self._store, refresh=refresh) as reader:
            from memhtml.traces.listing import list_sessions

            return reader.answer(list_sessions, scope, limit=limit, need_dialogue=need_dialogue)

    @checked
    def plan_resuming(
        self, session: str, *, here: bool = False, refresh: bool = True
    ) -> "Resumption":
        """Gives the command that resumes the session with this id or prefix, and runs nothing.

        If none would, a `NotFoundError` says why and what to do. With `here`, the command is for
        the working directory, and not for the session's.
        """
        with refreshing(self._store, refresh=refresh) as reader:
            from memhtml.traces.resumption import plan_resuming

            return reader.answer(plan_resuming, session, here=here)

    @checked
    def show(
        self,
        session: str,
        *,
        around: str | None = None,
        cursor: str | None = None,
        limit: int | None = None,
        bounded: bool = True,
        calls: bool = False,
        refresh: bool = True,
    ) -> "LinkedSession":
        """Reads a page of the session with this id or unique prefix, and its links.

        `around` takes a hit's `turn_uuid` and `cursor` a page's `next_cursor`. Without `bounded`,
        the page is the whole session. With `calls`, it has commands, edits and errors too.
        """
        with refreshing(self._store, refresh=refresh) as reader:
            from memhtml.provenance.linked_session import show_with_links

            return reader.answer(
                show_with_links,
                session,
                around=around,
                cursor=cursor,
                limit=limit,
                bounded=bounded,
                calls=calls,
            )

    @checked
    def grep(
        self,
        pattern: str,
        scope: Scope | None = None,
        *,
        regex: bool = False,
        ignore_case: bool = False,
        limit: int = defaults.SESSION_HITS,
        roots: Roots = None,
        refresh: bool = True,
    ) -> "GrepResult":
        """Scans the transcripts' dialogue, tool input and tool output, indexed or not."""
        with refreshing(self._store, refresh=refresh) as reader:
            from memhtml.traces.grep import grep_sessions

            folders = _folders(roots)
            return reader.answer(
                grep_sessions,
                folders,
                pattern,
                scope,
                regex=regex,
                ignore_case=ignore_case,
                limit=limit,
            )

    @checked
    def status(self, roots: Roots = None, *, refresh: bool = True) -> "TraceStatus":
        """Says what is indexed, what failed and what is excluded."""
        with refreshing(self._store, refresh=refresh) as reader:
            from memhtml.traces.status import trace_status

            return reader.answer(trace_status, _folders(roots))

    @checked
    def plan_forgetting(self, selection: Selection, *, refresh: bool = True) -> "ForgettingPlan":
        """Finds what `forget` would remove, and removes nothing."""
        with refreshing(self._store, refresh=refresh) as reader:
            from memhtml.api.forgetting import naming_memories
            from memhtml.traces.forgetting_plan import plan_forgetting

            with reader.fresh() as (store, freshness):
                plan = naming_memories(store, plan_forgetting(store, selection))
        return plan._replace(preview=plan.preview._replace(freshness=freshness))

    @checked
    def forget(self, plan: "ForgettingPlan") -> "Forgetting":
        """Removes the sessions or turns of a plan from the archive for good, and keeps them out."""
        from memhtml.traces.forget import forget
        from memhtml.traces.forgetting_plan import ForgettingPlan

        if not isinstance(plan, ForgettingPlan):
            raise WrongTypeError(f"`plan` must come from plan_forgetting, and {plan!r} does not")
        return forget(self._store, plan)

    @checked
    def undo_forgetting(self, selection: Selection) -> "Lifted":
        """Lets the next index run read again the transcripts that are still there."""
        from memhtml.traces.forget import lift

        return lift(self._store, selection)


def _folders(roots: Roots) -> list[str]:
    if roots is None:
        return settings.trace_roots()
    if not roots:
        raise InvalidInputError("`roots` names no folder")
    return list(dict.fromkeys(map(settings.absolute, roots)))
