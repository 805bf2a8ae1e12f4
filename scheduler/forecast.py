"""How long a set of URLs will take: as long as its slowest host's queue. Pure."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

from prober.pacing.pace import MIN_INTERVAL, UNKNOWN, Pace
from prober.robots.rules import Rules
from prober.settings import ProberSettings
from prober.urls import origin_of


@dataclass(frozen=True)
class Knowledge:
    """What earlier requests have taught us of hosts."""

    settings: ProberSettings
    paces: Mapping[str, Pace]
    robots: Mapping[str, str]  # an origin's rules for us
    now: float

    def interval(self, host: str) -> float:
        configured = self.settings.host_intervals.get(host, MIN_INTERVAL)
        return self.paces.get(host, UNKNOWN).interval(configured)

    def rest(self, host: str) -> float:
        return max(self.paces.get(host, UNKNOWN).rest_until - self.now, 0.0)

    def seconds(self, host: str, requests: int, interval: float) -> float:
        """Nothing for a host that is not waited for."""
        rest = self.rest(host)
        too_slow = max(rest, interval) > max(self.settings.max_wait, MIN_INTERVAL)
        return 0.0 if too_slow else rest + requests * interval


class Forecast:
    def __init__(self, knowledge: Knowledge) -> None:
        self._known = knowledge
        self.urls: dict[str, int] = {}  # per host
        self.size = 0
        self._requests = 0
        self._longest = 0.0
        # Only for the hosts that are unusual in each way, which keeps a million URLs small.
        self._extra_requests: Counter[str] = Counter()
        self._other_origins: set[str] = set()
        self._delays: dict[str, float] = {}
        # New connections a second, or requests in flight at about a second each.
        self._rate = min(knowledge.settings.connect_rate, knowledge.settings.concurrency)

    @property
    def seconds(self) -> float:
        return max(self._longest, self._requests / self._rate)

    def add(self, url: str, host: str, limit: float) -> bool:
        """Count a URL in, unless the whole would then take longer than `limit`."""
        origin, urls = origin_of(url), self.urls.get(host, 0) + 1
        is_new_origin = origin[8:] != host and origin not in self._other_origins
        extra, interval = int(is_new_origin), self.interval(host)
        if text := self._known.robots.get(origin):
            extra -= not _rules(text).allows(url)
            interval = max(interval, _rules(text).crawl_delay or 0)
        requests = self._requests + 1 + (urls == 1) + extra
        queue = self._known.seconds(host, 1 + urls + self._extra_requests[host] + extra, interval)
        if max(queue, requests / self._rate) > limit:
            return False
        self.urls[host], self._requests, self.size = urls, requests, self.size + 1
        self._longest = max(self._longest, queue)
        if extra:
            self._extra_requests[host] += extra
        if is_new_origin:
            self._other_origins.add(origin)
        if interval > MIN_INTERVAL:
            self._delays[host] = interval
        return True

    def interval(self, host: str) -> float:
        return self._delays.get(host) or self._known.interval(host)

    def seconds_at(self, host: str) -> float:
        """One request is for robots.txt, and one interval is for a process that has just begun."""
        requests = 1 + self.urls[host] + self._extra_requests[host]
        return self._known.seconds(host, requests, self.interval(host))

    def slowest_first(self) -> list[str]:
        return sorted(self.urls, key=self.seconds_at, reverse=True)


@lru_cache(maxsize=2000)
def _rules(text: str) -> Rules:
    return Rules.parse(text.encode())
