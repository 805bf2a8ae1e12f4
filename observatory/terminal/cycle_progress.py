"""Showing a cycle's progress: a live display on a terminal, and a line now and then elsewhere."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Final

import structlog

from observatory.terminal.phrases import outlook
from prober.outcomes import Outcome
from scheduler.progress import Progress

Show = Callable[[Progress], None]

_FIRST_LINE_AFTER: Final = 5.0
_LONGEST_SILENCE: Final = 60.0
_COLOURS: Final = dict(zip(Outcome, ("green", "yellow", "red", "dim"), strict=True))
log: Final = structlog.get_logger()


@contextmanager
def showing_progress() -> Iterator[Show]:
    if not sys.stderr.isatty():
        yield _Lines().show
        return

    from rich.console import Console, Group
    from rich.live import Live
    from rich.padding import Padding
    from rich.progress_bar import ProgressBar
    from rich.text import Text

    console = Console(stderr=True)
    with Live(console=console, auto_refresh=False, transient=True, redirect_stdout=False) as live:

        def show(progress: Progress) -> None:
            total, done = progress.sample_size, progress.sample_size - progress.pending
            counts = (
                Text(f"{progress.outcomes.get(x, 0):,} {x.replace('_', ' ')}", style=colour)
                for x, colour in _COLOURS.items()
            )
            lines = Group(
                Text(f"Cycle {progress.cycle_id}: {done:,} of {total:,} URLs", style="bold"),
                Padding(ProgressBar(total, done, width=60), 0),
                Text("   ").join(counts),
                Text(outlook(vars(progress))),
            )
            live.update(lines, refresh=True)

        yield show


class _Lines:
    """Often at first, when someone may be watching, and then once a minute."""

    def __init__(self) -> None:
        self._due, self._silence = 0.0, _FIRST_LINE_AFTER

    def show(self, progress: Progress) -> None:
        if time.monotonic() < self._due:
            return
        self._due = time.monotonic() + self._silence
        self._silence = min(self._silence * 2, _LONGEST_SILENCE)
        done = progress.sample_size - progress.pending
        log.info(
            f"cycle {progress.cycle_id}: {done:,} of {progress.sample_size:,} URLs, "
            + outlook(vars(progress)),
            pending=progress.pending,
            seconds_left=round(progress.seconds_left),
            **progress.outcomes,
        )
