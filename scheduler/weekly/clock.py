"""When the scheduler owes a cycle. It is worked out from stored cycles, so none is run twice."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Final
from zoneinfo import ZoneInfo

from croniter import croniter

from storage.snapshots import Snapshot, collection_date

_COLLECT_AFTER: Final = timedelta(days=27)  # so every fourth weekly run


@dataclass(frozen=True)
class Schedule:
    cron: str
    timezone: str

    def next_after(self, moment: datetime) -> datetime:
        times = croniter(self.cron, moment.astimezone(ZoneInfo(self.timezone)))
        found: datetime = times.get_next(datetime)
        return found.astimezone(UTC)

    def next_run(self, first_seen: datetime, last_started: datetime | None) -> datetime:
        """In the past if any runs were missed: one cycle makes up for them all."""
        return self.next_after(last_started or first_seen)


def is_time_to_collect(snapshot: Snapshot | None, now: datetime) -> bool:
    """Monthly; and at every run while a source is stale."""
    if snapshot is None or any(source["status"] == "stale" for source in snapshot.sources):
        return True
    collected = filter(None, map(collection_date, snapshot.sources))
    return now.date() - min(collected, default=snapshot.current_since.date()) >= _COLLECT_AFTER
