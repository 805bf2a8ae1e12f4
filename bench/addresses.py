"""What a cycle holds in memory when listings have several addresses, each on a host of its own."""

import json
from argparse import Namespace

from bench.measuring import print_table, print_target
from bench.subject import Observatory
from bench.web import BenchWeb, url_of


def measure(web: BenchWeb, options: Namespace) -> None:
    count, subject = 400 if options.quick else 40_000, Observatory(web)
    with (file := subject.folder / "census.jsonl").open("w") as lines:
        for n in range(count):
            roles = ("website", "endpoint") if n % 4 else ("website",)
            addresses = [{"role": role, "url": url_of(f"site-{role}-{n}", n)} for role in roles]
            print(json.dumps({"name": f"Made-up server {n}", "addresses": addresses}), file=lines)
    subject("import", file)
    used, urls = subject("run", "--sample", "all", "--json"), count * 7 // 4
    subject.require_right_answers(urls)
    row = f"{count:,}", f"{urls:,}", f"{used.wall:.0f} s", used.memory
    print_table("A cycle of every address", ("Listings", "URLs", "Wall time", "Peak memory"), [row])
    print_target("MB for that cycle", used.megabytes, most=250)
