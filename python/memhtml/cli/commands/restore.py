"""`memhtml restore`"""

from typing import TYPE_CHECKING

import click

from memhtml.cli.command import Command
from memhtml.cli.display.layout import (
    Lines,
    accent,
    clipped,
    counted,
    short_id,
    table,
    width,
    wrapped,
)
from memhtml.cli.display.progress import progress_on_terminal
from memhtml.cli.display.sessions import headline
from memhtml.cli.invocation import current_invocation, current_store
from memhtml.cli.output import respond
from memhtml.shared.printable import one_line

if TYPE_CHECKING:
    from memhtml.backup.restoring import Restoration


@click.command(
    "restore",
    cls=Command,
    responds="store.restored",
    examples=["restore ~/laptop.memhtml", "restore runner.memhtml --yes"],
)
@click.argument("file", type=click.Path())
@click.option("--yes", is_flag=True, help="Remove what the backup has forgotten, without asking.")
def command(file: str, yes: bool) -> None:
    """Merge a backup into the store.

    It adds what is missing from FILE. What either side forgot stays forgotten.
    """
    result = _restore(file, may_forget=yes)
    if result.status == "preview" and current_invocation().can_ask:
        click.echo("\n".join(_preview(result)))
        if not click.confirm("Forget them here too, and restore?"):
            return
        result = _restore(file, may_forget=True)
    respond(result, _screen(result))


def _restore(file: str, *, may_forget: bool) -> "Restoration":
    with progress_on_terminal("Restoring sessions") as progress:
        return current_store().restore(file, may_forget=may_forget, progress=progress)


def _screen(result: "Restoration") -> Lines:
    if result.status == "preview":
        yield from _preview(result)
        yield "Nothing was restored or removed; --yes does both."
        return
    added = _amounts(
        ("session", result.sessions_added),
        ("turn", result.turns_added),
        ("memory file", len(result.memories_added)),
        ("commit", result.commits_added),
        ("link", result.links_added),
        ("rule", result.rules_added),
    )
    updated = _amounts(
        ("session", result.sessions_updated), ("memory file", len(result.memories_updated))
    )
    yield from table(
        [
            ("added", added or "nothing"),
            ("updated", updated),
            ("retired", _amounts(("memory file", len(result.memories_retired)))),
            ("forgot", _removed(result)),
            ("lifted", _amounts(("rule", result.rules_lifted))),
            ("to review", ", ".join(result.unreviewed_runs) or None),
        ]
    )
    if result.memories_differing:
        yield "\nThese memories differ in the backup, and were kept as they are here:"
        yield from (f"  {one_line(path)}" for path in result.memories_differing)


def _preview(result: "Restoration") -> Lines:
    yield from wrapped(f"The backup has forgotten what this store still has: {_removed(result)}.")
    yield from map(headline, result.forgotten_sessions)
    for turn in result.forgotten_turns:
        text = clipped(one_line(turn.opening), max(width() - 36, 20))
        place = f"{accent(short_id(turn.session_id))}  turn {short_id(turn.uuid)}"
        yield f"{place}  {turn.role}: {text}"


def _removed(result: "Restoration") -> str | None:
    sessions, turns = len(result.forgotten_sessions), len(result.forgotten_turns)
    return _amounts(("session", sessions), ("turn", turns))


def _amounts(*amounts: tuple[str, int]) -> str | None:
    return ", ".join(counted(count, noun) for noun, count in amounts if count) or None
