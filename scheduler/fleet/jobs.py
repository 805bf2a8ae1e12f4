"""The part that RQ plays: JSON jobs on a few queues, each run by a worker in a thread of its own.

An RQ worker runs one job at a time, and a job may last for hours while it mostly sleeps. So each
job's thread only hands its batch to the process's event loop, and waits.
"""

import threading
import time
from collections.abc import Callable
from typing import Any, Final

import structlog
from redis import Redis
from rq import Queue, SimpleWorker
from rq.job import Job
from rq.serializers import JSONSerializer
from rq.timeouts import TimerDeathPenalty

from common.redis import REDIS_ERRORS
from scheduler.fleet.batch import Batch
from scheduler.fleet.leases import QUEUE

_NO_TIMEOUT: Final = -1  # the lease and the cycle's deadline bound a job
_FAILURE_KEPT_SECONDS: Final = 86400
_thread: Final = threading.local()
log: Final = structlog.get_logger()


def probe_batch(plain: dict[str, Any]) -> None:
    """Every job's function. Its name is part of what a coordinator and its workers share."""
    _thread.handle(plain)


class _ThreadWorker(SimpleWorker):
    death_penalty_class = TimerDeathPenalty

    def _install_signal_handlers(self) -> None:
        """Signals are the main thread's."""

    def subscribe(self) -> None:
        """RQ's commands would signal the whole process."""

    def run_maintenance_tasks(self) -> None:
        """It would fail long jobs for want of RQ's own heartbeats."""


class Jobs:
    """Every method blocks."""

    def __init__(self, redis: Redis) -> None:
        self._redis = redis

    def enqueue(self, batch: Batch, *, at_front: bool, queue: str = QUEUE) -> None:
        self._queue(queue).enqueue_call(
            probe_batch,
            args=(batch.as_plain(),),
            job_id=batch.id,
            description=batch.id,
            timeout=_NO_TIMEOUT,
            result_ttl=0,
            failure_ttl=_FAILURE_KEPT_SECONDS,
            at_front=at_front,
        )

    def forget(self, job_id: str, queue: str = QUEUE) -> None:
        """A job whose worker died, or that no worker can take, would stay in Redis for ever."""
        for key in (self._queue(queue).key, self._queue(queue).intermediate_queue_key):
            self._redis.lrem(key, 0, job_id)
        self._redis.expire(Job.key_for(job_id), _FAILURE_KEPT_SECONDS)

    def clear(self) -> None:
        for queue in Queue.all(self._redis, serializer=JSONSerializer):
            if queue.name == QUEUE or queue.name.startswith(f"{QUEUE}-at-"):
                queue.empty()  # type: ignore[no-untyped-call]

    def run_one(self, handle: Callable[[dict[str, Any]], None], queue: str = QUEUE) -> None:
        """Take the next job, if there is one, and return when `handle` has."""
        _thread.handle = handle
        try:
            worker = _ThreadWorker(
                [self._queue(queue)], connection=self._redis, serializer=JSONSerializer
            )
            worker.work(burst=True, max_jobs=1, logging_level="CRITICAL")
        except REDIS_ERRORS as error:  # the coordinator will give the job out again
            log.warning("the queue cannot be used", error=str(error))
            time.sleep(1)

    def _queue(self, name: str) -> Queue:
        return Queue(name, connection=self._redis, serializer=JSONSerializer)
