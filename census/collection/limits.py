"""A service's own word on how long to stay away."""

import re
from email.utils import mktime_tz, parsedate_tz

from prober.replies import Reply


def rest_asked(reply: Reply, now: float) -> float | None:
    """Seconds, from any reply: a successful one can say that the quota is now used up.

    `now` is Unix time, and is used only if the reply has no date of its own.
    """
    headers = reply.headers
    now = _moment(headers.get("date", "")) or now
    rests = []
    retry_after = headers.get("retry-after", "").strip()
    if reply.status >= 400 and re.fullmatch(r"[0-9]{1,12}(\.[0-9]+)?", retry_after):
        rests.append(float(retry_after))
    elif reply.status >= 400 and (moment := _moment(retry_after)):
        rests.append(moment - now)
    reset = headers.get("x-ratelimit-reset", "").strip()
    if headers.get("x-ratelimit-remaining") == "0" and re.fullmatch(r"[0-9]{1,12}", reset):
        rests.append(int(reset) - now if int(reset) > 1e9 else int(reset))
    for policy in headers.get("ratelimit", "").split(","):
        window = re.search(r"\bt=([0-9]{1,9})", policy)
        if window and (reply.status == 429 or re.search(r"\br=0\b", policy)):
            rests.append(int(window[1]))
    return max(0.0, *rests) if rests else None


def _moment(text: str) -> float | None:
    try:
        parsed = parsedate_tz(text)
        return mktime_tz(parsed) if parsed else None
    except (ValueError, OverflowError):
        return None
