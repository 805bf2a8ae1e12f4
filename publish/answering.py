"""Running views off the event loop, and keeping their answers for as long as they are true."""

import asyncio
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from hashlib import blake2b
from typing import Final, TypeVar

from publish.documents import Document
from publish.site import Publisher, Site
from storage.browsing import ChangeWatch
from storage.database import Database, DatabaseAway

T = TypeVar("T")
TRUST_SECONDS: Final = 0.025  # under load, the database is asked "any change?" only this often
_PATIENCE_SECONDS: Final = 8  # for that question; longer, and the database counts as away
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
        self._asking: asyncio.Future[Hashable] | None = None
        self._stamp: Hashable = None
        self._trusted_until = 0.0
        self._version: Hashable = None
        self._answers: OrderedDict[Hashable, Answer] = OrderedDict()
        self._building: dict[Hashable, asyncio.Future[Answer]] = {}
        self._bytes = 0

    async def run(self, work: Callable[[Site], T]) -> T:
        """Do this in a thread, and keep nothing."""
        await self._refresh()
        return await self._in_thread(work)

    async def answer(self, name: Hashable, build: Callable[[Site], Document]) -> Answer:
        """What `build` gives for the data as they are now. Requests that coincide share one."""
        if time.monotonic() >= self._trusted_until:
            await self._refresh()
        minute = time.monotonic() // _KEEP_SECONDS
        version = self._stamp, self.publisher.do_not_list.current(), minute
        if version != self._version:
            self._version, self._bytes = version, 0
            self._answers.clear()
        if found := self._answers.get(name):
            self._answers.move_to_end(name)
            return found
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
        if future.cancelled() or future.exception() or version != self._version:
            return
        self._answers[name] = future.result()
        self._bytes += future.result().size
        while self._bytes > _KEEP_BYTES:
            self._bytes -= self._answers.popitem(last=False)[1].size

    def _in_thread(self, work: Callable[[Site], T]) -> asyncio.Future[T]:
        assert self._opened
        database, stamp = self._opened[0], self._stamp

        def visit() -> T:
            with self.publisher.visit(database, version=stamp) as site:
                return work(site)

        return asyncio.get_running_loop().run_in_executor(self._workers, visit)

    async def _refresh(self) -> None:
        if self._asking is None:
            self._asking = asyncio.get_running_loop().run_in_executor(self._watcher, self._ask)
            self._asking.add_done_callback(self._asked)
        try:
            async with asyncio.timeout(_PATIENCE_SECONDS):
                await asyncio.shield(self._asking)
        except TimeoutError:
            raise DatabaseAway("the database does not answer") from None

    def _ask(self) -> Hashable:
        if self._opened is None:
            database = self._connect()
            self._opened = database, ChangeWatch(database)
        return self._opened[1].stamp()

    def _asked(self, future: asyncio.Future[Hashable]) -> None:
        self._asking = None
        if not future.cancelled() and future.exception() is None:
            self._stamp = future.result()
            self._trusted_until = time.monotonic() + self._trust_seconds
