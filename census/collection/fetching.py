"""Asking a service for one page, again if that can help."""

import asyncio
import json
import time
from collections import deque
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Final, NamedTuple, TypeVar
from urllib.parse import urlsplit

from census.collection.limits import rest_asked
from common.decoding import page_text
from prober.client import Client
from prober.http.replies import Failure, Reply
from prober.http.sent import Purpose
from prober.outcomes import Reason

RESTS: Final = (2, 4, 8, 16)  # between the five tries
MAX_PAGE_BYTES: Final = 32_000_000
REPLY_SECONDS: Final = 60  # the MCP Registry has been known to take 25 s over a page
_BODY_SECONDS: Final = 120
_FINAL: Final = frozenset(
    {Reason.ROBOTS_DISALLOWED, Reason.DO_NOT_LIST, Reason.PRIVATE_ADDRESS, Reason.HOST_BACKOFF}
    | {Reason.INVALID_URL}
)
T = TypeVar("T")


class SourceFailed(Exception):
    """The source cannot be collected whole. The message is published."""


class _TryAgain(Exception):
    pass


class Rest(NamedTuple):
    seconds: float
    was_asked: bool  # by the reply itself


@dataclass(frozen=True)
class Service:
    """What one service needs beyond the usual politeness."""

    headers: Mapping[str, str] = field(default_factory=dict)
    credentials: Mapping[str, str] = field(default_factory=dict, repr=False)  # by host
    per_minute: int | None = None
    limit_statuses: frozenset[int] = frozenset({429})
    limit_rest: float = 0  # after a limit that names no time; doubled at each try
    unauthorized: str = "HTTP 401"  # what to say of that status

    async def ask(
        self,
        client: Client,
        url: str,
        purpose: Purpose,
        *,
        retry: bool = False,
        etag: str | None = None,
    ) -> Reply | Failure:
        return await client.fetch(
            url,
            headers={**self.headers, **({"If-None-Match": etag} if etag else {})},
            credentials=self.credentials,
            limit=MAX_PAGE_BYTES,
            body_seconds=_BODY_SECONDS,
            retry=retry,
            purpose=purpose,
            timeout=max(client.settings.timeout, REPLY_SECONDS),
        )

    async def rest_after(self, client: Client, reply: Reply, refusals: int) -> Rest:
        """Rest the host, so that other collectors and later commands stay away too.

        `refusals` counts those in a row that end with this reply.
        """
        asked = rest_asked(reply, time.time())
        usual = self.limit_rest * 2 ** (refusals - 1) if refusals else 0
        if seconds := usual if asked is None else asked:
            await client.rest(urlsplit(reply.url).hostname or "", seconds)
        return Rest(seconds, asked is not None)


@dataclass
class Fetcher:
    client: Client
    tell: Callable[[str], None]  # what is being waited for; empty when nothing is
    sleep: Callable[[float], Awaitable[None]] = asyncio.sleep
    _recent: deque[float] = field(default_factory=deque, init=False)

    async def get(self, url: str, service: Service, parse: Callable[[Reply], T]) -> T:
        """`parse` raises ValueError for junk, which is asked for again like a failure."""
        where = "{0.netloc}{0.path}".format(urlsplit(url))
        for tries, rest in enumerate((*RESTS, None), 1):
            try:
                return await self._once(url, service, parse, tries)
            except SourceFailed as error:
                raise SourceFailed(f"{where}: {error}") from None
            except _TryAgain as error:
                cause = str(error)
            if rest:
                self.tell(f"{cause}; try {tries + 1} of {len(RESTS) + 1} follows")
                await self.sleep(rest)
        raise SourceFailed(f"{where}: {cause}, after {tries} tries")

    async def _once(self, url: str, service: Service, parse: Callable[[Reply], T], tries: int) -> T:
        await self._keep_within(service.per_minute)
        reply = await service.ask(self.client, url, Purpose.COLLECT, retry=tries > 1)
        self._recent.append(time.monotonic())
        if isinstance(reply, Failure):
            cause = f"{reply.reason.value} ({reply.detail})" if reply.detail else reply.reason.value
            raise SourceFailed(cause) if reply.reason in _FINAL else _TryAgain(cause)
        await self._honour_limits(reply, service, tries)
        if reply.status == 401:
            raise SourceFailed(service.unauthorized)
        if reply.status != 200:
            passing = reply.status >= 500 or reply.status in {202, 408, *service.limit_statuses}
            raise (_TryAgain if passing else SourceFailed)(f"HTTP {reply.status}")
        if len(reply.body) >= MAX_PAGE_BYTES:
            raise SourceFailed(f"the reply is over {MAX_PAGE_BYTES / 1e6:g} MB")
        if not reply.complete:
            raise _TryAgain("the reply was cut short")
        try:
            parsed = parse(reply)
        except ValueError as error:
            raise _TryAgain(str(error)) from None
        self.tell("")
        return parsed

    async def _honour_limits(self, reply: Reply, service: Service, tries: int) -> None:
        refusals = tries if reply.status in service.limit_statuses else 0
        rest, _ = await service.rest_after(self.client, reply, refusals)
        if rest > self.client.settings.max_wait and reply.status != 200:
            raise SourceFailed(f"HTTP {reply.status}, and a rest of {rest:,.0f} s is too long")

    async def _keep_within(self, per_minute: int | None) -> None:
        while len(self._recent) > (per_minute or 0):
            self._recent.popleft()
        full = per_minute and len(self._recent) == per_minute
        if full and (wait := self._recent[0] + 60 - time.monotonic()) > 0:
            self.tell(f"keeping to {per_minute} requests a minute")
            await self.sleep(wait)


def json_of(reply: Reply) -> Any:
    try:
        return json.loads(page_text(reply.body, "application/json; charset=utf-8"), strict=False)
    except (ValueError, RecursionError):
        raise ValueError("the reply is not JSON") from None
