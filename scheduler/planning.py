"""The next cycle's sample, from what is stored."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection

from common.errors import InputError
from prober.do_not_list import DoNotList
from prober.settings import ProberSettings
from scheduler.forecast import Knowledge
from scheduler.sampling import Extent, Sample, draw
from storage.cycles import latest_published
from storage.hosts import load_paces, load_robots
from storage.samples import RingUrl, around_the_ring, classes_of
from storage.snapshots import Snapshot, current_snapshot
from storage.withheld import withheld_in


@dataclass(frozen=True)
class Ring:
    """The URLs that may be drawn, from where the last published cycle stopped."""

    snapshot: Snapshot
    after: int
    withheld: frozenset[int]

    def urls(self, connection: Connection) -> Iterator[RingUrl]:
        every = around_the_ring(connection, self.snapshot.id, self.after)
        return (url for url in every if url.ring not in self.withheld)

    def population(self, connection: Connection) -> dict[str, int]:
        removed = Counter(classes_of(connection, self.snapshot.id, self.withheld))
        return dict(Counter(self.snapshot.population) - removed)


def plan_next(
    connection: Connection, settings: ProberSettings, extent: Extent, now: datetime
) -> tuple[Ring, Sample]:
    snapshot = current_snapshot(connection)
    if snapshot is None:
        raise InputError(
            "no census is stored yet: run `observatory import FILE` or `collect` first"
        )
    previous = latest_published(connection)
    withheld = withheld_in(connection, snapshot.id, DoNotList.read(settings.do_not_list))
    ring = Ring(snapshot, previous.last_ring if previous else -1, withheld.rings)
    if snapshot.distinct_urls == len(withheld.rings):
        raise InputError(f"none of the census's {snapshot.listings:,} listings can be checked")
    known = Knowledge(
        settings, load_paces(connection, now), load_robots(connection), now.timestamp()
    )
    sample = draw(ring.urls(connection), extent, known)
    if not sample.forecast.size:
        raise InputError(f"a window of {extent.seconds:g} s is too short for even one check")
    return ring, sample
