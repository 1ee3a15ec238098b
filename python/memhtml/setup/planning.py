"""Works out what `setup` changes, and writes it."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from memhtml import hosts, settings
from memhtml.errors import ConflictError, NotFoundError
from memhtml.setup.adding import add_to
from memhtml.setup.changes import EDITS, Edits, SettingsChange
from memhtml.setup.launch import current_launch
from memhtml.setup.receipts import one_at_a_time, write_receipts
from memhtml.setup.removing import remove_added
from memhtml.setup.survey import hosts_found


class SetupPlan(NamedTuple):
    """What setting up, or undoing it, comes to."""

    undo: bool
    hosts: tuple[str, ...]
    changes: tuple[SettingsChange, ...]
    notes: tuple[str, ...]
    """What is left for the person to do or to know."""
    cron: str | None
    """A line for the person's crontab, which is never edited."""

    @property
    def edits_settings(self) -> bool:
        """Whether any file would change."""
        return any(change.action in EDITS for change in self.changes)


def plan_setup(store: str, names: Sequence[str] | None, *, undo: bool) -> SetupPlan:
    """Reads every file that would be edited, and writes nothing."""
    return _work_out(store, names, undo=undo)[0]


def carry_out(store: str, plan: SetupPlan) -> SetupPlan:
    """Makes the planned changes in the files as they are now: a running host rewrites its own."""
    with one_at_a_time():
        now, edits = _work_out(store, plan.hosts, undo=plan.undo)
        if any(change.action in EDITS and change not in plan.changes for change in now.changes):
            raise ConflictError("the settings have changed since the plan was made; try again")
        # In this order, no entry is ever without its receipt.
        if plan.undo:
            edits.documents.save()
            write_receipts(edits.receipts)
        else:
            write_receipts(edits.receipts)
            edits.documents.save()
    return now


def _work_out(store: str, names: Sequence[str] | None, *, undo: bool) -> tuple[SetupPlan, Edits]:
    edits, cron = Edits(), None
    named = None if names is None else list({hosts.named(n).name: None for n in names})
    if undo:
        chosen = list({each.host: None for each in edits.receipts}) if named is None else named
        # Last first, since the first may have made a file that the next one shares.
        for receipt in [each for each in reversed(edits.receipts) if each.host in chosen]:
            remove_added(receipt, edits)
        edits.changes.sort(key=lambda change: (chosen.index(change.host), change.entry))
    else:
        chosen = [host.name for host in hosts_found()] if named is None else named
        cron = _add_to_all(store, list(map(hosts.named, chosen)), edits)
    plan = SetupPlan(
        undo=undo,
        hosts=tuple(chosen),
        changes=tuple(edits.changes),
        notes=tuple(edits.notes),
        cron=cron,
    )
    return plan, edits


def _add_to_all(store: str, chosen: list[hosts.Host], edits: Edits) -> str | None:
    """Returns the cron line."""
    launch = current_launch(store)
    for host in chosen:
        if not os.path.isdir(settings.folder_of(host)):
            raise NotFoundError(f"found no settings of {host.label} that take hooks or a server")
        add_to(host, launch, edits)
    if not chosen:
        labels = ", ".join(host.label for host in hosts.ALL)
        edits.note(f"Found no host's folder ({labels}). Start one once, and set up again.")
    if launch.is_throwaway:
        edits.note(
            f"{launch.program[0]} is in a cache, and goes when that is cleaned. "
            "Install memhtml, and set up again."
        )
    return launch.cron_line()
