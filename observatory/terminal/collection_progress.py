"""How the collectors are doing: a live table on a terminal, and plain lines elsewhere."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Final

from census.collection.running import Progress
from common.text import printable
from observatory.terminal.output import say

_SECONDS_BETWEEN_LINES: Final = 30


@contextmanager
def showing_progress() -> Iterator[Callable[[Progress], None]]:
    if not sys.stderr.isatty():
        yield _Lines().show
        return
    from rich.console import Console
    from rich.live import Live
    from rich.text import Text

    lines: dict[str, str] = {}
    with Live(console=Console(stderr=True), transient=True) as live:

        def show(progress: Progress) -> None:
            lines[progress.source] = f"{progress.source:16}{_described(progress)}"
            live.update(Text("\n".join(lines.values()), no_wrap=True, overflow="ellipsis"))

        yield show


class _Lines:
    def __init__(self) -> None:
        self._last: dict[str, float] = {}

    def show(self, progress: Progress) -> None:
        now = time.monotonic()
        due = now - self._last.setdefault(progress.source, now) >= _SECONDS_BETWEEN_LINES
        if due or progress.done or progress.note:
            self._last[progress.source] = now
            say(f"{progress.source}: {_described(progress)}")


def _described(progress: Progress) -> str:
    pages = f"{progress.pages:,} page{'s' * (progress.pages != 1)}"
    ending = f"failed: {progress.note}" if progress.note else "done"
    parts = pages, f"{progress.entries:,} entries", ending if progress.done else progress.note
    return printable(", ".join(filter(None, parts)))
