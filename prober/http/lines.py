"""This process's requests to each host, and the connection that is kept between them."""

import asyncio
from dataclasses import dataclass, field
from typing import Final

from prober.http.connection import Connection

IDLE_SECONDS: Final = 5.0


@dataclass(slots=True)
class Line:
    """One host's requests, which go one by one in order of arrival."""

    queue: asyncio.Lock = field(default_factory=asyncio.Lock)
    users: int = 0
    due: float = 0.0  # the gate is not worth asking before this
    idle: Connection | None = None
    expiry: asyncio.TimerHandle | None = None


class Lines:
    def __init__(self) -> None:
        self._by_host: dict[str, Line] = {}
        self.idle = 0  # connections kept

    def join(self, host: str) -> Line:
        line = self._by_host.get(host) or self._by_host.setdefault(host, Line())
        line.users += 1
        if line.expiry:
            line.expiry.cancel()
        return line

    def leave(self, host: str, line: Line) -> None:
        line.users -= 1
        if not line.users and line.idle:
            line.expiry = asyncio.get_running_loop().call_later(IDLE_SECONDS, self.hang_up, host)
        elif not line.users:
            del self._by_host[host]

    def keep(self, line: Line, connection: Connection) -> None:
        line.idle = connection
        self.idle += 1

    def take(self, line: Line) -> Connection | None:
        connection, line.idle = line.idle, None
        self.idle -= connection is not None
        return connection

    def drop(self, line: Line) -> None:
        if connection := self.take(line):
            connection.abort()

    def hang_up(self, host: str) -> None:
        if (line := self._by_host.get(host)) and not line.users:
            del self._by_host[host]
            self.drop(line)
            if line.expiry:
                line.expiry.cancel()

    def close(self) -> None:
        for host in list(self._by_host):
            self.hang_up(host)
