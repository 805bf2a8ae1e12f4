"""Whether a listing costs more in a larger census, and how a cycle fares with few open files."""

import itertools
import random
import shutil
from argparse import Namespace
from collections.abc import Iterator

from bench.measuring import Usage, print_table, print_target
from bench.subject import Observatory
from bench.web import BenchWeb, url_of

STEPS = {
    "import": (),
    "plan": ("--sample", "all", "--json"),
    "run": ("--sample", "all", "--json"),
    "report": ("--json",),
}
MEMORY_TARGETS = {27_000: 200, 1_000_000: 500}  # listings: MB
FEW_FILES = 256


def varied_urls(count: int) -> Iterator[str]:
    """From 1 to 10 URLs a host."""
    chance = random.Random(0)
    hosts = (f"site-{n}" for n in itertools.count() for _ in range(chance.randint(1, 10)))
    return (url_of(host, number) for number, host in enumerate(itertools.islice(hosts, count)))


def _steps(web: BenchWeb, count: int) -> dict[str, Usage]:
    subject = Observatory(web)
    arguments = {**STEPS, "import": (subject.write_census(varied_urls(count)),)}
    used = {step: subject(step, *rest) for step, rest in arguments.items()}
    subject.require_right_answers(count)
    shutil.rmtree(subject.folder)
    web.forget()
    return used


def _with_few_files(web: BenchWeb, count: int) -> None:
    subject = Observatory(web)
    subject("import", subject.write_census(varied_urls(count)))
    walls = []
    for files in (0, FEW_FILES):
        walls.append(subject.start("run", *STEPS["run"], files=files).finish().wall)
        subject.require_right_answers(count)
    print(f"- With {FEW_FILES} open files, {count:,} URLs took {walls[1]:.0f} s ", end="")
    print(f"instead of {walls[0]:.0f} s, and every answer was right.")


def measure(web: BenchWeb, options: Namespace) -> None:
    sizes = [500, 3000] if options.quick else [27_000, 270_000]
    sizes += [1_000_000] if options.million else []
    figures = {count: _steps(web, count) for count in sizes}
    print_table(
        "Scale: every URL checked, at most 10 a host",
        ("Listings", "Command", "Wall time", "Wall a listing", "CPU a listing", "Peak memory"),
        (
            (
                f"{count:,}",
                f"`{step}`",
                f"{used.wall:.1f} s",
                f"{used.wall / count * 1e6:,.1f} µs",
                f"{used.cpu / count * 1e6:,.1f} µs",
                used.memory,
            )
            for count, steps in figures.items()
            for step, used in steps.items()
        ),
    )
    for step in STEPS:
        each = [figures[count][step].wall / count for count in sizes]
        growth = max(later / earlier for earlier, later in itertools.combinations(each, 2))
        print_target(f"`{step}`: time a listing, larger census over smaller", growth, most=1.3)
    for count in sorted(MEMORY_TARGETS.keys() & figures.keys()):
        megabytes = figures[count]["run"].megabytes
        print_target(f"MB for a cycle of {count:,}", megabytes, most=MEMORY_TARGETS[count])
    _with_few_files(web, 1500 if options.quick else 10_000)
