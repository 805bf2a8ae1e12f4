"""A warning from code that quick commands load too. structlog takes a tenth of a second to load."""

import sys

from common.text import printable, without_passwords


def warn(event: str, **details: str) -> None:
    """To the log if one has been started, and otherwise to stderr: stdout is for results."""
    import structlog

    if structlog.is_configured():
        structlog.get_logger().warning(event, **details)
    else:
        words = ": ".join([event.replace("_", " "), *details.values()])
        print("warning:", printable(without_passwords(words)), file=sys.stderr)
