"""The coordinator: it queues batches, stores what workers find, and gives lost work out again.

Only the database is trusted. After any doubt about Redis, every job is called off, and what is
still unsettled is queued afresh.
"""

import asyncio
import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Final

import structlog
from redis.asyncio import Redis

from common.errors import ObservatoryError
from common.redis import REDIS_ERRORS, Absence
from common.tasks import alongside
from prober.loop.witnesses import Outage
from prober.loop.work import HostWork
from scheduler.fleet import leases
from scheduler.fleet.batch import Batch, Ending
from scheduler.fleet.jobs import Jobs
from scheduler.ledger import Ledger
from scheduler.outbox import Findings
from scheduler.progress import Progress
from storage import stream

MOST_CRASHES: Final = 3  # in a row, with no URL settled in between
_QUEUE_DEPTH: Final = 32
_BATCH_URLS: Final = (50, 500)
_STEP_SECONDS: Final = 0.1
_WORKERS_STOP_WITHIN: Final = 2.0
_SIGN_OF_LIFE: Final = 3.0
_NO_WORKER: Final = "waiting for a worker: start `observatory worker`"
log: Final = structlog.get_logger()


@dataclass(frozen=True)
class _Job:
    first: int  # its URLs' positions
    last: int
    urls: int
    host: str
    crashes: int = 0
    seen: float = 0.0  # in the queue, when no worker has begun it


class _Forgotten(Exception):
    """Redis no longer knows of our jobs."""


async def probe_on_workers(
    ledger: Ledger, redis: Redis, jobs: Jobs, show: Callable[[Progress], None]
) -> None:
    """Until every URL is settled or the window closes. Raises Outage."""
    coordinator = _Coordinator(ledger, redis, jobs)
    show(first := await ledger.progress())
    try:
        async with alongside(ledger.keep_showing(show, lambda: coordinator.note)):
            await coordinator.run(first.leading)
    finally:
        with suppress(*REDIS_ERRORS):
            async with asyncio.timeout(_WORKERS_STOP_WITHIN + 1):
                await coordinator.stop()


