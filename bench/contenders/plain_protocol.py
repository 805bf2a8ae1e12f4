"""The least that Python can do for a check: two requests a second apart, with no HTTP library.

It trusts the server to send a Content-Length. Prints `URL STATUS`.
"""

import asyncio
import gc
import socket
import ssl
import sys
from pathlib import Path

import aiodns
import uvloop

CONCURRENCY = 500


class Exchange(asyncio.Protocol):
    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport: asyncio.Transport = transport  # type: ignore[assignment]

    def get(self, host: str, path: str) -> "asyncio.Future[int]":
        self._received = b""
        self._status: asyncio.Future[int] = asyncio.get_running_loop().create_future()
        self.transport.write(f"GET {path} HTTP/1.1\r\nHost: {host}\r\n\r\n".encode())
        return self._status

    def data_received(self, data: bytes) -> None:
        self._received += data
        head, ended, body = self._received.partition(b"\r\n\r\n")
        if ended and len(body) >= int(head.partition(b"Content-Length:")[2].split()[0]):
            self._status.set_result(int(head[9:12]))


async def main(urls: list[str]) -> None:
    loop, waiting = asyncio.get_running_loop(), iter(urls)
    resolver, context = aiodns.DNSResolver(), ssl.create_default_context()

    async def work() -> None:
        for url in waiting:
            host, _, path = url.removeprefix("https://").partition("/")
            found = await resolver.getaddrinfo(host, family=socket.AF_INET)
            _, exchange = await loop.create_connection(
                Exchange, found.nodes[0].addr[0].decode(), 443, ssl=context, server_hostname=host
            )
            await exchange.get(host, "/robots.txt")
            await asyncio.sleep(1)
            print(url, await exchange.get(host, f"/{path}"))
            exchange.transport.abort()

    await asyncio.gather(*(work() for _ in range(CONCURRENCY)))
    await resolver.close()


if __name__ == "__main__":
    gc.set_threshold(50_000, 20, 20)  # as the observatory does
    uvloop.run(main(Path(sys.argv[1]).read_text().split()))
