"""Checks per CPU-second, beside five other ways to check the same URLs, and how hard each
presses on an address that many hosts share.
"""

import asyncio
import json
import re
import socket
import statistics
import subprocess
import sys
import time
from argparse import Namespace
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import aiohttp

from bench import installing
from bench.measuring import Usage, cpu_so_far, print_table, print_target, require
from bench.names import SHARED
from bench.subject import Observatory
from bench.web import BenchWeb, one_url_each, status_of, url_of
from tests.services import free_port, wait_until

CONTENDERS = Path(__file__).parent / "contenders"
CONCURRENCY = 500
BLACKBOX_MODULES = (
    "modules: {get: {prober: http, timeout: 60s, http: {preferred_ip_protocol: ip4}}}"
)


class Run(NamedTuple):
    wall: float
    cpu: float
    statuses: dict[str, int]


def observatory(web: BenchWeb, urls: Path) -> Run:
    subject = Observatory(web)
    listed = urls.read_text().split()
    used = subject("run", subject.write_census(listed), "--sample", "all", "--json")
    subject.require_right_answers(len(listed))
    rows = map(json.loads, subject("results", "--format", "jsonl").output.read_text().splitlines())
    return Run(used.wall, used.cpu, {row["url"]: row["status"] for row in rows})


def bare_loop(web: BenchWeb, urls: Path) -> Run:
    return _printed(web.start(sys.executable, CONTENDERS / "bare_loop.py", urls).finish())


def plain_protocol(web: BenchWeb, urls: Path) -> Run:
    return _printed(web.start(sys.executable, CONTENDERS / "plain_protocol.py", urls).finish())


def scrapy(web: BenchWeb, urls: Path) -> Run:
    return _printed(web.start(installing.PYTHON, CONTENDERS / "spider.py", urls).finish())


def lychee(web: BenchWeb, urls: Path) -> Run:
    options = (
        f"--format json --verbose --no-progress --max-retries 0 --max-concurrency {CONCURRENCY}"
    )
    used = web.start(installing.LYCHEE, *options.split(), urls).finish(codes=(0, 2))
    report = json.loads(used.output.read_text())
    links = [
        link for key in ("success_map", "error_map") for link in report[key].get(str(urls), [])
    ]
    return Run(used.wall, used.cpu, {link["url"]: link["status"].get("code") for link in links})


def blackbox_exporter(web: BenchWeb, urls: Path) -> Run:
    """Only the exporter's CPU counts, not that of the loop which stands in for Prometheus."""
    (web.folder / "blackbox.yml").write_text(BLACKBOX_MODULES)
    port = free_port()
    options = ("--config.file=blackbox.yml", f"--web.listen-address=127.0.0.1:{port}")
    with web.start(installing.blackbox_exporter(), *options) as exporter:
        wait_until(lambda: exporter.require_running() or _listening(port), "blackbox_exporter")
        started = time.monotonic()
        statuses = asyncio.run(_scrape(port, urls.read_text().split()))
        return Run(time.monotonic() - started, cpu_so_far(exporter.pid), statuses)


def _listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


async def _scrape(port: int, urls: list[str]) -> dict[str, int]:
    async def probe(url: str) -> tuple[str, int]:
        query = {"module": "get", "target": url}
        async with session.get(f"http://127.0.0.1:{port}/probe", params=query) as metrics:
            found = re.search(r"^probe_http_status_code (\d+)", await metrics.text(), re.MULTILINE)
        return url, int(found[1]) if found else 0

    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=CONCURRENCY)) as session:
        return dict(await asyncio.gather(*map(probe, urls)))


def _printed(used: Usage) -> Run:
    pairs = map(str.split, used.output.read_text().splitlines())
    return Run(used.wall, used.cpu, {url: int(status) for url, status in pairs})


def _version(*command: object) -> str:
    said = subprocess.check_output(list(map(str, command)), stderr=subprocess.STDOUT, text=True)
    return re.findall(r"\d+\.\d+\.\d+", said)[0]


class Contender(NamedTuple):
    name: str
    run: Callable[[BenchWeb, Path], Run]
    reads_robots: bool
    omits: str
    every: int = 1  # rounds


