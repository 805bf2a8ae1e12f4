"""What a cycle holds in memory when most of its hosts are silent."""

from argparse import Namespace

from bench.measuring import print_table, print_target
from bench.subject import Observatory
from bench.web import BenchWeb, one_url_each, url_of


def measure(web: BenchWeb, options: Namespace) -> None:
    silent = 1000 if options.quick else 20_000
    # With fewer hosts that answer, the cycle would be held as looking like a filter on our side.
    urls = [url_of(f"gone-{n}", n) for n in range(silent)] + one_url_each(silent // 8)
    subject = Observatory(web)
    subject("import", subject.write_census(urls))
    used = subject("run", "--sample", "all", "--json")
    subject.require_right_answers(len(urls))
    row = f"{silent:,}", f"{used.wall:.0f} s", f"{used.cpu:.0f} s", used.memory
    print_table("A cycle of silent hosts", ("Silent", "Wall time", "CPU", "Peak memory"), [row])
    print_target("MB for that cycle", used.megabytes, most=250)
