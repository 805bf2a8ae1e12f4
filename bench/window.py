"""How many URLs of a census with the real shape one window measures, beside what is allowed."""

import json
from argparse import Namespace
from collections import Counter

from bench.floor import BUSIEST, TAIL
from bench.measuring import print_table, require
from bench.subject import Observatory
from bench.web import BenchWeb, url_of

_HOUR = 3600


def measure(web: BenchWeb, options: Namespace) -> None:
    """A shorter window gets a census that is smaller in proportion."""
    window = round(60 * (options.minutes or (2 if options.quick else 60)))
    scale, subject = window / _HOUR, Observatory(web)
    sizes = [round(urls * scale) for urls in BUSIEST]
    sizes += [urls for urls, hosts in TAIL for _ in range(round(hosts * scale))]
    with (file := subject.folder / "census.jsonl").open("w") as lines:
        for rank, size in enumerate(sizes):
            role = "endpoint" if rank else "repository"  # the busiest host is a forge
            for number in range(rank, rank + size):
                addresses = [{"role": role, "url": url_of(f"site-{rank}", number)}]
                print(json.dumps({"name": f"{rank} {number}", "addresses": addresses}), file=lines)
    subject("import", file)
    web.forget()
    used = subject("run", "--window", f"{window}s", "--json")
    asked = Counter(hit.host for hit in web.hits())
    measured = sum(x["checked"] for x in json.loads(used.output.read_text())["classes"].values())
    subject.require_right_answers(measured)
    require(max(asked.values()) <= used.wall + 1, "a host was asked more than once a second")
    allowed = sum(min(size, window - 1) for size in sizes)  # robots.txt takes a turn
    print_table(
        f"A window of {window:,} s, and {sum(sizes):,} URLs",
        ("Measured", "The politeness rules allow", "Share", "Wall time"),
        [(f"{measured:,}", f"{allowed:,}", f"{measured / allowed:.1%}", f"{used.wall:,.0f} s")],
    )