class _Coordinator:
    def __init__(self, ledger: Ledger, redis: Redis, jobs: Jobs) -> None:
        self._ledger, self._redis, self._rq, self._cycle = ledger, redis, jobs, ledger.cycle
        self._key = f"{self._cycle.id}@{self._cycle.started_at.timestamp()}"
        self._deadline = self._cycle.deadline.timestamp()
        self._token = f"{self._key} {secrets.token_hex(8)}"
        self._jobs: dict[str, _Job] = {}
        self._unqueued: int | None = 1  # the first position that no job has had
        self._given_up: list[str] = []
        self._leading: list[str] = []
        self._removed: tuple[str, ...] = ()
        self._clock_offset = 0.0
        self._offline_since: float | None = None
        self.note: str | None = None

    async def run(self, leading: list[str]) -> None:
        self._leading = leading
        absence, doubt = Absence("the cycle waits for it"), False
        while time.time() < self._deadline:
            try:
                await self._begin(doubt)
                absence.ended()
                await self._oversee()
                break
            except _Forgotten:
                log.warning("Redis has lost the cycle's jobs: queueing what is left again")
            except REDIS_ERRORS as error:
                absence.began(error)
                self.note = "waiting for Redis"
                await asyncio.sleep(0.5)
            doubt = True
        if self._given_up:
            raise ObservatoryError("\n".join([*self._given_up, "`observatory run` tries again"]))

    async def stop(self) -> None:
        """Call off what is left, and store what workers had found."""
        if not await leases.step_down(self._redis, self._token):
            return
        await asyncio.to_thread(self._rq.clear)
        if self._jobs:
            await asyncio.sleep(_WORKERS_STOP_WITHIN)
            await self._store_findings()

    async def _begin(self, doubt: bool) -> None:
        await self._refuse_to_share()
        doubt |= await leases.take_charge(self._redis, self._token)
        await asyncio.to_thread(self._rq.clear)
        if doubt:  # let workers stop and report, or their last results would be asked for again
            await asyncio.sleep(_WORKERS_STOP_WITHIN)
        await self._store_findings()
        self._jobs, self._unqueued, self._given_up = {}, 1, []
        await leases.announce_removals(self._redis, self._removed)

    async def _refuse_to_share(self) -> None:
        """The database's lock keeps out a second `run` of its own, but not another database's."""
        token, _ = await leases.in_charge(self._redis)
        if token and not token.startswith(f"{self._key} "):
            await asyncio.sleep(_SIGN_OF_LIFE)
            token, silent_for = await leases.in_charge(self._redis)
            if token and silent_for < _SIGN_OF_LIFE:
                raise ObservatoryError(
                    "another database's cycle is running on this Redis: "
                    "check OBSERVATORY_DATABASE_URL, or wait for that cycle to end"
                )

    async def _oversee(self) -> None:
        while self._jobs or self._unqueued:
            if time.time() > self._deadline + _WORKERS_STOP_WITHIN:
                return
            fleet = await leases.survey(self._redis)
            if fleet.token != self._token:
                raise _Forgotten
            self._clock_offset = fleet.now - time.time()
            self._judge_workers(fleet)
            if (removed := await self._ledger.new_removals()) is not None:
                self._removed = removed.entries
                await leases.announce_removals(self._redis, self._removed)
            endings = {**self._lost(fleet), **await self._store_findings()}
            for name, ending in endings.items():
                await self._close(name, ending)
            await self._fill_queue(_QUEUE_DEPTH - len(fleet.queued))
            await asyncio.sleep(_STEP_SECONDS)

    def _judge_workers(self, fleet: leases.Survey) -> None:
        if not fleet.workers and self.note != _NO_WORKER:
            log.warning(_NO_WORKER)
        self.note = None if fleet.workers else _NO_WORKER
        if not 0 < fleet.workers <= fleet.offline:
            self._offline_since = None
            return
        self.note = "paused: every worker's network seems to be out"
        self._offline_since = self._offline_since or fleet.now
        if fleet.now - self._offline_since > (patience := self._ledger.settings.outage_patience):
            raise Outage(f"no worker has reached any host for {patience:g} s")

    def _lost(self, fleet: leases.Survey) -> dict[str, str]:
        lost = {}
        for name, job in self._jobs.items():
            if name in fleet.queued:
                self._jobs[name] = replace(job, seen=fleet.now)
            elif fleet.now > (fleet.leases.get(name) or job.seen + leases.LEASE_SECONDS):
                lost[name] = "its worker died or froze"
        return lost

    async def _store_findings(self) -> dict[str, str]:
        """Move the stream into the database, and say which jobs have ended."""
        ended: dict[str, str] = {}
        while entries := await stream.oldest(self._redis):
            findings = Findings()
            for entry in entries:
                found = Findings.from_json(entry.findings)
                ended |= found.ended
                if entry.cycle == self._key:
                    findings.absorb(found)
            await self._ledger.record(findings)
            await stream.discard(self._redis, entries)
            if len(entries) < stream.ENTRIES_PER_READ:
                break
        return ended

    async def _close(self, name: str, ending: str) -> None:
        if (job := self._jobs.pop(name, None)) is None:
            return
        await leases.call_off(self._redis, name)
        left = await self._ledger.pending(job.first, job.last, job.urls)
        if ending != Ending.DONE:
            await asyncio.to_thread(self._rq.forget, name)
        if not left or time.time() > self._deadline - 1:
            return
        crashes = job.crashes if sum(len(work.targets) for work in left) == job.urls else 0
        crashes += ending not in (Ending.OFFLINE, Ending.STOPPED)
        if crashes < MOST_CRASHES:
            log.warning("giving a job out again", job=name, why=ending)
            await self._enqueue(left, crashes, at_front=True)
            return
        message = (
            f"job {name} ({job.urls:,} URLs, beginning with {job.host}) "
            f"crashed {crashes} times in a row: {ending}"
        )
        log.error(message)
        self._given_up.append(message)

    async def _fill_queue(self, room: int) -> None:
        least, most = _BATCH_URLS
        size = min(max(self._cycle.sample_size // 100, least), most)
        while self._unqueued and (room := room - 1) >= 0:
            hosts = await self._ledger.pending(self._unqueued, self._cycle.sample_size, size)
            self._unqueued = (await self._enqueue(hosts)).last + 1 if hosts else None

    async def _enqueue(
        self, hosts: list[HostWork], crashes: int = 0, at_front: bool = False
    ) -> _Job:
        positions = [target.position for work in hosts for target in work.targets]
        now = time.time()
        job = _Job(min(positions), max(positions), len(positions), hosts[0].host, crashes)
        name = f"cycle-{self._cycle.id}-urls-{job.first}-to-{job.last}-{secrets.token_hex(3)}"
        names = {work.host for work in hosts}
        paces = await self._ledger.paces()
        batch = Batch(
            id=name,
            cycle=self._key,
            deadline=self._deadline + self._clock_offset,
            hosts=hosts,
            leading=self._leading,
            # A resting host may be reached by another's redirect.
            paces={host: x for host, x in paces.items() if host in names or x.rest_until > now},
            controls=await self._ledger.controls(),
            terms=self._ledger.settings.measuring_terms(),
        )
        await leases.want(self._redis, name)
        await asyncio.to_thread(self._rq.enqueue, batch, at_front=at_front)
        self._jobs[name] = replace(job, seen=time.time() + self._clock_offset)
        return job
