"""The fleet's size and backlog, for `status` and the metrics."""

from typing import NamedTuple

from redis import Redis

from common.redis import REDIS_ERRORS
from scheduler.fleet.leases import QUEUE_KEY, WORKERS_KEY


class Headcount(NamedTuple):
    workers: int
    queued: int


def count_heads(redis: Redis) -> Headcount | None:
    """None if Redis is away."""
    try:
        now, _ = redis.time()
        return Headcount(redis.zcount(WORKERS_KEY, now, "+inf"), redis.llen(QUEUE_KEY))
    except REDIS_ERRORS:
        return None
