"""`memhtml backup`"""

from typing import TYPE_CHECKING

import click

from memhtml.cli.command import Command
from memhtml.cli.display.layout import Lines, counted, short_path, size, table
from memhtml.cli.display.progress import progress_on_terminal
from memhtml.cli.freshness import refresh_option, tell_freshness
from memhtml.cli.invocation import current_store
from memhtml.cli.output import respond

if TYPE_CHECKING:
    from memhtml.backup.saving import Backup


@click.command("backup", cls=Command, responds="store.backup", examples=["backup ~/laptop.memhtml"])
@click.argument("file", type=click.Path())
@refresh_option
def command(file: str, refresh: bool) -> None:
    """Write all that cannot be rebuilt to one private file.

    FILE is replaced only if it is an earlier backup.
    """
    with progress_on_terminal("Saving sessions") as progress:
        backup = current_store().backup(file, refresh=refresh, progress=progress)
    tell_freshness(backup.freshness)
    respond(backup, _screen(backup))


def _screen(backup: "Backup") -> Lines:
    yield from table(
        [
            ("file", f"{short_path(backup.path)} ({size(backup.size)})"),
            ("sessions", f"{backup.sessions:,}, with {counted(backup.turns, 'turn')}"),
            ("memories", f"{backup.memories:,}"),
            ("history", counted(backup.commits, "commit") if backup.commits else None),
            ("to review", ", ".join(backup.unreviewed_runs) or None),
            ("links", f"{backup.links:,}"),
            ("forgotten", counted(backup.rules, "rule") if backup.rules else None),
        ]
    )
