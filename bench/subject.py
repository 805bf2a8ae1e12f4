"""The program being measured: the real command, with a database of its own."""

import json
import sys
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from bench.measuring import Process, Usage, require
from bench.names import NETWORK
from bench.web import BenchWeb, status_of, url_of
from tests.services import Postgres, Redis

REASONS = {
    200: "ok",
    401: "auth_required",
    403: "forbidden",
    404: "not_found",
    405: "method_not_accepted",
}


def reason_of(url: str) -> str:
    if url.startswith("https://gone"):
        return "dns"
    return "timeout" if url.startswith("https://silent") else REASONS[status_of(url)]


class Observatory:
    """Every setting has its default, but for those given here in lower case."""

    def __init__(self, web: BenchWeb, **settings: object) -> None:
        self.web = web
        self.folder = Path(tempfile.mkdtemp(dir=web.folder))
        self.settings = {
            "contact": "https://bench.test/",
            "allow_networks": NETWORK,
            "database_url": f"sqlite:///{self.folder}/observatory.db",
            **settings,
        }

    def start(self, *arguments: object, files: int = 0, **settings: object) -> Process:
        chosen = {**self.settings, **settings}
        env = {f"OBSERVATORY_{name.upper()}": str(value) for name, value in chosen.items()}
        limit = ["prlimit", f"--nofile={files}"] if files else []
        command = [*limit, sys.executable, "-m", "observatory", *arguments]
        return Process(command, self.folder, {**self.web.env, **env})

    def __call__(self, *arguments: object) -> Usage:
        return self.start(*arguments).finish()

    def write_census(self, urls: Iterable[str]) -> Path:
        """A line at a time: a child's peak memory is never reported as less than ours."""
        file = self.folder / "census.jsonl"
        with file.open("w") as lines:
            for number, url in enumerate(urls):
                listing = {
                    "name": f"Made-up server {number}",
                    "description": f"Looks up made-up records of type {number}, and sums them up.",
                    "url": url,
                    "source": "bench",
                    "kind": "mcp_server",
                }
                print(json.dumps(listing), file=lines)
        return file

    def require_right_answers(self, count: int) -> None:
        """Of the latest cycle."""
        seen: Counter[tuple[str, str]] = Counter()
        with self("results", "--format", "jsonl").output.open() as lines:
            seen.update((reason_of(row["url"]), row["reason"]) for row in map(json.loads, lines))
        wrong = {pair: n for pair, n in seen.items() if pair[0] != pair[1]}
        require(not wrong, f"wrong answers, as (expected, given): {wrong}")
        require(seen.total() == count, f"{seen.total()} results for {count} URLs")


class Fleet(Observatory):
    def __init__(self, web: BenchWeb, stack: ExitStack, **settings: object) -> None:
        self.redis = stack.enter_context(Redis())
        self.postgres = stack.enter_context(DurablePostgres())
        super().__init__(
            web, redis_url=self.redis.url, database_url=self.postgres.url(), **settings
        )
        self._stack = stack
        self.workers: list[Process] = []

    def add_worker(self, **settings: object) -> None:
        worker = self.start("worker", **settings)
        self.workers.append(self._stack.enter_context(worker))

    def warm_up(self) -> None:
        """A first small cycle: tables are made, and a new Redis's gate has had its closed spell."""
        self("run", self.write_census([url_of(f"warm-{self.redis.port}", 0)]))
        for worker in self.workers:
            worker.require_running()


class DurablePostgres(Postgres):
    """With the stock settings that the tests turn down."""

    def command(self) -> list[object]:
        return [*super().command(), "--fsync=on", "--shared_buffers=128MB"]


@contextmanager
def fleet(web: BenchWeb, workers: int, **settings: object) -> Iterator[Fleet]:
    with ExitStack() as stack:
        running = Fleet(web, stack, **settings)
        for _ in range(workers):
            running.add_worker()
        running.warm_up()
        yield running
