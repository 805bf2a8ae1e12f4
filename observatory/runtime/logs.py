"""Logs go to stderr: readable lines on a terminal, and JSON under cron."""

import json
import logging
import sys
from collections.abc import MutableMapping
from typing import Any

import structlog

from common.text import printable, without_passwords


class _Stderr:
    """Finds stderr at each write, because the progress display replaces it."""

    def msg(self, line: str) -> None:
        print(line, file=sys.stderr, flush=True)

    debug = info = warning = error = critical = msg


class _FromLibraries(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        level = min(record.levelno // 10 * 10, logging.CRITICAL)
        details = {"logger": record.name, "exc_info": record.exc_info}
        structlog.get_logger().log(level, record.getMessage(), **details)


def start_logging() -> None:
    structlog.configure(
        processors=[
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper("iso"),
            structlog.processors.format_exc_info,
            _as_line if sys.stderr.isatty() else _as_json,
        ],
        wrapper_class=structlog.make_filtering_bound_logger(logging.INFO),
        logger_factory=lambda *_: _Stderr(),
    )
    logging.basicConfig(handlers=[_FromLibraries(logging.WARNING)], force=True)


def _as_json(_: object, __: str, event: MutableMapping[str, Any]) -> str:
    safe = {key: without_passwords(x) if isinstance(x, str) else x for key, x in event.items()}
    return json.dumps({"event": None, **safe}, default=lambda x: without_passwords(str(x)))


def _as_line(_: object, __: str, event: MutableMapping[str, Any]) -> str:
    level, text, trace = event.pop("level"), event.pop("event"), event.pop("exception", "")
    fields = ", ".join(f"{key}: {value}" for key, value in event.items() if key != "timestamp")
    line = ("" if level == "info" else f"{level}: ") + text + (f" ({fields})" if fields else "")
    return "\n".join(printable(without_passwords(part)) for part in [line, *trace.splitlines()])
