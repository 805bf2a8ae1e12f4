"""What every command that sends requests needs: a lock or Redis, and the client."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from datetime import UTC, datetime
from typing import Final

from common.errors import ObservatoryError
from common.tasks import alongside
from prober.client import Client, open_client
from prober.pacing.gate import Gate, LocalGate
from prober.pacing.pace import Pace
from prober.settings import ProberSettings
from scheduler.ledger import patiently
from scheduler.outbox import FLUSH_SECONDS
from storage.database import Database
from storage.hosts import load_paces, save_paces
from storage.locks import Keep, hold_lock

_KEEP_LOCK_SECONDS: Final = 1.0


@asynccontextmanager
async def locked(database: Database, activity: str, patience: float) -> AsyncIterator[None]:
    """Raises Locked, at the start, or later if the lock was lost to another process."""

    async def keep_holding(keep: Keep) -> None:
        while not database.file:
            await asyncio.sleep(_KEEP_LOCK_SECONDS)
            await patiently(patience, keep)

    with hold_lock(database, activity) as keep:
        async with alongside(keep_holding(keep)):
            yield


@asynccontextmanager
async def polite_client(
    database: Database, settings: ProberSettings, *, ports: Mapping[int, int] | None = None
) -> AsyncIterator[Client]:
    """The client, on a gate that no other command can get round, and that remembers rests."""
    changed: dict[str, Pace] = {}

    def save() -> None:
        saving = dict(changed)
        with database.write() as connection:
            save_paces(connection, saving, datetime.now(UTC))
        for host, pace in saving.items():
            if changed.get(host) is pace:
                del changed[host]

    async def keep_saving() -> None:
        while True:
            await asyncio.sleep(FLUSH_SECONDS)
            if changed:
                await patiently(settings.outage_patience, save)

    async with AsyncExitStack() as stack:
        gate = await _open_gate(stack, database, settings, changed)
        client = await stack.enter_async_context(open_client(settings, gate, ports=ports))
        try:
            async with alongside(keep_saving()):
                yield client
        except BaseException:
            with suppress(ObservatoryError):  # the first error is the one to report
                if changed:
                    save()
            raise
        if changed:
            save()


async def _open_gate(
    stack: AsyncExitStack, database: Database, settings: ProberSettings, changed: dict[str, Pace]
) -> Gate:
    if not settings.redis_url:
        lock = locked(database, "sending requests", settings.outage_patience)
        await stack.enter_async_context(lock)
    with database.read() as connection:
        known = load_paces(connection, datetime.now(UTC))
    if not settings.redis_url:
        return LocalGate(known, changed.__setitem__)

    from common.redis import open_redis
    from prober.pacing.redis_gate import RedisGate

    redis = await stack.enter_async_context(open_redis(settings.redis_url))
    gate = RedisGate(redis, settings.timeout, known, changed.__setitem__)
    await gate.open()
    return gate
