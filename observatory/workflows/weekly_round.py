"""The scheduler: refresh the census, run a cycle, export the site, and wait for the next time."""

import asyncio
import time
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Final

import structlog

from census.collectors import all_collectors
from common.errors import ObservatoryError
from common.redis import refuse_wrong_password
from common.tasks import alongside
from common.text import printable, without_passwords
from observatory.workflows.collect_census import collect_census
from observatory.workflows.export_site import Exporter
from observatory.workflows.import_census import import_census
from observatory.workflows.read_github import enrich_repositories
from observatory.workflows.run_cycle import in_charge, next_cycle
from prober.client import Client
from prober.settings import ProberSettings
from publish.figures.health import SCHEDULE
from scheduler.sampling import Extent
from scheduler.settings import ScheduleSettings
from scheduler.weekly.clock import Schedule, is_time_to_collect
from storage.cycles import Cycle, Hold, Status, newest_cycle
from storage.database import Database
from storage.locks import Locked
from storage.snapshots import current_snapshot
from storage.state import recall, remember

_POLL_SECONDS: Final = 2.0
_FIRST_RETRY: Final = 5.0
_LAST_RETRY: Final = 3600.0
_LONGEST_ENRICHING: Final = 8 * 3600.0
log: Final = structlog.get_logger()


class Scheduler:
    """`database` opens it, so that the scheduler can start before its server has."""

    def __init__(
        self,
        database: Callable[[], Database],
        settings: ProberSettings,
        terms: ScheduleSettings,
        extent: Extent,
    ) -> None:
        self._database, self._settings, self._terms, self._extent = (
            database,
            settings,
            terms,
            extent,
        )
        self._schedule = Schedule(terms.schedule, terms.timezone)
        self._exporter = terms.export_dir and Exporter(
            database, terms.export_dir, settings.do_not_list
        )
        self._said = ""

    async def keep_time(self) -> None:
        """Until cancelled. No failure ends it: each is logged, and tried again later."""
        if self._settings.redis_url:
            await refuse_wrong_password(self._settings.redis_url)
        async with alongside(*([self._exporter.keep_up()] if self._exporter else [])):
            await self._keep_time()

    async def run_now(self) -> Cycle:
        async with in_charge(self._database(), self._settings) as client:
            cycle = await self._run(client)
            await self._export()
            await self._enrich(client, cycle)
        await self._export()
        return cycle

    async def _keep_time(self) -> None:
        retry = _FIRST_RETRY
        while True:
            try:
                pause, retry = await self._run_if_owed(), _FIRST_RETRY
            except Locked as error:
                self._say(f"standing by: {error}")
                pause = _POLL_SECONDS
            except Exception as error:
                unforeseen = not isinstance(error, ObservatoryError)
                log.error(str(error), retry_in_seconds=retry, exc_info=unforeseen)
                pause, retry = retry, min(retry * 2, _LAST_RETRY)
            await asyncio.sleep(pause)

    async def _run_if_owed(self) -> float:
        """Gives the seconds to wait before looking again."""
        if not await asyncio.to_thread(self._is_owed):
            return _POLL_SECONDS
        async with in_charge(self._database(), self._settings) as client:
            if not await asyncio.to_thread(self._is_owed):  # another scheduler was quicker
                return _POLL_SECONDS
            cycle = await self._run(client)
            await self._enrich(client, cycle)
        return self._settings.outage_patience if cycle.hold == Hold.OUTAGE else 0

    def _is_owed(self) -> bool:
        now = datetime.now(UTC)
        with self._database().read() as connection:
            newest, stored = newest_cycle(connection), recall(connection, SCHEDULE) or {}
        first_seen = datetime.fromisoformat(stored["first_seen"]) if stored else now
        next_run = self._schedule.next_run(first_seen, newest.started_at if newest else None)
        coming = next_run if next_run > now else self._schedule.next_after(now)
        times = {"first_seen": first_seen.isoformat(), "next_run": coming.isoformat()}
        if times != stored:
            with self._database().write() as connection:
                remember(connection, SCHEDULE, times)
        if newest and newest.status == Status.HELD and newest.hold == Hold.SUSPECT:
            self._say(f"no cycle starts until cycle {newest.id} is accepted or abandoned")
            return False
        if now >= next_run or (newest and newest.status in (Status.RUNNING, Status.HELD)):
            return True
        self._say(f"the next cycle starts at {next_run:%Y-%m-%d %H:%M} UTC")
        return False

    async def _run(self, client: Client) -> Cycle:
        database = self._database()
        cycle = await next_cycle(
            database, client, self._extent, lambda: self._refresh_census(client)
        )
        report = log.info if cycle.status == Status.COMPLETE else log.warning
        report(f"cycle {cycle.id} is {cycle.status}" + (f": {cycle.note}" if cycle.note else ""))
        return cycle

    async def _refresh_census(self, client: Client) -> str | None:
        """What went wrong, if the stored census must do instead."""
        database = self._database()
        with database.read() as connection:
            stored = current_snapshot(connection)
        try:
            if self._terms.census:
                await import_census(database, client, self._terms.census)
            elif is_time_to_collect(stored, datetime.now(UTC)):
                log.info("collecting the census")
                await collect_census(database, client)
        except ObservatoryError as error:
            if stored is None:
                raise
            log.warning("going on with the stored census", error=str(error))
            return printable(without_passwords(str(error)))
        return None

    def _is_collected(self) -> bool:
        """Whether the census is our own collectors' work, whose facts we keep up to date."""
        with self._database().read() as connection:
            snapshot = current_snapshot(connection)
        sources = snapshot.sources if snapshot and not self._terms.census else []
        return any(source["name"] in all_collectors() for source in sources)

    async def _enrich(self, client: Client, cycle: Cycle) -> None:
        """After the cycle, since it takes hours and no measurement depends on it."""
        if cycle.status != Status.COMPLETE or not self._is_collected():
            return
        until_next = self._schedule.next_after(datetime.now(UTC)).timestamp() - time.time()
        seconds = min(until_next, _LONGEST_ENRICHING)
        done = await enrich_repositories(self._database(), client, seconds=seconds)
        log.info("read repositories' facts", read=done.refreshed, left=done.left, stop=done.stopped)
        if self._exporter and done.refreshed:
            self._exporter.mark_outdated()

    async def _export(self) -> None:
        if self._exporter:
            await self._exporter.catch_up()

    def _say(self, message: str) -> None:
        if message != self._said:
            log.info(message)
        self._said = message
