"""How long a host keeps transcripts."""

import os
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from memhtml.errors import StorageError
from memhtml.hosts import Host
from memhtml.hosts.wiring import HostSetting
from memhtml.setup.document import SettingsDocument, path_of


class Retention(NamedTuple):
    """After how long a host deletes a transcript."""

    days: float
    set_in: str | None
    """The file that says so. None stands for the host's default."""


def retention_of(host: Host, directories: Iterable[str]) -> Retention | None:
    """The shortest that applies, given where its sessions ran. None if it deletes nothing."""
    if not (setting := host.wiring.retention_days):
        return None
    usual = _given(setting, [path_of(host, setting.file)])
    if not usual and (days := _as_days(setting.default)):
        usual = Retention(days=days, set_in=None)
    # A host that starts in a project deletes the transcripts of all others by its setting.
    in_projects = (
        _given(setting, [os.path.join(directory, name) for name in setting.in_project])
        for directory in sorted(filter(os.path.isabs, directories))
    )
    return min(filter(None, [usual, *in_projects]), key=lambda each: each.days, default=None)


def _given(setting: HostSetting, paths: Iterable[str]) -> Retention | None:
    """What the first of these files says that has a valid value."""
    for path in filter(os.path.isfile, paths):
        with suppress(StorageError):
            if days := _as_days(SettingsDocument(path, setting.file).get(setting.keys)):
                return Retention(days=days, set_in=path)
    return None


def _as_days(value: object) -> float | None:
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    return value if 0 < value < 1e15 else None
