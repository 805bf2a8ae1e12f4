"""Probing a cycle in this process."""

import asyncio
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from typing import Final

from common.tasks import alongside
from prober.client import Client
from prober.loop.hosts import Probing
from prober.loop.witnesses import Witnesses
from prober.loop.work import HostWork
from scheduler.ledger import Ledger
from scheduler.outbox import FLUSH_SECONDS, Outbox
from scheduler.progress import Progress
from storage.database import StorageError

_URLS_PER_READ: Final = 2000
PAUSED: Final = "paused: our own network seems to be out"


async def probe_here(ledger: Ledger, client: Client, show: Callable[[Progress], None]) -> None:
    """Until every URL is settled or the window closes. Raises Outage."""
    outbox = Outbox()
    witnesses = Witnesses(client.sender, ledger.settings.outage_patience, await ledger.controls())
    probing = Probing(client, outbox, witnesses, ledger.cycle.deadline.timestamp())

    async def flush() -> None:
        async with outbox.delivering() as findings:
            findings.controls = list(witnesses.controls)
            await ledger.record(findings)

    async def apply_removals() -> None:
        if (removed := await ledger.new_removals()) is not None:
            client.also_removed = removed

    async def keep_books() -> None:
        while True:
            await asyncio.sleep(FLUSH_SECONDS)
            await flush()
            await apply_removals()

    await apply_removals()
    show(first := await ledger.progress())
    showing = ledger.keep_showing(show, lambda: PAUSED if witnesses.is_paused else None)
    try:
        async with alongside(keep_books(), showing), aclosing(_pending(ledger)) as work:
            await probing.run(work, first.leading)
    except StorageError:
        raise  # another try would only wait for the same lock
    except BaseException:
        await flush()
        raise
    await flush()


async def _pending(ledger: Ledger) -> AsyncGenerator[HostWork, None]:
    first = 1
    while page := await ledger.pending(first, ledger.cycle.sample_size, _URLS_PER_READ):
        first = max(target.position for target in page[-1].targets) + 1
        for work in page:
            yield work
