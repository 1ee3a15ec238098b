"""`memhtml setup`"""

from itertools import groupby
from typing import TYPE_CHECKING

import click

from memhtml import hosts
from memhtml.cli.command import Command
from memhtml.cli.display.layout import Lines, accent, bold, counted, dim, short_path, wrapped
from memhtml.cli.display.progress import progress_on_terminal
from memhtml.cli.invocation import current_invocation, current_store
from memhtml.cli.options import HOST_NAMES
from memhtml.cli.output import respond
from memhtml.shared.printable import one_line, printable

if TYPE_CHECKING:
    from memhtml.api.setup import SetupReport
    from memhtml.setup.planning import SetupPlan


@click.command(
    "setup",
    cls=Command,
    responds="setup.report",
    examples=["setup", "setup --yes", "setup --repo ~/notes", "setup --undo"],
)
@click.option("--host", "names", type=HOST_NAMES, multiple=True, help="Only this host.")
@click.option("--yes", is_flag=True, help="Do it without asking. Otherwise it only previews.")
@click.option("--undo", is_flag=True, help="Remove what setup added. The index stays.")
def command(*, names: tuple[str, ...], yes: bool, undo: bool) -> None:
    """Add the hooks and the MCP server to the agents on this machine, and index their sessions."""
    from memhtml.api.setup import SetupReport

    plan = current_store().setup.plan(names or None, undo=undo)
    if not yes and current_invocation().can_ask and (plan.edits_settings or not undo):
        click.echo("".join(f"{line}\n" for line in _changes(plan)), nl=False)
        if click.confirm(_question(plan)):
            report = _apply(plan)
            respond(report, _outcome(report))
        else:
            click.echo("Nothing was changed.")
        return
    report = _apply(plan) if yes else SetupReport(applied=False, plan=plan)
    respond(report, _screen(report))


def _question(plan: "SetupPlan") -> str:
    if plan.undo:
        return "Remove these?"
    return "Make these changes, and index?" if plan.edits_settings else "Index now?"


def _apply(plan: "SetupPlan") -> "SetupReport":
    with progress_on_terminal("Reading transcripts") as progress:
        return current_store().setup.apply(plan, progress=progress)


def _screen(report: "SetupReport") -> Lines:
    yield from _changes(report.plan)
    yield from _outcome(report)


def _changes(plan: "SetupPlan") -> Lines:
    for (host, path), changes in groupby(plan.changes, lambda change: (change.host, change.path)):
        yield f"{bold(hosts.named(host).label)}  {accent(one_line(short_path(path)))}"
        for change in changes:
            yield f"  {change.action:<9}  {change.entry:<16}  {dim(printable(change.command))}"
    if plan.changes:
        yield ""
    for note in plan.notes:
        yield from wrapped(note)
        yield ""


def _outcome(report: "SetupReport") -> Lines:
    plan = report.plan
    if plan.undo and not plan.changes:
        yield "Setup has added nothing that is still there."
    elif not report.applied:
        yield "Nothing was changed; --yes does it."
    elif plan.undo:
        yield "Done. The index stays, and so does any line in your crontab."
    elif report.indexed:
        read = report.indexed.files_seen - report.indexed.files_failed
        yield f"Indexed {counted(read, 'transcript')}."
        if plan.edits_settings:
            yield "Restart your agents to load the changes; `memhtml setup --undo` removes them."
    if plan.cron:
        yield "\nTo index hourly as well, add this line with `crontab -e`:"
        yield printable(plan.cron)
