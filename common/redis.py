"""Connecting to Redis, and saying once that it is away."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any, Final, TypeVar

import redis
import redis.asyncio
import structlog

from common.errors import InputError, ObservatoryError
from common.text import without_passwords

REDIS_ERRORS: Final = (redis.RedisError, OSError)
_CONNECTIONS: Final = 8
_OPTIONS: Final[dict[str, Any]] = {"socket_timeout": 5, "socket_connect_timeout": 3}
log: Final = structlog.get_logger()
T = TypeVar("T")


class RedisAway(ObservatoryError):
    """It may come back."""


class Absence:
    """Logs the start and the end of a time without Redis, and not each failure in it."""

    def __init__(self, consequence: str) -> None:
        self._consequence = consequence
        self.is_on = False

    def began(self, error: Exception) -> None:
        if not self.is_on:
            log.warning(f"Redis cannot be used: {self._consequence}", error=str(error))
        self.is_on = True

    def ended(self) -> None:
        if self.is_on:
            log.info("Redis is back")
        self.is_on = False


class _Cancellable(redis.asyncio.connection.AbstractConnection):
    """redis-py writes under `wait_for`, which on Python 3.11 can swallow a cancellation."""

    async def send_packed_command(self, command: Any, check_health: bool = True) -> None:
        task = asyncio.current_task()
        assert task is not None
        cancellations = task.cancelling()
        try:
            await super().send_packed_command(command, check_health)
        finally:
            if task.cancelling() > cancellations:
                await self.disconnect(nowait=True)  # its reply will never be read
                raise asyncio.CancelledError


@asynccontextmanager
async def open_redis(url: str, *, patient: bool = False) -> AsyncIterator[redis.asyncio.Redis]:
    """A Redis that has answered. A service is `patient`, and waits for one that is away."""
    pool = _pool(redis.asyncio.BlockingConnectionPool.from_url, url)
    pool.connection_class = type("Connection", (_Cancellable, pool.connection_class), {})
    client, absence = redis.asyncio.Redis(connection_pool=pool), Absence("waiting for it")
    try:
        while True:
            try:
                await client.ping()
                break
            except REDIS_ERRORS as error:
                message = f"cannot use Redis at {without_passwords(url)}: {error}"
                if isinstance(error, redis.AuthenticationError):
                    raise ObservatoryError(message) from None
                if not patient:
                    raise RedisAway(message) from None
                absence.began(error)
                await asyncio.sleep(1)
        absence.ended()
        yield client
    finally:
        await pool.disconnect()


async def refuse_wrong_password(url: str) -> None:
    """For a service that will need Redis later. One that is only away may be back by then."""
    try:
        async with open_redis(url):
            pass
    except RedisAway as error:
        log.warning(str(error))


def blocking_redis(url: str) -> redis.Redis:
    """For RQ and for threads. It connects at its first use."""
    return redis.Redis.from_pool(_pool(redis.BlockingConnectionPool.from_url, url))


def _pool(from_url: Callable[..., T], url: str) -> T:
    """A few connections, which callers wait for: file descriptors are for probing."""
    try:
        return from_url(url, max_connections=_CONNECTIONS, timeout=None, **_OPTIONS)
    except ValueError:
        raise InputError("OBSERVATORY_REDIS_URL is not of the form redis://HOST:PORT/0") from None
