"""The settings of everything that sends a request."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from ipaddress import ip_address, ip_network
from pathlib import Path
from typing import Final

from common.errors import InputError
from common.settings import Settings, count, path, seconds, setting, words
from common.version import VERSION
from prober.http.address_guard import Networks

ROBOTS_TOKEN: Final = "AgentObservatory"
_USUAL_INTERVALS: Final = {"huggingface.co": 3.0}  # it allows 100 pages in five minutes


def contact_address(text: str) -> str:
    shaped = re.fullmatch(r"https?://\S+|(mailto:)?[^@\s]+@[^@\s]+", text)
    if not (shaped and text.isascii() and text.isprintable()):
        raise ValueError(f"{text!r} is not an http(s) URL or an e-mail address in ASCII")
    return text


def _host_intervals(text: str) -> Mapping[str, float]:
    """Naming one host must not speed up another, so the defaults stay unless they are named."""
    intervals = dict(_USUAL_INTERVALS)
    for entry in words(text):
        host, _, value = (part.strip() for part in entry.partition("="))
        if not value or not re.fullmatch(r"(\*\.)?\w[\w.-]*", host, re.ASCII):
            raise ValueError(f"{entry!r} is not of the form host=seconds or *.domain=seconds")
        if seconds(value) < 1:
            raise ValueError(f"{entry!r} is under one second, and no interval can be shortened")
        intervals[host.lower().rstrip(".")] = seconds(value)
    return intervals


def _networks(text: str) -> Networks:
    return tuple(ip_network(word, strict=False) for word in words(text))


def _nameservers(text: str) -> tuple[str, ...]:
    for server in words(text):
        with_port = re.fullmatch(r"(?:([\d.]+)|\[(.+)\]):(\d+)", server)
        ip_address((with_port[1] or with_port[2]) if with_port else server)
        if with_port and not 0 < int(with_port[3]) < 2**16:
            raise ValueError(f"{server!r} has no valid port")
    return words(text)


def _redis_url(text: str) -> str:
    if not text.startswith(("redis://", "rediss://", "unix://")):
        raise ValueError("must start with redis://, rediss:// or unix://")
    return text


@dataclass(frozen=True)
class ProberSettings(Settings):
    contact: str | None = setting(None, contact_address)
    redis_url: str | None = setting(None, _redis_url)
    timeout: float = setting(15.0, seconds)
    recheck_after: float = setting(60.0, seconds)
    outage_patience: float = setting(900.0, seconds)
    max_wait: float = setting(900.0, seconds)
    concurrency: int = setting(500, count)
    connect_rate: int = setting(500, count)
    neighbour_rate: int = setting(10, count)
    host_intervals: Mapping[str, float] = setting(_USUAL_INTERVALS, _host_intervals)
    allow_networks: Networks = setting((), _networks)
    nameservers: tuple[str, ...] = setting((), _nameservers)
    do_not_list: Path | None = setting(None, path)
    vantage: str | None = setting(None, str)

    @property
    def user_agent(self) -> str:
        contact = f" (+{self.contact})" if self.contact else ""
        return f"{ROBOTS_TOKEN}/{VERSION}{contact}"

    def measuring_terms(self) -> dict[str, object]:
        """The settings that can change a result, which a report names. None is a secret."""
        names = "timeout", "recheck_after", "outage_patience", "max_wait"
        rates = "concurrency", "connect_rate", "neighbour_rate"
        terms = {name: getattr(self, name) for name in (*names, *rates)}
        return {**terms, "host_intervals": dict(self.host_intervals)}

    def require_contact(self) -> None:
        """Bulk work never runs anonymously."""
        if not self.contact:
            raise InputError(
                "set OBSERVATORY_CONTACT to your URL or e-mail address: "
                "it goes in the user agent, so that site owners can reach you"
            )