def _contenders() -> list[Contender]:
    most = "robots.txt, pacing, signatures, storage"
    versions = (
        _version(installing.PYTHON, "-m", "scrapy", "version"),
        _version(installing.LYCHEE, "--version"),
        _version(installing.blackbox_exporter(), "--version"),
    )
    return [
        Contender("Agent Observatory", observatory, True, ""),
        Contender("Bare aiohttp loop", bare_loop, True, "rules, pacing, signatures, storage"),
        Contender("Plain asyncio Protocol", plain_protocol, True, "rules, signatures, storage"),
        Contender(f"Scrapy {versions[0]}", scrapy, True, "signatures, storage", every=3),
        Contender(f"lychee {versions[1]}", lychee, False, most, every=3),
        Contender(f"blackbox_exporter {versions[2]}", blackbox_exporter, False, most, every=3),
    ]


def _checked_run(contender: Contender, web: BenchWeb, file: Path, urls: list[str]) -> Run:
    """Judged by what the contender says, and by what nginx saw."""
    web.forget()
    run = contender.run(web, file)
    wrong = [
        (url, run.statuses.get(url)) for url in urls if run.statuses.get(url) != status_of(url)
    ]
    require(not wrong, f"{contender.name} gave {len(wrong)} wrong answers, such as {wrong[:1]}")
    asked = Counter(hit.path == "/robots.txt" for hit in web.hits())
    due = Counter({False: len(urls), True: len(urls) * contender.reads_robots})
    require(asked == due, f"{contender.name} asked {asked[False]} pages, {asked[True]} robots.txt")
    return run._replace(statuses={})


def _busiest_second(contender: Contender, web: BenchWeb, hosts: int) -> int:
    """The most requests that one address sees in a second, when these hosts all share it.

    nginx logs a request as it ends, to the millisecond, so a busy one can bunch a few.
    """
    urls = [url_of(f"shared-{number}", 0) for number in range(hosts)]
    file = web.folder / "shared.txt"
    file.write_text("\n".join(urls))
    _checked_run(contender, web, file, urls)
    times = sorted(hit.at for hit in web.hits() if hit.address == SHARED)
    return max(number - bisect_right(times, at - 0.998) + 1 for number, at in enumerate(times))


def measure(web: BenchWeb, options: Namespace) -> None:
    hosts, rounds = (300, 1) if options.quick else (6000, 7)
    urls = one_url_each(hosts)
    file = web.folder / "urls.txt"
    file.write_text("\n".join(urls))
    runs: dict[Contender, list[Run]] = {contender: [] for contender in _contenders()}
    tls = set()
    for number in range(rounds):  # in turns, so that a slow minute is not one contender's alone
        for contender in (each for each in runs if number % each.every == 0):
            runs[contender].append(_checked_run(contender, web, file, urls))
            tls.update(hit.tls for hit in web.hits())
    require(len(tls) == 1, f"the contenders used different TLS settings: {tls}")

    speeds = {each.run: sorted(hosts / run.cpu for run in done) for each, done in runs.items()}
    median = {run: statistics.median(speed) for run, speed in speeds.items()}
    print_table(
        f"Peers: {hosts:,} hosts, {tls.pop()}, medians of up to {rounds} runs",
        ("Contender", "Checks per CPU-second", "Range", "Wall time", "Requests a check", "Omits"),
        (
            (
                each.name,
                f"{median[each.run]:.0f}",
                f"{speeds[each.run][0]:.0f} to {speeds[each.run][-1]:.0f}",
                f"{statistics.median(run.wall for run in done):.1f} s",
                1 + each.reads_robots,
                each.omits,
            )
            for each, done in runs.items()
        ),
    )
    print_target("Ours over Scrapy's", median[observatory] / median[scrapy], least=5.5)
    print_target("Ours over the bare loop's", median[observatory] / median[bare_loop], least=1)

    sharing = 30 if options.quick else 300
    print_table(
        f"One address, shared by {sharing} hosts",
        ("Contender", "Most requests in a second"),
        ((each.name, _busiest_second(each, web, sharing)) for each in runs),
    )
