"""The options, and the types of value, that several commands share."""

from collections.abc import Callable
from datetime import datetime
from functools import wraps
from typing import Any, TypeVar, get_args

import click

from memhtml import hosts
from memhtml.shared import defaults, instants
from memhtml.traces.scope import Scope, Within

_Callback = TypeVar("_Callback", bound=Callable[..., Any])

HOST_NAMES = click.Choice(list(hosts.BY_NAME))

within_option = click.option(
    "--in",
    "within",
    type=click.Choice(get_args(Within)),
    default="all",
    show_default=True,
    help="head: titles and first prompts; prompts: later ones too; work: only what was done.",
)
_THROUGH = ("--until", "--as-of")
"""These reach to the end of a day or week that is named. Other times mean its start."""


class _Time(click.ParamType):  # type: ignore[type-arg, unused-ignore]
    name = "time"

    def __init__(self, *, end: bool) -> None:
        self._end = end

    def convert(
        self, value: str, param: click.Parameter | None, ctx: click.Context | None
    ) -> datetime | None:
        try:
            return instants.to_datetime(instants.parse(value, end=self._end)) if value else None
        except ValueError as error:
            self.fail(str(error), param, ctx)


def time_option(name: str, summary: str) -> Callable[[_Callback], _Callback]:
    """An option whose value is a time as `instants.parse` reads it, passed on as a `datetime`."""
    return click.option(name, type=_Time(end=name in _THROUGH), help=summary)


def directory_option(name: str, summary: str) -> Callable[[_Callback], _Callback]:
    """An option whose value is a directory. It need not exist, nor its name be UTF-8."""
    return click.option(name, type=click.UNPROCESSED, metavar="DIR", help=summary)


def with_options(command: _Callback, *options: Callable[[_Callback], _Callback]) -> _Callback:
    """Declares several options, in this order."""
    for option in reversed(options):
        command = option(command)
    return command


def session_scope_options(command: Callable[..., None]) -> Callable[..., None]:
    """Declares the filters of sessions, and the `limit` of a search."""
    limit = click.option(
        "--limit",
        default=defaults.SESSION_HITS,
        show_default=True,
        help="Sessions to list, 1 to 200.",
    )
    return with_options(command, session_filter_options, limit)


def session_filter_options(command: Callable[..., None]) -> Callable[..., None]:
    """Declares the filters of sessions, which the command gets as one `scope`."""

    @wraps(command)
    def with_scope(**values: Any) -> None:
        scope = Scope(**{name: values.pop(name) for name in Scope._fields})
        command(scope=scope, **values)

    read = ", ".join(host.name for host in hosts.ALL)
    return with_options(
        with_scope,
        time_option("--since", "Sessions started at or after: ISO-8601, 7d, yesterday, last week."),
        time_option("--until", "Sessions started at or before."),
        time_option("--active", "Sessions last active at or after."),
        directory_option("--cwd", "Sessions started in this directory."),
        click.option(
            "--project",
            type=click.UNPROCESSED,
            metavar="NAME|DIR",
            help="Sessions in or below it, worktrees too. A dot is this repository.",
        ),
        click.option("--branch", metavar="NAME", help="Sessions that were on this branch."),
        click.option(
            "--file",
            type=click.UNPROCESSED,
            metavar="PATH",
            help="Sessions that wrote or read it: a path, or the end of one.",
        ),
        click.option("--host", type=HOST_NAMES, metavar="HOST", help=f"One of: {read}."),
    )
