"""Running views off the event loop, and keeping their answers for as long as they are true."""

import asyncio
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from hashlib import blake2b
from typing import Final, TypeVar

from publish.web.documents import Document
from publish.web.site import Publisher, Site
from storage.browsing import ChangeWatch, Stamps
from storage.database import Database, DatabaseAway

T = TypeVar("T")
TRUST_SECONDS: Final = 0.05  # how long the answer to "has the database changed?" is believed
_PATIENCE_SECONDS: Final = 8  # for that answer; longer, and the database counts as away
_KEEP_SECONDS: Final = 60  # a report also changes as it ages
_KEEP_BYTES: Final = 64 * 2**20
_OVERHEAD_BYTES: Final = 8192  # an answer's name, which may hold a long query
_THREADS: Final = 8


@dataclass(frozen=True, slots=True)
class Answer:
    document: Document
    etag: str

    @classmethod
    def of(cls, document: Document) -> "Answer":
        digest = blake2b(document.body, digest_size=12)
        digest.update(repr(document.headers).encode())
        return cls(document, f'"{digest.hexdigest()}"')

    @property
    def size(self) -> int:
        return len(self.document.body) + _OVERHEAD_BYTES


class Answerer:
    """The database is opened on first use, so a server can start while it is away."""

    def __init__(
        self, connect: Callable[[], Database], publisher: Publisher, trust_seconds: float
    ) -> None:
        self.publisher = publisher
        self._connect = connect
        self._trust_seconds = trust_seconds
        self._opened: tuple[Database, ChangeWatch] | None = None
        # A thread of its own: slow pages must not hold up answers that are already kept.
        self._watcher = ThreadPoolExecutor(1, "watch")
        self._workers = ThreadPoolExecutor(_THREADS, "view")
        self._asking: asyncio.Future[Stamps] | None = None
        self._stamps = Stamps()
        self._trusted_until = 0.0
        self._answers: OrderedDict[Hashable, tuple[Hashable, Answer]] = OrderedDict()
        self._building: dict[Hashable, asyncio.Future[Answer]] = {}
        self._bytes = 0

    async def run(self, work: Callable[[Site], T]) -> T:
        """Do this in a thread, and keep nothing."""
        await self._refresh()
        return await self._in_thread(work)

    async def answer(
        self, name: Hashable, build: Callable[[Site], Document], *, cycles_only: bool = False
    ) -> Answer:
        """What `build` gives for the data as they are now. Requests that coincide share one."""
        now = time.monotonic()
        if now >= self._trusted_until:
            await self._refresh()
        elif now >= self._trusted_until - self._trust_seconds / 2:
            self._start_asking()  # early, so that steady traffic never waits for it
        stamp = self._stamps.cycles if cycles_only else self._stamps.everything
        version = stamp, self.publisher.do_not_list.current(), now // _KEEP_SECONDS
        found = self._answers.get(name)
        if found and found[0] == version:
            self._answers.move_to_end(name)
            return found[1]
        key = version, name
        if key not in self._building:
            self._building[key] = future = self._in_thread(lambda site: Answer.of(build(site)))
            future.add_done_callback(lambda _: self._built(version, name))
        return await asyncio.shield(self._building[key])

    def distrust(self) -> None:
        """After a write of our own, so that its sender sees it."""
        self._trusted_until = 0.0

    def close(self) -> None:
        self._workers.shutdown(cancel_futures=True)
        self._watcher.shutdown(cancel_futures=True)
        if self._opened:
            self._opened[1].close()
            self._opened[0].close()

    def _built(self, version: Hashable, name: Hashable) -> None:
        future = self._building.pop((version, name))
        if future.cancelled() or future.exception():
            return
        if replaced := self._answers.pop(name, None):
            self._bytes -= replaced[1].size
        self._answers[name] = version, future.result()
        self._bytes += future.result().size
        while self._bytes > _KEEP_BYTES:
            _, (_, dropped) = self._answers.popitem(last=False)
            self._bytes -= dropped.size

    def _in_thread(self, work: Callable[[Site], T]) -> asyncio.Future[T]:
        assert self._opened
        database, stamp = self._opened[0], self._stamps.everything

        def visit() -> T:
            with self.publisher.visit(database, version=stamp) as site:
                return work(site)

        return asyncio.get_running_loop().run_in_executor(self._workers, visit)

    async def _refresh(self) -> None:
        try:
            async with asyncio.timeout(_PATIENCE_SECONDS):
                await asyncio.shield(self._start_asking())
        except TimeoutError:
            raise DatabaseAway("the database does not answer") from None

    def _start_asking(self) -> asyncio.Future[Stamps]:
        if self._asking is None:
            self._asking = asyncio.get_running_loop().run_in_executor(self._watcher, self._ask)
            self._asking.add_done_callback(self._asked)
        return self._asking

    def _ask(self) -> Stamps:
        if self._opened is None:
            database = self._connect()
            self._opened = database, ChangeWatch(database)
        return self._opened[1].stamps()

    def _asked(self, future: asyncio.Future[Stamps]) -> None:
        self._asking = None
        if not future.cancelled() and future.exception() is None:
            self._stamps = future.result()
            self._trusted_until = time.monotonic() + self._trust_seconds
