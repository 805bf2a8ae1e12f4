"""Showing progress: a live display on a terminal, and a line now and then elsewhere."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Final

from common.text import printable
from observatory.terminal.output import say

if TYPE_CHECKING:
    from rich.console import RenderableType

_FIRST_SILENCE: Final = 5.0
_LONGEST_SILENCE: Final = 60.0


class NowAndThen:
    """When a log is due a line: often at first, when someone may be watching, then each minute."""

    def __init__(self, *, at_once: bool = False, clock: Callable[[], float] = time.monotonic):
        self._clock, self._silence = clock, _FIRST_SILENCE
        self._due = clock() + (0 if at_once else self._silence)

    def is_due(self) -> bool:
        if (now := self._clock()) < self._due:
            return False
        self._due, self._silence = now + self._silence, min(self._silence * 2, _LONGEST_SILENCE)
        return True


@contextmanager
def live_display() -> Iterator[Callable[["RenderableType | str"], None] | None]:
    """Gives a way to replace what the terminal shows, or None if stderr is not a terminal."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.live import Live
    from rich.text import Text

    with Live(console=Console(stderr=True), transient=True, redirect_stdout=False) as live:

        def show(content: "RenderableType | str") -> None:
            if isinstance(content, str):  # it may quote a source, and must not be read as markup
                lines = "\n".join(map(printable, content.split("\n")))
                content = Text(lines, no_wrap=True, overflow="ellipsis")
            live.update(content)

        yield show


@contextmanager
def progress_line(*, at_once: bool = False) -> Iterator[Callable[[str], None]]:
    """For work that one line describes. Call what it gives as often as you like."""
    log = NowAndThen(at_once=at_once)

    def say_if_due(line: str) -> None:
        if log.is_due():
            say(line)

    with live_display() as show:
        yield show or say_if_due
