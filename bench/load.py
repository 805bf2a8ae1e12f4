"""What a check costs each part of a fleet, and so what 100 million would."""

from argparse import Namespace

import psycopg
import redis

from bench.measuring import cpu_so_far, print_table
from bench.scale import varied_urls
from bench.subject import Fleet, fleet
from bench.web import BenchWeb

PLANNED = 100_000_000
POSTGRES_COUNTERS = """
    SELECT pg_database_size(current_database()), pg_current_wal_lsn() - '0/0'::pg_lsn,
           pg_snapshot_xmax(pg_current_snapshot())::text::bigint
"""
UNITS = {  # the factor and unit for one check, and for the planned number
    "seconds": ((1e3, "ms"), (1 / 3600, "hours")),
    "bytes": ((1, "B"), (1e-9, "GB")),
    "count": ((1, ""), (1e-6, "million")),
}


def _counters(subject: Fleet) -> dict[tuple[str, str], float]:
    with redis.Redis.from_url(subject.redis.url) as client:
        info = client.info()
    with psycopg.connect(subject.postgres.url()) as connection:
        size, log, transactions = connection.execute(POSTGRES_COUNTERS).fetchone()
    return {
        ("Workers' CPU", "seconds"): sum(cpu_so_far(worker.pid) for worker in subject.workers),
        ("Redis CPU", "seconds"): info["used_cpu_sys"] + info["used_cpu_user"],
        ("Redis commands, with those in scripts", "count"): info["total_commands_processed"],
        ("Redis traffic", "bytes"): info["total_net_input_bytes"] + info["total_net_output_bytes"],
        ("Redis memory at its peak", "bytes"): info["used_memory_peak"],
        ("Postgres CPU", "seconds"): cpu_so_far(subject.postgres.process.pid),
        ("Postgres writing transactions", "count"): transactions,
        ("Postgres write-ahead log", "bytes"): float(log),
        ("Postgres disk", "bytes"): size,
    }


def _row(name: str, kind: str, each: float) -> tuple[str, str, str]:
    (small, small_unit), (large, large_unit) = UNITS[kind]
    one, planned = (float(f"{value:.3g}") for value in (each * small, each * PLANNED * large))
    return name, f"{one:,g} {small_unit}".strip(), f"{planned:,g} {large_unit}"


def measure(web: BenchWeb, options: Namespace) -> None:
    count = 1500 if options.quick else 50_000
    with fleet(web, 2) as subject:
        census = subject.write_census(varied_urls(count))
        empty = _counters(subject)
        importing = subject("import", census)
        before = _counters(subject)
        running = subject("run", "--sample", "all", "--json")
        after = _counters(subject)
        subject.require_right_answers(count)
    totals = {
        **{key: after[key] - before[key] for key in after},
        ("Coordinator's CPU", "seconds"): running.cpu,
        ("Import: its own CPU", "seconds"): importing.cpu,
        **{
            (f"Import: {name}", kind): before[name, kind] - empty[name, kind]
            for name, kind in before
            if name in ("Postgres CPU", "Postgres disk")
        },
    }
    print_table(
        f"A fleet's load: {count:,} URLs, two workers",
        ("Cost", "A URL", "100 million, in proportion"),
        (_row(name, kind, total / count) for (name, kind), total in totals.items()),
    )
    print(f"- The coordinator's peak memory: {running.memory}")
