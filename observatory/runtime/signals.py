"""Running a command's coroutine until it ends or is told to stop."""

import asyncio
import ctypes
import os
import platform
import signal
import threading
from collections.abc import Coroutine
from typing import Any, Final, TypeVar

import uvloop

from common.errors import ObservatoryError
from observatory.runtime.logs import start_logging

_STOP_WITHIN: Final = 4.5
_M_MMAP_THRESHOLD: Final = -3
T = TypeVar("T")


class Stopped(ObservatoryError):
    """By Ctrl-C or SIGTERM."""


def run_async(main: Coroutine[Any, Any, T], when_stopped: str = "stopped") -> T:
    """Ctrl-C and SIGTERM cancel it, so that it can save what it knows, and then raise Stopped."""
    start_logging()
    _keep_large_buffers_off_the_heap()
    # A transaction that is cut off rolls back, so even this last resort loses nothing stored.
    last_resort = threading.Timer(_STOP_WITHIN, os._exit, [Stopped.exit_code])
    last_resort.daemon = True

    async def until_stopped() -> T:
        task, loop = asyncio.ensure_future(main), asyncio.get_running_loop()

        def stop() -> None:
            if not last_resort.is_alive():
                last_resort.start()
                task.cancel()

        loop.set_exception_handler(_report_unless_harmless)
        for number in (signal.SIGINT, signal.SIGTERM):
            loop.add_signal_handler(number, stop)
        try:
            return await task
        except asyncio.CancelledError:
            raise Stopped(when_stopped) from None

    return uvloop.run(until_stopped())


def _keep_large_buffers_off_the_heap() -> None:
    """Each TLS connection has a 256 KiB buffer, and touches little of it.

    Left to itself, glibc soon serves those from its heap, where every page ends up resident.
    """
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_MMAP_THRESHOLD, 200_000)


def _report_unless_harmless(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
    """uvloop complains when a TLS handshake ends just after we have given up on it."""
    if "the handler is closed" not in str(context.get("exception")):
        loop.default_exception_handler(context)
