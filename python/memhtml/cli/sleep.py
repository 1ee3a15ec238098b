"""`memhtml sleep …`"""

from typing import Any

import click

from memhtml.cli.call import current_call, store_root
from memhtml.cli.framework import Group, command

sleep = Group(
    "sleep",
    help="Turn unread sessions into memories, and review them.",
    examples=["sleep run --dry-run", "sleep review sleep/2026-08-01"],
)


@command(sleep, "run", "sleep.report", "sleep run --dry-run", "sleep run --agent ~/bin/distil")
@click.option(
    "--phases",
    type=click.Choice(["trace-consolidation"]),
    expose_value=False,
    help="The phase to run. There is one.",
)
@click.option("--agent", "agent_command", metavar="COMMAND", help="The agent, over MEMHTML_AGENT.")
@click.option(
    "--trace-sessions", type=click.IntRange(0), default=10, metavar="N", help="Fewer than ten."
)
@click.option("--project", metavar="DIR", help="Only sessions started in or below it.")
@click.option("--dry-run", is_flag=True, help="List the batch and start no agent.")
@click.option(
    "--budget",
    type=click.IntRange(1000),
    default=200_000,
    show_default=True,
    metavar="CHARS",
    help="The dialogue to hand over at most.",
)
@click.option(
    "--timeout",
    type=click.IntRange(1),
    default=900,
    show_default=True,
    metavar="SECONDS",
    help="The agent's time limit.",
)
def run(**flags: Any) -> object:
    """Hand unread sessions to an agent; commit what clears the bar."""
    from memhtml.sleep.consolidation import consolidate

    report = consolidate(store_root(), **flags)
    current_call().exit_code = int(bool(report.failed_phases))
    return report


@command(sleep, "status", "sleep.report", "sleep status")
def status() -> object:
    """Show the latest run, and those that await review."""
    from memhtml.sleep.review import sleep_status

    return sleep_status(store_root())


@command(sleep, "review", "sleep.review", "sleep review sleep/2026-08-01 --diff")
@click.argument("run")
@click.option("--diff", is_flag=True, help="Add the patch.")
def review(run: str, diff: bool) -> object:
    """Show each claim of RUN with its quotes."""
    from memhtml.sleep.review import review_run

    return review_run(store_root(), run, with_diff=diff)


@command(sleep, "merge", "sleep.merge", "sleep merge sleep/2026-08-01")
@click.argument("run")
def merge(run: str) -> object:
    """Land the memories of RUN. Exits 1 if that is refused."""
    from memhtml.sleep.merging import merge_run

    merged = merge_run(store_root(), run)
    current_call().exit_code = int(not merged.merged)
    return merged


@command(sleep, "discard", "sleep.discard", "sleep discard sleep/2026-08-01")
@click.argument("run")
def discard(run: str) -> object:
    """Drop RUN, so that its sessions are offered again."""
    from memhtml.sleep.review import discard_run

    return discard_run(store_root(), run)
