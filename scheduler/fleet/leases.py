"""Who is alive, and which jobs are still wanted. RQ takes minutes to notice a dead worker.

One hash holds the coordinator's token and, per wanted job, the end of its lease. The hash expires
unless the coordinator renews it, so workers stop soon after their coordinator has died.
"""

import json
import time
from collections.abc import Collection, Sequence
from typing import Any, Final, NamedTuple

from redis.asyncio import Redis

LEASE_SECONDS: Final = 15
BEAT_SECONDS: Final = 1.0
UNATTENDED_SECONDS: Final = 45
QUEUE: Final = "observatory"
QUEUE_KEY: Final = f"rq:queue:{QUEUE}"
WORKERS_KEY: Final = "observatory:workers"  # scored by when each is presumed dead
_OFFLINE: Final = "observatory:workers:offline"
_JOBS: Final = "observatory:jobs"
_REMOVED: Final = "observatory:do-not-list"
_TOKEN: Final = "coordinator"

_BEAT: Final = """
local clock = redis.call('TIME')
local now = clock[1] + clock[2] / 1e6
local lease_end = now + ARGV[1]
for key = 2, 3 do redis.call('ZREMRANGEBYSCORE', KEYS[key], '-inf', now) end
redis.call('ZADD', KEYS[2], lease_end, ARGV[2])
redis.call('ZADD', KEYS[3], ARGV[3] == 'offline' and lease_end or 0, ARGV[2])
local renewed = {}
for i = 4, #ARGV do
  if redis.call('HEXISTS', KEYS[1], ARGV[i]) == 1 then
    redis.call('HSET', KEYS[1], ARGV[i], lease_end)
    table.insert(renewed, ARGV[i])
  end
end
return {tostring(now), redis.call('GET', KEYS[4]) or '[]', renewed}
"""


class Beat(NamedTuple):
    clock_offset: float  # Redis's clock less ours
    removed: bytes  # the do-not-list's entries, as JSON
    renewed: set[str]


class Survey(NamedTuple):
    now: float  # on Redis's clock, as the leases are
    token: str | None
    leases: dict[str, float]  # 0 until a worker has begun the job
    queued: set[str]
    workers: int
    offline: int


async def beat(redis: Redis, worker: str, jobs: Collection[str], *, offline: bool) -> Beat:
    """Say that a worker is alive, and renew those of its jobs that are still wanted."""
    keys = _JOBS, WORKERS_KEY, _OFFLINE, _REMOVED
    terms = LEASE_SECONDS, worker, "offline" if offline else "online"
    now, removed, renewed = await redis.eval(_BEAT, len(keys), *keys, *terms, *jobs)
    return Beat(float(now) - time.time(), removed, {job.decode() for job in renewed})


async def leave(redis: Redis, worker: str) -> None:
    for group in (_OFFLINE, WORKERS_KEY):
        await redis.zrem(group, worker)


async def take_charge(redis: Redis, token: str) -> bool:
    """Call off every job. True if another coordinator had left some."""
    async with redis.pipeline() as steps:
        steps.delete(_JOBS)
        steps.hset(_JOBS, _TOKEN, token)
        steps.expire(_JOBS, UNATTENDED_SECONDS)
        return bool((await steps.execute())[0])


async def step_down(redis: Redis, token: str) -> bool:
    """Call off every job, unless another coordinator is in charge."""
    ours = await redis.hget(_JOBS, _TOKEN) in (None, token.encode())
    if ours:
        await redis.delete(_JOBS)
    return ours


async def in_charge(redis: Redis) -> tuple[str | None, float]:
    """The coordinator's token, and the seconds since it was last heard from."""
    token: Any = await redis.hget(_JOBS, _TOKEN)
    return token and token.decode(), UNATTENDED_SECONDS - await redis.pttl(_JOBS) / 1000


async def want(redis: Redis, job: str) -> None:
    await redis.hset(_JOBS, job, "0")


async def call_off(redis: Redis, job: str) -> None:
    await redis.hdel(_JOBS, job)


async def announce_removals(redis: Redis, entries: Sequence[str]) -> None:
    await redis.set(_REMOVED, json.dumps(entries))


async def survey(redis: Redis) -> Survey:
    """The state of the fleet at one moment. It also tells workers that someone is in charge."""
    async with redis.pipeline() as steps:
        steps.time()
        steps.hgetall(_JOBS)
        steps.lrange(QUEUE_KEY, 0, -1)
        steps.expire(_JOBS, UNATTENDED_SECONDS)
        for group in (WORKERS_KEY, _OFFLINE):
            steps.zrange(group, 0, -1, withscores=True)
        (seconds, micros), jobs, queued, _, *groups = await steps.execute()
    now, token = seconds + micros / 1e6, jobs.pop(_TOKEN.encode(), None)
    workers, offline = (sum(until > now for _, until in group) for group in groups)
    leases = {job.decode(): float(until) for job, until in jobs.items()}
    return Survey(
        now, token and token.decode(), leases, {x.decode() for x in queued}, workers, offline
    )
