"""How things stand now: the document that `status` prints."""

from datetime import UTC, datetime
from itertools import islice
from typing import Any, Final

from common.words import counted
from observatory.terminal.output import print_text
from observatory.terminal.phrases import breakdown, outlook
from prober.settings import ProberSettings
from publish.figures.health import Health, read_health
from publish.figures.report import cycle_summary
from storage.cycles import Status
from storage.database import Database
from storage.results import iso

_HOSTS_NAMED: Final = 5
_PUBLIC_PROGRESS: Final = (
    *("outcomes", "pending", "seconds_left"),
    *("pace_host", "pace_host_pending", "hosts_resting", "note"),
)


def standing(database: Database, settings: ProberSettings) -> dict[str, Any]:
    with database.read() as connection:
        health = read_health(connection, datetime.now(UTC))
    snapshot, next_run = health.snapshot, health.schedule.get("next_run")
    return {
        "snapshot": snapshot
        and {"id": snapshot.id, "date": snapshot.snapshot_date and str(snapshot.snapshot_date)},
        "latest": health.latest and cycle_summary(health.latest),
        "unfinished": _unfinished(health),
        "fleet": _fleet(settings.redis_url) if settings.redis_url else None,
        "hosts_in_backoff": {host: iso(until) for host, until in health.resting.items()},
        "next_run": next_run and iso(datetime.fromisoformat(next_run)),
        "alarms": health.alarms(),
    }


def print_standing(found: dict[str, Any]) -> None:
    snapshot, latest, resting = found["snapshot"], found["latest"], found["hosts_in_backoff"]
    named = ", ".join(f"{host} until {at}" for host, at in islice(resting.items(), _HOSTS_NAMED))
    lines = {
        "Cycle": _cycle_line(found["unfinished"]),
        "Published": f"cycle {latest['id']}, at {latest['finished_at']}" if latest else "nothing",
        "Census": f"snapshot {snapshot['id']}, {snapshot['date'] or 'undated'}"
        if snapshot
        else "none",
        "Workers": _fleet_line(found["fleet"]),
        "In backoff": f"{counted(len(resting), 'host')}: {named}" if resting else "no host",
        "Next run": found["next_run"] or "unknown: no scheduler has used this database",
    }
    for label, text in lines.items():
        print_text(text, label=label)
    for name, text in found["alarms"].items():
        print_text(text, label=name.upper())


def _unfinished(health: Health) -> dict[str, Any] | None:
    cycle = health.newest
    if cycle is None or cycle.status not in (Status.RUNNING, Status.HELD):
        return None
    progress = cycle.progress and {name: cycle.progress[name] for name in _PUBLIC_PROGRESS}
    return {**cycle_summary(cycle), "attended": health.is_attended, "progress": progress}


def _fleet(redis_url: str) -> dict[str, Any]:
    from common.redis import blocking_redis
    from scheduler.fleet.headcount import count_heads

    with blocking_redis(redis_url) as redis:
        heads = count_heads(redis)
    workers, queued = heads or (None, None)
    return {"redis_up": heads is not None, "workers": workers, "queued_jobs": queued}


def _cycle_line(cycle: dict[str, Any] | None) -> str:
    if cycle is None:
        return "none is running"
    line = f"{cycle['id']}, {cycle['status']}, started at {cycle['started_at']}"
    if progress := cycle["progress"]:
        done = cycle["sample_size"] - progress["pending"]
        outcomes = f" ({breakdown(progress['outcomes'])})" if done else ""
        line += f": {done:,} of {cycle['sample_size']:,} URLs{outcomes}"
    if cycle["status"] == Status.RUNNING and not cycle["attended"]:
        return f"{line}; no process is running it, and `observatory run` resumes it"
    return f"{line}; {outlook(progress)}" if progress and cycle["attended"] else line


def _fleet_line(fleet: dict[str, Any] | None) -> str:
    if fleet is None:
        return "none: without Redis, cycles are probed in one process"
    if not fleet["redis_up"]:
        return "unknown: Redis cannot be reached"
    return f"{fleet['workers']} alive, {counted(fleet['queued_jobs'], 'job')} queued"
