"""Looking up names, and knowing whether the answer really came over the network."""

import socket
from collections.abc import Sequence
from typing import Final

import aiodns
import pycares

_NAMES_PER_CHANNEL: Final = 20_000  # bounds the cache's memory
# With a search domain, a name that is gone could resolve to a machine of our own.
_FLAGS: Final = pycares.ARES_FLAG_NOSEARCH | pycares.ARES_FLAG_EDNS | pycares.ARES_FLAG_STAYOPEN
# c-ares shortens its first wait to a quarter of a second when most answers are quick. With its
# usual three tries it would give up on a slow name long before our own timeout.
_TRIES: Final = 7


class LookUpFailed(Exception):
    pass


class _Channel:
    def __init__(self, nameservers: Sequence[str]) -> None:
        self.resolver = aiodns.DNSResolver(nameservers or None, flags=_FLAGS, tries=_TRIES)
        self.asked: set[str] = set()
        self.users = 0


class Resolver:
    """c-ares has a cache that cannot be switched off or emptied, so a new channel stands in."""

    def __init__(self, nameservers: Sequence[str]) -> None:
        self._nameservers = nameservers
        self._channel = _Channel(nameservers)

    async def look_up(self, name: str, *, uncached: bool) -> tuple[list[str], bool]:
        """The addresses, and whether they are known not to be from the cache."""
        old = self._channel
        if (uncached and name in old.asked) or len(old.asked) >= _NAMES_PER_CHANNEL:
            self._channel = _Channel(self._nameservers)
            await self._close_if_retired(old)
        channel = self._channel
        fresh = name not in channel.asked
        channel.asked.add(name)
        channel.users += 1
        try:
            answer = await channel.resolver.getaddrinfo(name, type=socket.SOCK_STREAM)
        except aiodns.error.DNSError as error:
            raise LookUpFailed(error.args[-1]) from None
        finally:
            channel.users -= 1
            await self._close_if_retired(channel)
        if not answer.nodes:
            raise LookUpFailed("the name has no address")
        return list(dict.fromkeys(node.addr[0].decode() for node in answer.nodes)), fresh

    async def close(self) -> None:
        await self._channel.resolver.close()

    async def _close_if_retired(self, channel: _Channel) -> None:
        if channel is not self._channel and not channel.users:
            await channel.resolver.close()
