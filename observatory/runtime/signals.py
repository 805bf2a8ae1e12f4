"""Running a command's coroutine until it ends or is told to stop."""

import asyncio
import gc
import os
import signal
import threading
from collections.abc import Coroutine
from typing import Any, Final, TypeVar

import uvloop

from common.errors import ObservatoryError
from observatory.runtime.logs import start_logging

_STOP_WITHIN: Final = 4.5
T = TypeVar("T")


class Stopped(ObservatoryError):
    """By Ctrl-C or SIGTERM."""


def run_async(main: Coroutine[Any, Any, T], when_stopped: str = "stopped") -> T:
    """Ctrl-C and SIGTERM cancel it, so that it can save what it knows, and then raise Stopped."""
    start_logging()
    gc.freeze()  # what has been imported stays, so the collector need never walk it
    # A transaction that is cut off rolls back, so even this last resort loses nothing stored.
    last_resort = threading.Timer(_STOP_WITHIN, os._exit, [Stopped.exit_code])
    last_resort.daemon = True

    async def until_stopped() -> T:
        task, loop = asyncio.ensure_future(main), asyncio.get_running_loop()

        def stop() -> None:
            if not last_resort.is_alive():
                last_resort.start()
                task.cancel()

        for number in (signal.SIGINT, signal.SIGTERM):
            loop.add_signal_handler(number, stop)
        try:
            return await task
        except asyncio.CancelledError:
            raise Stopped(when_stopped) from None

    return uvloop.run(until_stopped())
