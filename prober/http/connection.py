"""One HTTP/1.1 connection. This is the only module that uses aiohttp's internals.

aiohttp's ClientSession repeats a GET when a server hangs up, reports a head that it cannot parse as
a 400, and hides the moment of writing. So we use the layer beneath it: `write` sends exactly one
request, at once, and aiohttp is left to frame the body.
"""

import asyncio
from collections.abc import Mapping

from aiohttp import ClientError
from aiohttp.client_proto import ResponseHandler
from aiohttp.http import HttpProcessingError

from prober.http.bodies import Body
from prober.http.heads import END_OF_HEAD, MAX_HEAD, Head, may_become_head, parse_head
from prober.urls import origin_of


class NotHttp(Exception):
    """What the server sent has no status line."""


def request_bytes(url: str, headers: Mapping[str, str]) -> bytes:
    """A GET for a URL in request form, whose path and query are sent exactly as they are."""
    origin = origin_of(url)
    lines = [f"GET {url[len(origin) :]} HTTP/1.1", f"Host: {origin.partition('//')[2]}"]
    lines += [f"{name}: {value}" for name, value in headers.items()]
    if not all(map(str.isprintable, lines)):
        raise ValueError("a request's header holds a control character")
    return "\r\n".join([*lines, "", ""]).encode()


class Connection(ResponseHandler):
    def __init__(self, loop: asyncio.AbstractEventLoop, origin: str) -> None:
        super().__init__(loop)
        self.origin = origin
        self._head: asyncio.Future[Head | Exception] | None = None
        self._start = b""  # of a reply whose head is not yet whole
        self._whole: bytes | None = None  # a body that came with its head
        self._in_body = False
        self._spoiled = False
        self._unasked = b""  # from a server that speaks first
        self._lost: OSError | None = None

    def __bool__(self) -> bool:
        return True  # the base class is a queue, and false whenever it is empty

    @property
    def is_usable(self) -> bool:
        return self.is_connected() and not (self._spoiled or self._in_body or self.should_close)

    def write(self, request: bytes) -> None:
        """The bytes are with the kernel when this returns, unless the server has hung up."""
        self._head, self._start = self._loop.create_future(), b""
        if self.transport and self.is_connected():
            self.transport.write(request)
        if self._unasked:
            self._read_head(self._unasked)
        if self._lost:
            self._end_head(self._lost)

    async def head(self, seconds: float) -> Head:
        """Raises TimeoutError, NotHttp, or the OSError that ended the connection."""
        assert self._head is not None
        timer = self._loop.call_later(seconds, self._end_head, TimeoutError())
        try:
            found = await self._head
        finally:
            timer.cancel()
        if isinstance(found, Exception):
            raise found
        self._spoiled |= not found.persistent
        return found

    async def body(self, head: Head, limit: int, seconds: float) -> tuple[bytes, bool]:
        """Up to `limit` bytes once decompressed, and whether that was all. Never raises."""
        body = Body(head.headers.get("content-encoding", ""), limit)
        if self._whole is not None:
            body.add(self._whole)
            self._whole = None
            return body.result()
        if not self._in_body:
            return b"", False
        _, stream = await self.read()  # there since the head was
        try:
            async with asyncio.timeout(seconds):
                while not body.is_full and (chunk := await stream.readany()):
                    body.add(chunk)
            self._in_body = not stream.at_eof()
        except (ClientError, HttpProcessingError, OSError, RuntimeError):
            # A stream that has failed withholds what it had received, which may be a challenge.
            body.add(b"".join(stream._buffer))
        data, whole = body.result()
        return data, whole and not self._in_body

    def data_received(self, data: bytes) -> None:
        if self._in_body:
            super().data_received(data)
        elif self._head and not self._head.done():
            self._read_head(data)
        elif data:  # nobody asked, so it must not be taken for the next reply
            self._spoiled, self._unasked = True, data
            self.abort()

    def connection_lost(self, exc: BaseException | None) -> None:
        self._lost = exc if isinstance(exc, OSError) else ConnectionResetError()
        self._end_head(self._lost)
        super().connection_lost(exc)

    def _read_head(self, data: bytes) -> None:
        assert self._head is not None
        searched = max(len(self._start) - 2, 0)
        self._start = self._start + data if self._start else data.lstrip(b"\r\n")
        while may_become_head(self._start) and (end := END_OF_HEAD.search(self._start, searched)):
            head, rest = parse_head(self._start[: end.start()]), self._start[end.end() :]
            assert head is not None
            if head.is_interim:
                self._start, searched = rest.lstrip(b"\r\n"), 0
                continue
            self._start = b""
            self._head.set_result(head)
            if len(rest) == head.length:
                self._whole = rest
                return
            self._in_body = True
            self.set_response_params(read_until_eof=True, auto_decompress=False)
            # Fed apart, so that a fault after the body cannot lose the body.
            super().data_received(head.framing())
            if rest:
                super().data_received(rest)
            return
        if len(self._start) > MAX_HEAD or not may_become_head(self._start):
            self._end_head(NotHttp())

    def _end_head(self, error: Exception) -> None:
        """No more of the head is coming, so make what can be made of it."""
        if self._head is None or self._head.done():
            return
        self._spoiled = True
        head = parse_head(self._start)
        if head and not head.is_interim:
            self._head.set_result(head)
        else:
            garbled = self._start and not head and not isinstance(error, TimeoutError)
            self._head.set_result(NotHttp() if garbled else error)
