"""One request, from waiting for its turn to reading its body. Every request is written here."""

import asyncio
import math
import random
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Final

from metrics.probing import DURATION_OF, GAPS
from prober.domains import domain_and_parents
from prober.http.connection import Connection, request_bytes
from prober.http.dialer import Dialed, Dialer
from prober.http.failures import NETWORK_ERRORS, OurFault, Unanswered, explain
from prober.http.replies import Failure, Reply
from prober.http.sent import Purpose, Sent
from prober.outcomes import Reason
from prober.pacing.gate import Change, Gate, Turn, Wait, next_tick, sleep_until
from prober.pacing.pace import MIN_INTERVAL, retry_after
from prober.pacing.slots import Slots
from prober.pacing.units import pacing_of
from prober.settings import ProberSettings
from prober.urls import host_of, origin_of

_CONNECT_AHEAD: Final = 1.0
_LEAD: Final = 0.005
_IDLE_SECONDS: Final = 5.0
_TRIES_AFTER_OUR_FAULT: Final = 10


@dataclass(frozen=True, slots=True)
class Request:
    url: str  # in request form
    limit: int  # of the body, in bytes once decompressed
    body_seconds: float
    headers: Mapping[str, str] = field(default_factory=dict)
    fresh: bool = False  # after a real look-up, on a new connection
    last: bool = False  # no other is expected soon, so the connection is not kept
    deadline: float = math.inf  # Unix time after which it is not to be sent
    purpose: Purpose = Purpose.OTHER
    timeout: float | None = None  # in place of the usual wait for a reply


@dataclass(slots=True)
class _Line:
    """This process's requests to one host, which go one by one in order of arrival."""

    queue: asyncio.Lock = field(default_factory=asyncio.Lock)
    users: int = 0
    due: float = 0.0  # the gate is not worth asking before this
    idle: Connection | None = None
    expiry: asyncio.TimerHandle | None = None


