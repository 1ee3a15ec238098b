"""Where sessions ran, and regions of directories to choose them by."""

import sqlite3
from collections.abc import Collection, Iterable
from typing import NamedTuple

from memhtml import hosts
from memhtml.hosts.folder_names import folder_name
from memhtml.shared.recorded_paths import comparable
from memhtml.storage.database import IN_LIST, as_list

_WITHOUT_DIRECTORY = [host.name for host in hosts.ALL if not host.records_directory]


class SqlCondition(NamedTuple):
    """A condition on `archived_sessions`, and its values."""

    sql: str
    parameters: list[object]


class Place(NamedTuple):
    """Where a session ran."""

    host: str
    slug: str
    cwd: str | None

    @property
    def folder(self) -> str:
        """Where the host records no directory: the name that stands for one. Otherwise empty."""
        return folder_name(self.slug) if self.host in _WITHOUT_DIRECTORY else ""

    def plain(self) -> "Place":
        """Without the slug, where the directory says it all: one directory may have many."""
        return self._replace(slug="") if self.cwd else self


def archived_places(db: sqlite3.Connection) -> set[Place]:
    """Those of all the sessions in the archive, each in its `plain` form."""
    rows = db.execute("SELECT DISTINCT host, iif(cwd != '', '', slug), cwd FROM archived_sessions")
    return {Place(host=host, slug=slug, cwd=cwd) for host, slug, cwd in rows}


class Region:
    """Some directories, and as a rule all that is below them."""

    def __init__(
        self, directories: Collection[str], *, or_below: bool = True, folders: Iterable[str] = ()
    ) -> None:
        """`folders` are names of hosts' folders that belong to it, besides its directories'."""
        self._or_below = or_below
        self._prefixes = tuple(map(comparable, directories))
        names = filter(None, [*map(folder_name, directories), *folders])
        self._folder_prefixes = tuple(f"{name}-" for name in names)

    def contains(self, path: str) -> bool:
        """Whether a path is in or below one of its directories."""
        return comparable(path).startswith(self._prefixes)

    def holds(self, place: Place) -> bool:
        """Whether a session that ran there belongs to it."""
        if place.cwd:
            own, prefixes = comparable(place.cwd), self._prefixes
        else:
            own, prefixes = f"{place.folder}-", self._folder_prefixes
        return own.startswith(prefixes) if self._or_below else own in prefixes

    def as_sql(self, places: Iterable[Place]) -> SqlCondition:
        """A condition that holds for the sessions of those of the places that belong to it."""
        held = list(filter(self.holds, places))
        directories = as_list(place.cwd for place in held if place.cwd)
        slugs = as_list(place.slug for place in held if not place.cwd)
        return SqlCondition(
            sql=f"(cwd {IN_LIST} OR cwd IS NULL AND slug {IN_LIST} AND host {IN_LIST})",
            parameters=[directories, slugs, as_list(_WITHOUT_DIRECTORY)],
        )
