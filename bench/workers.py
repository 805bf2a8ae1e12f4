"""What a second worker adds, and how soon a newcomer gets work."""

import itertools
import time
from argparse import Namespace

from bench.measuring import cpu_so_far, print_table, print_target, require
from bench.subject import fleet
from bench.web import BenchWeb, one_url_each
from tests.services import wait_until

# High enough that a worker's CPU is the limit, and not its ceiling on new connections.
UNTHROTTLED = {"connect_rate": 100_000, "concurrency": 2000}
NEWCOMER = "https://newcomer.test/"


def _cycle(web: BenchWeb, workers: int, urls: list[str]) -> tuple[float, float, float]:
    """Checks a second; CPU-seconds a check in the workers, and in the process that stores them."""
    with fleet(web, workers, **UNTHROTTLED) as subject:
        subject("import", subject.write_census(urls))
        before = sum(cpu_so_far(worker.pid) for worker in subject.workers)
        used = subject("run", "--sample", "all", "--json")
        cpu = sum(cpu_so_far(worker.pid) for worker in subject.workers) - before
        subject.require_right_answers(len(urls))
    return len(urls) / used.wall, cpu / len(urls), used.cpu / len(urls)


def _joining(web: BenchWeb, urls: list[str]) -> tuple[float, float]:
    """Seconds from a second worker's launch to its first request, and its share of the requests."""
    with fleet(web, 1, connect_rate=len(urls) // 20) as subject:  # slowed, so that batches queue
        subject("import", subject.write_census(urls))
        web.forget()
        with subject.start("run", "--sample", "all", "--json") as run:
            wait_until(lambda: list(itertools.islice(web.hits(), 50, 51)), "the first worker")
            launched = time.time()
            subject.add_worker(contact=NEWCOMER)
            run.finish()
        subject.require_right_answers(len(urls))
    times = [hit.at for hit in web.hits() if NEWCOMER in hit.user_agent]
    require(times, "the worker that joined got no work")
    return times[0] - launched, len(times) / (2 * len(urls))


def measure(web: BenchWeb, options: Namespace) -> None:
    urls = one_url_each(3000 if options.quick else 30_000)
    figures = {workers: _cycle(web, workers, urls) for workers in (1, 2)}
    print_table(
        f"Workers: {len(urls):,} hosts",
        ("Workers", "Checks a second", "Workers' CPU a check", "Coordinator's CPU a check"),
        (
            (workers, f"{speed:.0f}", f"{cpu * 1000:.2f} ms", f"{storing * 1000:.2f} ms")
            for workers, (speed, cpu, storing) in figures.items()
        ),
    )
    print_target(
        "Two workers' checks a second over one's", figures[2][0] / figures[1][0], least=1.6
    )
    print_target("The same if each had a whole core", 2 * figures[1][1] / figures[2][1], least=1.6)
    seconds, share = _joining(web, urls[:12_000])
    print(f"- A worker launched mid-cycle sent its first request after {seconds:.1f} s, ", end="")
    print(f"and {share:.0%} of all.")
