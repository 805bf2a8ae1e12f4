"""Opening a connection, to a public address only."""

import asyncio
import errno
import os
import socket
import ssl
import time
from collections.abc import Mapping
from functools import cached_property
from ipaddress import ip_address
from pathlib import Path
from typing import Final, NamedTuple

import aiohappyeyeballs

from common.errors import InputError
from metrics.probing import DURATION_OF
from prober.http.address_guard import literal_address, may_connect
from prober.http.connection import Connection
from prober.http.failures import NETWORK_ERRORS, Phase, Unanswered, explain
from prober.http.resolver import Resolver
from prober.outcomes import Reason
from prober.settings import ProberSettings
from prober.urls import host_of, port_of

_NEXT_ADDRESS_AFTER: Final = 0.25
_NO_ROUTE: Final = frozenset({errno.ENETUNREACH, errno.EADDRNOTAVAIL, errno.EAFNOSUPPORT})


class Dialed(NamedTuple):
    connection: Connection
    began: float  # monotonic
    looked_up: bool | None  # over the network just now; None for a literal address
    connecting: float  # seconds, which count against the timeout
    seconds: float  # with the look-up


class Dialer:
    """`ports` redirects the usual ports to a practice web's, which has no right to 80 and 443."""

    def __init__(self, settings: ProberSettings, ports: Mapping[int, int]) -> None:
        self._settings, self._ports = settings, ports
        self._resolver = Resolver(settings.nameservers)
        if (bundle := os.environ.get("SSL_CERT_FILE")) and not Path(bundle).is_file():
            raise InputError("SSL_CERT_FILE names no file, so every certificate would be refused")

    async def dial(self, origin: str, *, uncached: bool = False) -> Dialed:
        """Raises Unanswered."""
        host, context = host_of(f"{origin}/"), self._tls if origin.startswith("https") else None
        began = resolved = time.monotonic()
        phase: Phase = "resolve"
        try:
            addresses, looked_up = await self._addresses(host, uncached)
            resolved, phase = time.monotonic(), "connect"
            async with asyncio.timeout(self._settings.timeout):
                sock = await self._connect(addresses, port_of(origin))
                connected, phase = time.monotonic(), "tls" if context else "connect"
                connection = await self._greet(sock, origin, host, context)
        except NETWORK_ERRORS as error:
            overdue = time.monotonic() - resolved - self._settings.timeout
            raise explain(error, phase, overdue) from None
        ready = time.monotonic()
        DURATION_OF["resolve"].observe(resolved - began)
        DURATION_OF["connect"].observe(connected - resolved)
        if context:
            DURATION_OF["tls"].observe(ready - connected)
        return Dialed(connection, began, looked_up, ready - resolved, ready - began)

    async def close(self) -> None:
        await self._resolver.close()

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        context = ssl.create_default_context()
        # Python 3.13 turned this on. Browsers do not, and results must not depend on our Python.
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
        context.set_alpn_protocols(["http/1.1"])
        return context

    async def _addresses(self, host: str, uncached: bool) -> tuple[list[str], bool | None]:
        looked_up: bool | None = None
        if literal := literal_address(host):
            found = [str(literal)]
        else:
            async with asyncio.timeout(self._settings.timeout):
                found, looked_up = await self._resolver.look_up(host, uncached=uncached)
        allowed = self._settings.allow_networks
        if public := [address for address in found if may_connect(ip_address(address), allowed)]:
            return public, looked_up
        raise Unanswered(Reason.PRIVATE_ADDRESS, "the name has no public address")

    async def _connect(self, addresses: list[str], port: int) -> socket.socket:
        port = self._ports.get(port, port)
        choices: list[aiohappyeyeballs.AddrInfoType] = [
            (socket.AF_INET6, socket.SOCK_STREAM, socket.IPPROTO_TCP, "", (address, port, 0, 0))
            if ":" in address
            else (socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP, "", (address, port))
            for address in addresses
        ]
        try:
            return await aiohappyeyeballs.start_connection(
                choices, happy_eyeballs_delay=_NEXT_ADDRESS_AFTER
            )
        except OSError as error:
            if error.errno in _NO_ROUTE and all(":" in address for address in addresses):
                detail = "the host has only IPv6, and this machine has no route to it"
                raise Unanswered(Reason.OWN_NETWORK, detail) from None
            raise

    async def _greet(
        self, sock: socket.socket, origin: str, host: str, context: ssl.SSLContext | None
    ) -> Connection:
        loop = asyncio.get_running_loop()
        _, connection = await loop.create_connection(
            lambda: Connection(loop, origin),
            sock=sock,
            ssl=context,
            server_hostname=host.strip("[]") if context else None,
            ssl_handshake_timeout=self._settings.timeout + 1 if context else None,
        )
        return connection
