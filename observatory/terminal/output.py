"""Writing results to stdout, for a program or for a person."""

import json
import re
import shutil
import sys
import textwrap
from collections.abc import Iterable, Sequence
from typing import Annotated, Any

import typer

from common.text import printable

_NO_BREAK = "\N{NO-BREAK SPACE}"
JsonFlag = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def print_json(document: object) -> None:
    print(json.dumps(document, indent=2))


def say(message: str) -> None:
    """A line for the operator, kept out of the results."""
    print(printable(message), file=sys.stderr, flush=True)


def print_text(text: str, *, label: str = "", indent: int = 13) -> None:
    """A paragraph, wrapped beside its label."""
    width = min(shutil.get_terminal_size().columns, 100) if sys.stdout.isatty() else 100
    indent = indent if label else 0
    margins: dict[str, Any] = {
        "initial_indent": label.ljust(indent),
        "subsequent_indent": " " * indent,
    }
    joined = re.sub(r"(?<=\d) ", _NO_BREAK, printable(text))  # a count stays with its noun
    print(textwrap.fill(joined, width, break_on_hyphens=False, **margins).replace(_NO_BREAK, " "))


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Aligned plain text, never wrapped or cut. Whole numbers get separators and align right."""
    body = [list(row) for row in rows]
    lines = [list(headers), *([_cell(value) for value in row] for row in body)]
    widths = [max(len(line[i]) for line in lines) for i in range(len(headers))]
    numeric = [any(isinstance(row[i], int | float) for row in body) for i in range(len(headers))]
    lines.insert(1, ["-" * width for width in widths])
    for line in lines:
        cells = zip(line, widths, numeric, strict=True)
        print("  ".join(c.rjust(w) if right else c.ljust(w) for c, w, right in cells).rstrip())


def _cell(value: object) -> str:
    if value is None:
        return "-"
    return f"{value:,}" if type(value) is int else printable(str(value))