class Sender:
    def __init__(
        self,
        settings: ProberSettings,
        gate: Gate,
        dialer: Dialer,
        is_removed: Callable[[str], bool],
    ) -> None:
        self._settings, self._gate, self._dialer = settings, gate, dialer
        self._is_removed = is_removed
        self._headers = {"User-Agent": settings.user_agent, "Accept": "*/*"}
        self._headers["Accept-Encoding"] = "gzip"
        self._lines: dict[str, _Line] = {}
        self._idle = 0
        self._shut_until = 0.0
        self.slots = Slots(settings)
        self.on_sent: Callable[[Sent], None] = lambda sent: None
        self.paused: Mapping[str, float] = {}  # a domain: the Unix time until which it is not asked
        self.timeout, self.host_intervals = settings.timeout, dict(settings.host_intervals)
        # When the latest answered request on a new connection began; and on a real look-up too.
        self.reached_at = self.resolved_at = -math.inf
        self.neighbour_rate = settings.neighbour_rate
        self.resolver_out_since: float | None = None  # monotonic

    def was_refused_with_neighbours(self, host: str) -> bool:
        """Whether several hosts of its domain or address have refused us in a run."""
        return False

    def begin_cycle(self) -> None:
        """Forget which neighbours refused us in the cycle before."""

    @property
    def has_room(self) -> bool:
        """Whether another host could start without queueing or crowding out a kept connection."""
        crowded = self.slots.are_crowded or self._idle >= self.slots.most_idle * 0.9
        return not crowded and time.monotonic() >= self._shut_until

    async def send(self, request: Request) -> Reply | Failure:
        host = host_of(request.url)
        line = self._lines.get(host) or self._lines.setdefault(host, _Line())
        line.users += 1
        if line.expiry:
            line.expiry.cancel()
        try:
            async with line.queue:
                return await self._when_allowed(host, line, request)
        finally:
            line.users -= 1
            if not line.users and line.idle:
                loop = asyncio.get_running_loop()
                line.expiry = loop.call_later(_IDLE_SECONDS, self.hang_up, host)
            elif not line.users:
                del self._lines[host]

    def hang_up(self, host: str) -> None:
        """Close a host's kept connection, unless a request is waiting to use it."""
        if (line := self._lines.get(host)) and not line.users:
            del self._lines[host]
            self._drop_idle(line)
            if line.expiry:
                line.expiry.cancel()

    async def close(self) -> None:
        for host in list(self._lines):
            self.hang_up(host)
        await self._dialer.close()

    async def _when_allowed(self, host: str, line: _Line, request: Request) -> Reply | Failure:
        url, settings, faults = request.url, self._settings, 0
        least = pacing_of(host, self.host_intervals).interval
        hold = (request.timeout or settings.timeout) + request.body_seconds
        if least > max(settings.max_wait, MIN_INTERVAL):
            return Failure(url, Reason.HOST_BACKOFF, f"its interval is set to {least:g} s")
        while True:
            if self._is_removed(url):
                return Failure(url, Reason.DO_NOT_LIST)
            if self._is_paused(host):
                return Failure(url, Reason.HOST_BACKOFF, "paused by the operator")
            wait = line.due - time.monotonic()
            if time.time() + max(wait, 0) >= request.deadline:
                return Failure(url, Reason.WINDOW_CLOSED)
            lead = _CONNECT_AHEAD if host in self.slots.favoured else _LEAD
            if wait > lead:
                if wait > _IDLE_SECONDS:
                    self._drop_idle(line)
                in_no_hurry = request.last and lead == _LEAD
                await sleep_until(next_tick(line.due) if in_no_hurry else line.due - lead)
                continue
            try:
                async with self.slots.one(host):
                    if (
                        self._is_removed(url)
                        or self._is_paused(host)
                        or time.time() >= request.deadline
                    ):
                        continue  # it came about in the wait for a slot
                    offer = await self._gate.take(host, least=least, lead=lead, hold=hold)
                    if not isinstance(offer, Wait):
                        if answer := await self._in_turn(offer, host, line, request):
                            return answer
                        continue
            except OurFault as fault:
                faults += 1
                if faults >= _TRIES_AFTER_OUR_FAULT:
                    return Failure(url, fault.reason, fault.detail)
                offer = Wait(faults)
            self._shut_until = max(self._shut_until, time.monotonic() + offer.shut)
            if offer.asked > settings.max_wait:
                return Failure(url, Reason.HOST_BACKOFF, f"asked to wait {offer.seconds:.0f} s")
            # A busy gate names a short wait, which connecting ahead must not cancel.
            line.due = time.monotonic() + offer.seconds + (lead if offer.seconds <= lead else 0)

    def _is_paused(self, host: str) -> bool:
        return any(self.paused.get(domain, 0) > time.time() for domain in domain_and_parents(host))

    async def _in_turn(
        self, turn: Turn, host: str, line: _Line, request: Request
    ) -> Reply | Failure | None:
        """None if the turn was lost before anything was written."""
        url, began = request.url, time.monotonic()
        payload = request_bytes(url, {**self._headers, **request.headers})
        connection = self._take_idle(line, request)
        contacted: float | None = None
        change: Change | None = None
        dialed: Dialed | None = None
        written_at: float | None = None
        status: int | None = None
        try:
            if connection is None:
                connection = (dialed := await self._dial(host, request)).connection
            if not await turn.arrive():
                return None
            if not connection.is_usable:  # the server tired of waiting
                connection.abort()
                began = time.monotonic()
                connection = (dialed := await self._dial(host, request)).connection
                if not await turn.arrive():
                    return None
            connection.write(payload)
            contacted, written_at = time.monotonic(), time.time()
            began = contacted - (dialed.seconds if dialed else 0)
            if turn.previous is not None:
                GAPS.observe(contacted - turn.previous, turn.interval)
            reply = await self._read(connection, request, dialed, contacted)
            change, status = _after(reply), reply.status
            if connection.is_usable and not request.last and self._idle < self.slots.most_idle:
                line.idle, connection = connection, None
                self._idle += 1
            return reply
        except Unanswered as failure:
            # A connection that fails takes its turn too, or a dead host would be hammered.
            contacted = contacted or max(time.monotonic(), turn.due)
            if isinstance(failure, OurFault):
                raise
            return Failure(url, failure.reason, failure.detail, time.monotonic() - began)
        finally:
            if written_at:
                vantage = self._settings.vantage
                self.on_sent(Sent(written_at, host, url, request.purpose, status, vantage))
            if connection:
                connection.abort()
            resting = (await turn.end(contacted, change)).rest_until > time.time()
            line.due = contacted + MIN_INTERVAL if contacted and not resting else 0.0

    async def _dial(self, host: str, request: Request) -> Dialed:
        async with self.slots.new_connection(host):
            return await self._dialer.dial(origin_of(request.url), uncached=request.fresh)

    async def _read(
        self, connection: Connection, request: Request, dialed: Dialed | None, written: float
    ) -> Reply:
        allowed = (request.timeout or self._settings.timeout) - (dialed.connecting if dialed else 0)
        try:
            head = await connection.head(allowed)
        except NETWORK_ERRORS as error:
            raise explain(error, "processing", time.monotonic() - written - allowed) from None
        answered = time.monotonic()
        if dialed and dialed.looked_up is not False:
            self.reached_at = max(self.reached_at, dialed.began)
            if dialed.looked_up:
                self.resolved_at = max(self.resolved_at, dialed.began)
        body, whole = await connection.body(head, request.limit, request.body_seconds)
        DURATION_OF["processing"].observe(answered - written)
        DURATION_OF["transfer"].observe(time.monotonic() - answered)
        seconds = answered - written + (dialed.seconds if dialed else 0)
        return Reply(request.url, head.status, head.headers, body, whole, seconds)

    def _take_idle(self, line: _Line, request: Request) -> Connection | None:
        idle = line.idle
        if idle and idle.is_usable and not request.fresh and idle.origin == origin_of(request.url):
            line.idle = None
            self._idle -= 1
            return idle
        self._drop_idle(line)
        return None

    def _drop_idle(self, line: _Line) -> None:
        if line.idle:
            line.idle.abort()
            line.idle = None
            self._idle -= 1


def _after(reply: Reply) -> Change:
    asked = retry_after(reply.headers.get("retry-after"), reply.headers.get("date"), time.time())
    return lambda pace, now: pace.after_answer(reply.status, asked, now, random.random())
