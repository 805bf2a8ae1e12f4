"""The settings for taking ratings and agent reports."""

from dataclasses import dataclass
from ipaddress import ip_network

from common.settings import Settings, count, setting, words
from prober.http.address_guard import Networks


def _networks(text: str) -> Networks:
    return tuple(ip_network(word, strict=False) for word in words(text))


@dataclass(frozen=True)
class FeedbackSettings(Settings):
    ratings_token: str | None = setting(None, str)
    feedback_key: str | None = setting(None, str)
    trusted_proxies: Networks = setting((), _networks)
    reports_per_hour: int = setting(60, count)
