"""Who sent a report, known only by network, and how often each network may send."""

import hashlib
import hmac
import math
import re
import threading
from collections import Counter
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import Final

from prober.http.address_guard import Networks

_PREFIX: Final = {4: 24, 6: 48}
_WITH_PORT: Final = re.compile(r"\[(.+)\](?::\d+)?|([\d.]+):\d+")
_HOUR: Final = 3600


def network_of(peer: str, forwarded_for: str | None, proxies: Networks) -> str:
    """The sender's /24 or /48. Raises ValueError if a proxy of ours names no valid address.

    Each proxy appends its own peer, so the list is read from the right, and only as far as
    the first address that is not one of our proxies. The sender may have typed the rest.
    """
    sender = _address(peer)
    hops = forwarded_for.split(",") if forwarded_for else []
    while hops and any(sender in network for network in proxies):
        sender = _address(hops.pop())
    if isinstance(sender, IPv6Address):  # else one IPv4 /24 would be worth 256 networks
        sender = sender.sixtofour or (sender.teredo[1] if sender.teredo else sender)
    return str(ip_network((sender.packed, _PREFIX[sender.version]), strict=False))


def pseudonym(key: str, *parts: str) -> str:
    """A keyed hash: without the key, trying every network reveals nothing."""
    message = "\n".join(parts).encode()
    return hmac.new(key.encode(errors="replace"), message, hashlib.sha256).hexdigest()[:32]


class Allowance:
    """So many submissions from each sender in each hour of the clock, counted in this process."""

    def __init__(self, per_hour: int) -> None:
        self._per_hour = per_hour
        self._lock = threading.Lock()
        self._hour = 0.0
        self._used: Counter[str] = Counter()

    def wait_for(self, sender: str, now: float) -> int:
        """0 if this submission may go ahead; otherwise the seconds until one may."""
        hour, elapsed = divmod(now, _HOUR)
        with self._lock:
            if hour > self._hour:
                self._hour, self._used = hour, Counter()
            self._used[sender] += 1
            return math.ceil(_HOUR - elapsed) if self._used[sender] > self._per_hour else 0


def _address(text: str) -> IPv4Address | IPv6Address:
    with_port = _WITH_PORT.fullmatch(text := text.strip())
    address = ip_address((with_port[1] or with_port[2]) if with_port else text)
    return (address.ipv4_mapped or address) if isinstance(address, IPv6Address) else address
