"""The probing loop: hosts in, a result per URL out. It runs embedded and in workers alike."""

import asyncio
import math
import time
from collections import deque
from collections.abc import AsyncIterable, Awaitable, Callable, Container
from contextlib import nullcontext
from functools import partial
from typing import Final, TypeVar

import structlog

from common.tasks import task_group
from metrics.probing import CHECKS
from prober.classify.by_status import Verdict, classify
from prober.client import Client
from prober.http.replies import Failure, Reply
from prober.http.sender import Request
from prober.loop.witnesses import Witnesses
from prober.loop.work import HostWork, Result, Sink, Target
from prober.outcomes import Outcome, Reason, Via
from prober.pacing.gate import next_tick, sleep_until
from prober.pacing.pace import ROBOTS_LIFE
from prober.robots.fetch import refusal
from prober.robots.rules import Rules
from prober.urls import origin_of, redirect_target

BODY_LIMIT: Final = 64 * 1024
BODY_SECONDS: Final = 2.0
FIRST_SETTLED: Final = 10  # URLs that a failed robots.txt decides; each further failure, twice that
MOST_HOSTS: Final = 5000  # begun and not finished, most of them asleep
_HOSTS_PER_TICK: Final = 96
_MOST_VOIDED: Final = 3
# We did not ask, so asking again would not help.
_NOT_SENT: Final = frozenset(
    {Reason.HOST_BACKOFF, Reason.WINDOW_CLOSED, Reason.DO_NOT_LIST}
    | {Reason.PRIVATE_ADDRESS, Reason.OWN_NETWORK}
)
log: Final = structlog.get_logger()
T = TypeVar("T")
Ask = Callable[[], Awaitable[T | Failure]]


