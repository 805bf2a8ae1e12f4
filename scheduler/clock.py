"""When the scheduler owes a cycle. It is worked out from stored cycles, so none is run twice."""

from dataclasses import dataclass
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from croniter import croniter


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
