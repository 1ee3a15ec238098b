"""Sums up a whole store, across its features."""

from collections import defaultdict
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from memhtml.errors import MemhtmlError
from memhtml.memories.maintenance import (
    MemoryHealth,
    MemoryIndexStatus,
    index_status,
    memory_health,
)
from memhtml.setup.survey import WiredHost, lapse_warnings, survey_hosts
from memhtml.shared import log
from memhtml.storage.store_folder import StoreFolder
from memhtml.traces.archive import TRACES
from memhtml.traces.freshness import Freshness
from memhtml.traces.indexing import coverage
from memhtml.traces.places import archived_places
from memhtml.traces.status import count_sessions


class LastSleep(NamedTuple):
    """The latest sleep run."""

    run_id: str
    status: str
    started_at: datetime


class StoreStatus(NamedTuple):
    """A store at a glance."""

    health: MemoryHealth
    traces: int | None
    """The number of archived sessions, or None if the archive cannot be read."""
    last_sleep: LastSleep | None
    last_indexed: datetime | None
    """When an index run last ended, by hand, cron or hook. A refresh does not count."""
    hosts: tuple[WiredHost, ...]
    warnings: tuple[str, ...]
    """Of a lapse in indexing that may lose transcripts."""
    freshness: Freshness = Freshness()


class IndexStatus(NamedTuple):
    """What a store's indexes hold."""

    memory_index: MemoryIndexStatus
    traces: int | None
    freshness: Freshness = Freshness()


def pauses_in_indexing(store: StoreFolder) -> coverage.Pauses:
    """Ask before a refresh, which ends the latest. A fault in the archive is told of later."""
    with suppress(MemhtmlError):
        if TRACES.exists(store):
            with TRACES.read(store) as db:
                return coverage.pauses(db)
    return coverage.Pauses()


def store_status(store: StoreFolder, pauses: coverage.Pauses) -> StoreStatus:
    """Sums up the memories, the sessions, the last sleep run and the hosts."""
    from memhtml.sleep.runs import latest_run

    health, run = memory_health(store), latest_run(store)
    last_sleep = run and LastSleep(run_id=run.run_id, status=run.status, started_at=run.started_at)
    traces = _count_sessions(store)
    surveyed = survey_hosts(_directories_by_host(store) if traces else {})
    last_indexed = None if traces is None else _last_indexed(store)
    return StoreStatus(
        health=health,
        traces=traces,
        last_sleep=last_sleep,
        last_indexed=last_indexed,
        hosts=surveyed,
        warnings=tuple(lapse_warnings(surveyed, latest=pauses.latest, longest=pauses.longest)),
    )


def count_indexed(store: StoreFolder) -> IndexStatus:
    """Counts what the memory index and the archive hold."""
    return IndexStatus(memory_index=index_status(store), traces=_count_sessions(store))


def _directories_by_host(store: StoreFolder) -> dict[str, set[str]]:
    directories = defaultdict(set)
    with TRACES.read(store) as db:
        for place in archived_places(db):
            if place.cwd:
                directories[place.host].add(place.cwd)
    return directories


def _last_indexed(store: StoreFolder) -> datetime | None:
    if not TRACES.exists(store):
        return None
    with TRACES.read(store) as db:
        return coverage.last_run_at(db)


def _count_sessions(store: StoreFolder) -> int | None:
    # A fault in the archive must not hide the state of the memories.
    try:
        return count_sessions(store)
    except MemhtmlError as error:
        log.warn(str(error))
        return None
