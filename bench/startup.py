"""How long the two most casual commands take, from start to exit."""

import statistics
import sys
from argparse import Namespace

from bench.measuring import print_table, print_target
from bench.subject import Observatory
from bench.web import BenchWeb, one_url_each


def measure(web: BenchWeb, options: Namespace) -> None:
    hosts, rounds = (50, 3) if options.quick else (6000, 15)
    subject = Observatory(web)
    subject("run", subject.write_census(one_url_each(hosts)), "--sample", "all")
    commands = {
        "python -c pass": lambda: web.start(sys.executable, "-c", "pass").finish(),
        "observatory --help": lambda: subject("--help"),
        "observatory report": lambda: subject("report"),
        "observatory report --json": lambda: subject("report", "--json"),
    }
    turns = [{name: run() for name, run in commands.items()} for _ in range(rounds)]
    wall = {name: statistics.median(turn[name].wall for turn in turns) for name in commands}
    cpu = {name: statistics.median(turn[name].cpu for turn in turns) for name in commands}
    print_table(
        f"Start-up: after a cycle of {hosts:,}, median of {rounds}",
        ("Command", "Wall time", "CPU"),
        ((f"`{name}`", f"{wall[name]:.3f} s", f"{cpu[name]:.3f} s") for name in commands),
    )
    print_target("Seconds for the slowest", max(wall.values()), most=0.5)
