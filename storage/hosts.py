"""What is remembered of hosts between commands: rests, paces, rules, and which ones answer."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime

from sqlalchemy import Connection, select

from prober.pacing.pace import ROBOTS_LIFE, UNKNOWN, Pace
from storage.database import upsert
from storage.state import recall, remember
from storage.tables import hosts, robots


def load_paces(connection: Connection, now: datetime) -> dict[str, Pace]:
    """Rests and learned intervals last. A crawl delay and a run of 429s are kept for a day."""
    paces = {}
    for row in connection.execute(select(hosts)):
        rest_until = row.rest_until.timestamp() if row.rest_until and row.rest_until > now else 0.0
        pace = Pace(learned=row.learned_interval, rest_until=rest_until)
        if (until := row.seen_at.timestamp() + ROBOTS_LIFE) > now.timestamp():
            pace = replace(
                pace, crawl_delay=row.crawl_delay, delay_until=until, strikes=row.strikes
            )
        if pace != UNKNOWN:
            paces[row.host] = pace
    return paces


def save_paces(connection: Connection, paces: Mapping[str, Pace], now: datetime) -> None:
    rows = [
        {
            "host": host,
            "crawl_delay": pace.crawl_delay,
            "learned_interval": pace.learned,
            "strikes": pace.strikes,
            "rest_until": datetime.fromtimestamp(pace.rest_until, UTC) if pace.rest_until else None,
            "seen_at": now,
        }
        for host, pace in sorted(paces.items())
    ]
    upsert(connection, hosts, rows)


def resting_hosts(connection: Connection, now: datetime) -> dict[str, datetime]:
    """Each host in backoff, and until when; the longest rest first."""
    query = select(hosts.c.host, hosts.c.rest_until).where(hosts.c.rest_until > now)
    return dict(connection.execute(query.order_by(hosts.c.rest_until.desc())).all())


def load_robots(connection: Connection) -> dict[str, str]:
    return dict(connection.execute(select(robots).where(robots.c.rules != "")).all())


def save_robots(connection: Connection, rules: Mapping[str, str]) -> None:
    upsert(connection, robots, [{"origin": o, "rules": text} for o, text in sorted(rules.items())])


def load_controls(connection: Connection) -> list[str]:
    """Origins that have answered, to ask when we doubt our own network."""
    return list(recall(connection, "controls") or ())


def save_controls(connection: Connection, origins: Sequence[str]) -> None:
    if origins:
        remember(connection, "controls", list(origins))
