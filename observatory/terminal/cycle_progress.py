"""How a cycle is doing, as a panel for a terminal and as a line for a log."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Final

import structlog

from observatory.terminal.phrases import outlook
from observatory.terminal.progress import NowAndThen, live_display
from prober.outcomes import Outcome
from scheduler.progress import Progress

if TYPE_CHECKING:
    from rich.console import RenderableType

Show = Callable[[Progress], None]

_COLOURS: Final = dict(zip(Outcome, ("green", "yellow", "red", "dim"), strict=True))
log: Final = structlog.get_logger()


@contextmanager
def showing_progress() -> Iterator[Show]:
    lines = NowAndThen(at_once=True)
    with live_display() as display:

        def show(progress: Progress) -> None:
            if display:
                display(_panel(progress))
            elif lines.is_due():
                _log(progress)

        yield show


def _panel(progress: Progress) -> "RenderableType":
    from rich.console import Group
    from rich.padding import Padding
    from rich.progress_bar import ProgressBar
    from rich.text import Text

    total, done = progress.sample_size, progress.sample_size - progress.pending
    counts = (
        Text(f"{progress.outcomes.get(x, 0):,} {x.replace('_', ' ')}", style=colour)
        for x, colour in _COLOURS.items()
    )
    return Group(
        Text(f"Cycle {progress.cycle_id}: {done:,} of {total:,} URLs", style="bold"),
        Padding(ProgressBar(total, done, width=60), 0),
        Text("   ").join(counts),
        Text(outlook(vars(progress))),
    )


def _log(progress: Progress) -> None:
    done = progress.sample_size - progress.pending
    log.info(
        f"cycle {progress.cycle_id}: {done:,} of {progress.sample_size:,} URLs, "
        + outlook(vars(progress)),
        pending=progress.pending,
        seconds_left=round(progress.seconds_left),
        **progress.outcomes,
    )