class Probing:
    """Without `witnesses`, silence is reported as it was seen."""

    def __init__(
        self, client: Client, sink: Sink, witnesses: Witnesses | None, deadline: float = math.inf
    ) -> None:
        self._client, self._sink, self._witnesses = client, sink, witnesses
        self._settings, self._deadline = client.settings, deadline
        self._unproven: dict[int, Target] = {}
        self.hosts = 0
        self.all_begun = False

    async def run(self, work: AsyncIterable[HostWork], leading: Container[str] = ()) -> None:
        """Check every URL, or stop at the deadline. Raises Outage.

        Give the busiest hosts first. Those in `leading` set the length of the whole, so they never
        queue, and connect ahead of their turn.
        """
        left = self._deadline - time.time()
        try:
            async with asyncio.timeout(left if left < math.inf else None) as window:
                await self._run(work, leading)
        except TimeoutError:
            if not window.expired():
                raise
            for target in list(self._unproven.values()):
                self._settle(target, _unproven(target.url))

    async def _run(self, work: AsyncIterable[HostWork], leading: Container[str]) -> None:
        async with task_group() as hosts:
            room = _HOSTS_PER_TICK
            async for one in work:
                # In groups, since the same step for many hosts in a row is much cheaper; in small
                # ones, since a busy loop would make every turn late.
                while not room or self.hosts >= MOST_HOSTS or not self._client.sender.has_room:
                    await sleep_until(next_tick(time.monotonic()))
                    room = _HOSTS_PER_TICK
                room -= 1
                self.hosts += 1
                hosts.create_task(self._host(one, one.host in leading))
            self.all_begun = True

    async def _host(self, work: HostWork, leads: bool) -> None:
        sender = self._client.sender
        origins: dict[str, deque[Target]] = {}
        for target in work.targets:
            origins.setdefault(origin_of(target.url), deque()).append(target)
        try:
            async with (
                sender.slots.favouring(work.host) if leads else nullcontext(),
                asyncio.TaskGroup() as tasks,
            ):
                first, *others = origins.items()
                for origin, targets in others:
                    tasks.create_task(self._origin(origin, targets, tasks))
                await self._origin(*first, tasks)
        finally:
            self.hosts -= 1
            sender.hang_up(work.host)

    async def _origin(self, origin: str, targets: deque[Target], tasks: asyncio.TaskGroup) -> None:
        rules, expires = None, 0.0
        while targets:
            if self._client.is_removed(targets[0].url):
                target = targets.popleft()
                self._settle(target, Failure(target.url, Reason.DO_NOT_LIST))
            elif rules is None or time.time() >= expires:
                rules, expires = await self._rules(origin, targets), time.time() + ROBOTS_LIFE
            elif refused := refusal(rules, targets[0].url, self._settings.max_wait):
                by_rule = refused.reason is Reason.ROBOTS_DISALLOWED
                self._settle(targets.popleft(), refused, Via.ROBOTS if by_rule else None)
            else:
                target = targets.popleft()
                answer = await self._page(target, last=not targets)
                if _is_silence(answer):
                    self._unproven[target.position] = target
                    tasks.create_task(self._recheck_page(target, answer))
                else:
                    self._settle(target, answer, Via.PAGE)

    async def _rules(self, origin: str, targets: deque[Target]) -> Rules | None:
        """An origin's rules; or None once failures to get them have settled all its URLs."""

        def fetch(fresh: bool = True) -> Awaitable[Rules | Failure]:
            ask = partial(self._client.robots.fetch, origin, fresh=fresh, deadline=self._deadline)
            return self._try(origin, ask)

        found, share = await fetch(fresh=False), FIRST_SETTLED
        while isinstance(found, Failure) and targets:
            at_stake = [targets[i] for i in range(min(share, len(targets)))]
            if _is_silence(found):
                self._unproven.update((target.position, target) for target in at_stake)
            elif self._witnesses and found.status:
                self._witnesses.note_spare(origin)
            if found.reason not in _NOT_SENT:
                found = await self._again(origin, found, fetch, witnessed=share > FIRST_SETTLED)
            for target in at_stake:
                self._unproven.pop(target.position, None)
            if isinstance(found, Failure):
                for _ in range(len(targets) if found.reason in _NOT_SENT else len(at_stake)):
                    self._settle(targets.popleft(), found, Via.ROBOTS)
                share *= 2
        if isinstance(found, Failure):
            return None
        self._sink.robots(origin, found.text, len(targets))
        if self._witnesses and found.crawl_delay:
            self._witnesses.note_spare(origin)
        elif self._witnesses:
            self._witnesses.note_answer(origin)
        return found

    async def _page(self, target: Target, *, last: bool, fresh: bool = False) -> Reply | Failure:
        request = Request(target.url, BODY_LIMIT, BODY_SECONDS, {}, fresh, last, self._deadline)
        return await self._try(target.url, partial(self._client.sender.send, request))

    async def _recheck_page(self, target: Target, first: Reply | Failure) -> None:
        assert isinstance(first, Failure)
        answer = await self._again(
            origin_of(target.url), first, lambda: self._page(target, last=True, fresh=True)
        )
        self._settle(target, answer, Via.PAGE)

    async def _again(
        self, origin: str, failure: Failure, ask: Ask[T], *, witnessed: bool = False
    ) -> T | Failure:
        """The recheck. Silence stands only with a witness before it and another after it."""
        witnesses, due = self._witnesses, time.time() + self._settings.recheck_after
        out_of_time = _unproven(failure.url) if _is_silence(failure) else _too_late(failure.url)
        if due >= self._deadline:
            return out_of_time
        if witnesses and _is_silence(failure) and not witnessed:
            await witnesses.after(failure.reason, origin)
        await asyncio.sleep(due - time.time())
        for _ in range(_MOST_VOIDED):
            outages = witnesses and witnesses.outages
            answer = await ask()
            if not isinstance(answer, Failure):
                return answer
            if answer.reason is Reason.WINDOW_CLOSED:
                return out_of_time
            if not (witnesses and _is_silence(answer)):
                return answer
            if not _is_silence(failure):  # the host answered last time: this is a first silence
                return await self._again(origin, answer, ask)
            await witnesses.after(answer.reason, origin)
            if witnesses.outages == outages:  # or else the recheck fell in an outage
                return answer
        return _unproven(failure.url)

    async def _try(self, url: str, ask: Ask[T]) -> T | Failure:
        """A bug that one URL brings out must not be blamed on it, nor stop the others."""
        await self._sink.ready()
        if self._witnesses:
            await self._witnesses.unpaused()
        try:
            return await ask()
        except Exception as error:
            log.exception("a check failed inside the prober", url=url)
            return Failure(url, Reason.OWN_NETWORK, f"internal error: {type(error).__name__}")

    def _settle(self, target: Target, answer: Reply | Failure, via: Via | None = None) -> None:
        verdict = classify(answer) if isinstance(answer, Reply) else answer
        sent = verdict.reason not in _NOT_SENT
        duration = round(answer.seconds * 1000) if sent and answer.seconds else None
        self._unproven.pop(target.position, None)
        CHECKS.labels(target.url_class, verdict.reason.outcome, verdict.reason).inc()
        self._sink.result(
            Result(
                target.position,
                verdict.reason,
                time.time(),
                answer.status,
                via if sent else None,
                duration,
                verdict.detail,
                verdict.signal if isinstance(verdict, Verdict) else None,
                _location(answer),
                self._settings.vantage,
            )
        )


def _location(answer: Reply | Failure) -> str | None:
    is_redirect = isinstance(answer, Reply) and 300 <= answer.status < 400
    return (
        redirect_target(answer.url, answer.headers.get("location"))
        if isinstance(answer, Reply) and is_redirect
        else None
    )


def _is_silence(answer: object) -> bool:
    return isinstance(answer, Failure) and answer.reason.outcome is Outcome.NO_RESPONSE


def _unproven(url: str) -> Failure:
    return Failure(url, Reason.OWN_NETWORK, "did not answer, and that could not be confirmed")


def _too_late(url: str) -> Failure:
    return Failure(url, Reason.WINDOW_CLOSED)
