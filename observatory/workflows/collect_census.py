"""Collecting a census and storing it: what `collect` and the scheduler both do."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from census.collection.harvest import Collector
from census.collection.refreshing import refreshed
from census.collection.running import Attempt, Progress, run_collectors
from census.collectors import all_collectors
from census.listing import Census
from census.settings import CollectorSettings
from common.errors import InputError
from prober.client import Client
from prober.do_not_list import DoNotList
from prober.settings import ProberSettings
from storage.database import Database
from storage.snapshots import Snapshot, current_snapshot, store_snapshot, stored_census


@dataclass(frozen=True)
class Collected:
    census: Census
    snapshot: Snapshot | None  # None if there has never been a listing to store
    attempted: list[str]
    failed: dict[str, str]  # by source: why it is stale

    @property
    def all_failed(self) -> bool:
        return len(self.failed) == len(self.attempted)


def chosen_collectors(names: Sequence[str] = ()) -> list[Collector]:
    """All of them, if none is named."""
    known = all_collectors()
    if unknown := [name for name in names if name not in known]:
        raise InputError(f"there is no source {unknown[0]!r}; choose from {', '.join(known)}")
    return [collector for name, collector in known.items() if name in names or not names]


async def collect_census(
    database: Database,
    client: Client,
    *,
    sources: Sequence[str] = (),
    settings: CollectorSettings | None = None,
    accept_shrink: bool = False,
    fallback: Census | None = None,
    on_progress: Callable[[Progress], None] = lambda _: None,
) -> Collected:
    """Make the result the current snapshot. A source's failure is part of it, and never raised.

    `fallback` stands for the previous census while the database has none.
    """
    attempts = await run_collectors(
        chosen_collectors(sources),
        client,
        settings or CollectorSettings.load(),
        on_progress=on_progress,
    )
    return await asyncio.to_thread(
        store_attempts, database, attempts, client.settings, accept_shrink, fallback
    )


def store_attempts(
    database: Database,
    attempts: Sequence[Attempt],
    settings: ProberSettings,
    accept_shrink: bool = False,
    fallback: Census | None = None,
) -> Collected:
    # Read only now: an import or a removal may have come while we were collecting.
    with database.read() as connection:
        snapshot = current_snapshot(connection)
    census = refreshed(
        stored_census(database, snapshot) if snapshot else fallback or Census([]),
        attempts,
        precedence={name: item.precedence for name, item in all_collectors().items()},
        removed=DoNotList.read(settings.do_not_list),
        accept_shrink=accept_shrink,
    )
    if snapshot or census.listings:
        snapshot = store_snapshot(database, census, allowed=settings.allow_networks)
    attempted = [attempt.source for attempt in attempts]
    failed = {x.name: x.error for x in census.sources if x.error and x.name in attempted}
    return Collected(census, snapshot, attempted, failed)
