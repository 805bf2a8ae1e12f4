"""What addresses add to an import, and whether Markdown reads in time proportional to its size."""

import json
from argparse import Namespace
from pathlib import Path

from bench.measuring import print_table, print_target
from bench.subject import Observatory
from bench.web import BenchWeb

MARKDOWN = {
    "bullets": "- [Server {n}](https://site-{n}.test/mcp) - Looks up made-up records.\n",
    "headings": "## [Server {n}](https://site-{n}.test/)\nLooks up made-up records of type {n}.\n",
    "wide tables": "|a" * 300
    + "\n"
    + "|-" * 300
    + "\n|[A](https://site-{n}.test/)\n"
    + "|x\n" * 300
    + "\n",
}


def write_listings(file: Path, count: int, *, addresses: bool) -> Path:
    """With `addresses`, seven for every four listings, as in the MCP Registry."""
    with file.open("w") as lines:
        for n in range(count):
            roles = {"repository": f"https://github.com/made-up-{n}/server"}
            if n % 4:
                roles["endpoint"] = f"https://mcp.site-{n}.test/v1"
            listing: dict[str, object] = {
                "name": f"Made-up server {n}",
                "description": f"Looks up made-up records of type {n}, and sums them up.",
                "url": roles["repository"]
                if n % 2 or "endpoint" not in roles
                else roles["endpoint"],
            }
            if addresses:
                listing["addresses"] = [{"role": role, "url": url} for role, url in roles.items()]
            print(json.dumps(listing), file=lines)
    return file


def _markdown_seconds(web: BenchWeb, template: str, size: int) -> float:
    subject = Observatory(web)
    entries = (template.format(n=n) for n in range(size // len(template)))
    (file := subject.folder / "README.md").write_text("".join(entries))
    return subject("import", file).cpu


def measure(web: BenchWeb, options: Namespace) -> None:
    count, used = 2000 if options.quick else 40_000, {}
    for addresses in (False, True):
        subject = Observatory(web)
        file = write_listings(subject.folder / "census.jsonl", count, addresses=addresses)
        used[addresses] = subject("import", file)
    print_table(
        f"Importing {count:,} listings",
        ("Addresses", "CPU", "Peak memory"),
        ((f"{count * 7 // 4 * has:,}", f"{x.cpu:.1f} s", x.memory) for has, x in used.items()),
    )
    print_target("CPU with addresses over CPU without", used[True].cpu / used[False].cpu, most=2)
    size = 50_000 if options.quick else 1_000_000
    for form, template in MARKDOWN.items():
        small, large = (_markdown_seconds(web, template, size * times) for times in (1, 5))
        print_target(f"Markdown {form}: CPU for five times the size", large / small, most=5.5)
