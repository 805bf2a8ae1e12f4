"""Whether cycles are running as they should, for `status` and the metrics."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any, Final

from sqlalchemy import Connection

from publish.figures.problems import OLD_CYCLE
from storage.cycles import Cycle, Status, latest_published, newest_cycle
from storage.hosts import resting_hosts
from storage.snapshots import Snapshot, current_snapshot, first_import
from storage.state import recall

SCHEDULE: Final = "schedule"  # what the scheduler remembers
# Longer than the default MAX_WAIT and OUTAGE_PATIENCE, which are lawful silences.
STALLED_AFTER: Final = timedelta(minutes=30)
UNATTENDED_AFTER: Final = timedelta(minutes=5)


@dataclass(frozen=True)
class Health:
    now: datetime
    snapshot: Snapshot | None
    newest: Cycle | None
    latest: Cycle | None  # published
    previous: Cycle | None
    resting: dict[str, datetime]
    schedule: dict[str, Any]
    in_use_since: datetime | None

    @property
    def running(self) -> Cycle | None:
        return self.newest if self.newest and self.newest.status == Status.RUNNING else None

    @property
    def advanced_at(self) -> datetime | None:
        """When the running cycle last settled a URL, or else began."""
        return self._progress_time("advanced_at")

    @property
    def is_attended(self) -> bool:
        """Whether some process is running the running cycle."""
        heard = self._progress_time("at")
        return heard is not None and self.now - heard < UNATTENDED_AFTER

    @property
    def is_overdue(self) -> bool:
        since = self.latest.finished_at if self.latest else self.in_use_since
        return since is not None and self.now - since > OLD_CYCLE

    @property
    def is_stalled(self) -> bool:
        if self.advanced_at is None:
            return False
        return not self.is_attended or self.now - self.advanced_at > STALLED_AFTER

    def alarms(self) -> dict[str, str]:
        """What is wrong, by a fixed name."""
        found = {}
        if self.is_overdue:
            found["overdue"] = f"no cycle has been published in {OLD_CYCLE.days} days"
        if self.newest and self.newest.status == Status.HELD:
            found["held"] = f"cycle {self.newest.id} is held: {self.newest.note}"
        if self.running and self.is_stalled:
            why = "has settled no URL lately" if self.is_attended else "has no process running it"
            found["stalled"] = f"cycle {self.running.id} {why}"
        return found

    def _progress_time(self, name: str) -> datetime | None:
        if self.running is None:
            return None
        progress = self.running.progress
        return datetime.fromtimestamp(progress[name], UTC) if progress else self.running.started_at


def read_health(connection: Connection, now: datetime) -> Health:
    latest, schedule = latest_published(connection), recall(connection, SCHEDULE) or {}
    starts = [first_import(connection)]
    starts.append(datetime.fromisoformat(schedule["first_seen"]) if schedule else None)
    return Health(
        now=now,
        snapshot=current_snapshot(connection),
        newest=newest_cycle(connection),
        latest=latest,
        previous=latest and latest_published(connection, before=latest.id),
        resting=resting_hosts(connection, now),
        schedule=schedule,
        in_use_since=min(filter(None, starts), default=None),
    )
