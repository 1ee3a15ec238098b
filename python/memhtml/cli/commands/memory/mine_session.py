"""`memhtml memory mine-session`"""

import os
from datetime import datetime
from typing import TYPE_CHECKING

import click

from memhtml import hosts
from memhtml.api.mining import Mining
from memhtml.cli.agent_options import AGENT_VALUES, agent_limit_options
from memhtml.cli.command import Command
from memhtml.cli.display.facts import FactRow, fact_table, paragraph
from memhtml.cli.display.layout import Lines, bold
from memhtml.cli.display.markdown import inline, markdown_table
from memhtml.cli.invocation import current_invocation
from memhtml.cli.options import time_option
from memhtml.cli.output import respond, tell
from memhtml.errors import InvalidInputError
from memhtml.shared import instants
from memhtml.shared.printable import one_line

if TYPE_CHECKING:
    from memhtml.mining.miner import Mined

_READ_HOSTS = ", ".join(host.name for host in hosts.ALL)
_OPT_IN = """\
> Mining reads your session transcript files. Re-run with
> --confirm-transcript-access to proceed. The flag is per-invocation
> and not persisted."""
_OVER_THE_CAP = """\
> ⚠️  Miner produced > 5 facts. Tighten patterns or narrow --since.
>     Showing the first 5; the rest are dropped.
"""


@click.command(
    "mine-session",
    cls=Command,
    responds="memory.mined",
    examples=[
        "memory mine-session --confirm-transcript-access --since 30d",
        "memory mine-session --confirm-transcript-access --commit-intake",
        "memory mine-session --confirm-transcript-access --agent ~/bin/judge",
    ],
)
@time_option("--since", "Mine turns at or after this time. Default: 14d.")
@click.option(
    "--confirm-transcript-access", is_flag=True, help="Allow this one run to read transcripts."
)
@click.option("--preview", is_flag=True, help="Print the facts and write nothing. The default.")
@click.option("--commit-intake", is_flag=True, help="Append them to agents/memory/intake/.")
# Any other name is answered with how to record facts by hand, so this is no `Choice`.
@click.option("--host", metavar="NAME", help=f"One of: {_READ_HOSTS}. Default: detected.")
@click.option("--session-id", metavar="ID", help="Mine one session: its id or a prefix.")
@click.option("--agent", metavar="COMMAND", help=f"Send your sentences to a judge: {AGENT_VALUES}.")
@agent_limit_options
def command(
    *,
    since: datetime | None,
    confirm_transcript_access: bool,
    preview: bool,
    commit_intake: bool,
    host: str | None,
    session_id: str | None,
    agent: str | None,
    budget: int,
    timeout: int,
) -> None:
    """Find up to five lasting facts in what you typed in this project."""
    if preview and commit_intake:
        raise InvalidInputError("--preview and --commit-intake are mutually exclusive")
    mined = Mining(store=current_invocation().repo).mine(
        confirm_transcript_access=confirm_transcript_access,
        since=since,
        host=host,
        session_id=session_id,
        commit_intake=commit_intake,
        agent=agent,
        budget=budget,
        timeout=timeout,
    )
    respond(mined, _screen(mined))


def _screen(run: "Mined") -> Lines:
    if run.status == "confirmation-required":
        yield _OPT_IN
    elif run.status == "not-supported-on-this-host":
        yield (
            f"> No TranscriptAdapter for host={inline(run.host)}. Phase 1 supports: {_READ_HOSTS}."
        )
        yield "> Use /memory propose to record signals manually."
        yield "> not-supported-on-this-host"
        yield "> In a shell: memhtml memory propose --type TAG --key KEY --observation TEXT"
        if run.looked_in:
            yield one_line(f"> Found no session of {run.project} in {', '.join(run.looked_in)}")
    elif current_invocation().is_on_terminal:
        yield from _terminal_preview(run)
    else:
        yield from _markdown_preview(run)


def _markdown_preview(run: "Mined") -> Lines:
    if run.dropped:
        yield _OVER_THE_CAP
    yield f"## {inline(_title(run))}\n"
    if run.facts:
        rows = (
            (
                str(number),
                fact.tag,
                fact.key,
                fact.observation,
                instants.iso(instants.from_datetime(fact.ts)),
            )
            for number, fact in enumerate(run.facts, 1)
        )
        yield from markdown_table(("#", "Tag", "Key", "Observation", "Source turn"), rows)
    else:
        yield _no_signals(run)
    yield ""
    yield from _summary(run, stale=inline(", ".join(run.stale)))
    if run.files_written:
        yield from _appended(run, then="promote")
    elif run.facts:
        ids = "".join(
            f"\n  {number}: memhtml memory dismiss {fact.id}"
            for number, fact in enumerate(run.facts, 1)
        )
        tell(f"To turn a fact down:{ids}\n")


def _terminal_preview(run: "Mined") -> Lines:
    if run.dropped:
        yield _OVER_THE_CAP
    yield from (*map(bold, paragraph(_title(run))), "")
    rows = [
        FactRow(
            id=fact.id, tag=fact.tag, key=fact.key, observation=fact.observation, said_at=fact.ts
        )
        for fact in run.facts
    ]
    yield from fact_table(rows) if rows else paragraph(_no_signals(run))
    yield ""
    for line in _summary(run, stale=", ".join(run.stale)):
        yield from paragraph(line)
    if run.files_written:
        yield from _appended(run, then="review")
    elif run.facts:
        yield "\nNothing was saved. To keep these for review, run it again with --commit-intake."
        yield "To turn one down first: memhtml memory dismiss ID"


def _title(run: "Mined") -> str:
    since = run.since.date().isoformat() if run.since else ""
    project = os.path.basename(run.project or "")
    return f"Mining preview — {project} · since {since} · host={run.host}"


def _no_signals(run: "Mined") -> str:
    held = f"; {run.already_held} already held or dismissed" if run.already_held else ""
    return f"no signals in {run.sessions_read} session(s) and {run.turns_read} turn(s){held}"


def _summary(run: "Mined", *, stale: str) -> Lines:
    yield f"Schemas touched: {', '.join(run.schemas) or 'none'}"
    yield f"Stale curated entries (last_validated > 90d, not seen in 30d): {stale or 'none'}"
    if run.sentences_left_out:
        total = run.sentences_sent + run.sentences_left_out
        yield (
            f"Left out of the judge's prompt: the {run.sentences_left_out:,} least likely of "
            f"{total:,} sentences. Narrow --since or raise --budget."
        )


def _appended(run: "Mined", *, then: str) -> Lines:
    yield f"\n✅ Appended {len(run.facts)} intake lines across {len(run.files_written)} files."
    yield "   Next: /memory promote to lift validated lines into curated YAML."
    yield f"   In a shell: memhtml memory {then}"
