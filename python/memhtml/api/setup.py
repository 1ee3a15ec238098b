"""`Store.setup`."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from memhtml import settings
from memhtml.api.checking import checked
from memhtml.setup.planning import SetupPlan, carry_out, plan_setup
from memhtml.storage.store_folder import StoreFolder
from memhtml.traces.indexing.index_report import IndexReport


class SetupReport(NamedTuple):
    """A plan, and whether it was carried out."""

    applied: bool
    plan: SetupPlan
    indexed: IndexReport | None = None


class Setup:
    """Wires the hosts on this machine to a store: first a plan, and then its changes."""

    def __init__(self, store: StoreFolder) -> None:
        self._store = store

    @checked
    def plan(self, hosts: Sequence[str] | None = None, *, undo: bool = False) -> SetupPlan:
        """Says what would change in the settings of these hosts, or of all that are found.

        With `undo` it takes out what was added, for whichever store. It writes nothing, and
        refuses a file that it cannot parse.
        """
        return plan_setup(self._store.path, hosts, undo=undo)

    @checked
    def apply(
        self, plan: SetupPlan, *, progress: Callable[[int, int], None] | None = None
    ) -> SetupReport:
        """Indexes as `sessions.index` does, unless the plan undoes, and makes its changes."""
        from memhtml.traces.indexer import index_traces

        indexed = None
        if not plan.undo:
            # First, so that no host is wired to a store that cannot be used.
            indexed = index_traces(self._store, settings.trace_roots(), progress=progress)
        return SetupReport(applied=True, plan=carry_out(self._store.path, plan), indexed=indexed)
