"""The fleet's size and backlog, for `status` and the metrics."""

from typing import Any, NamedTuple

from redis import Redis

from common.redis import REDIS_ERRORS
from scheduler.fleet.leases import QUEUE, WORKERS_KEY, Member, queue_at, queue_key


class Headcount(NamedTuple):
    workers: int
    queued: int


def live_workers(redis: Redis) -> list[Member]:
    """Raises one of REDIS_ERRORS if Redis is away."""
    now, _ = redis.time()
    announced: Any = redis.zrangebyscore(WORKERS_KEY, now, "+inf")
    return list(map(Member.read, announced))


def count_heads(redis: Redis) -> Headcount | None:
    """None if Redis is away."""
    try:
        alive = live_workers(redis)
        queues = {QUEUE, *(queue_at(worker.vantage) for worker in alive)}
        return Headcount(len(alive), sum(redis.llen(queue_key(name)) for name in queues))
    except REDIS_ERRORS:
        return None
