"""A service's own word on how long to stay away."""

import re
from email.utils import formatdate

from prober.http.replies import Reply
from prober.pacing.pace import MAX_REST, retry_after


def rest_asked(reply: Reply, now: float) -> float | None:
    """Seconds, from any reply: a successful one can say that the quota is now used up.

    `now` is Unix time.
    """
    headers = reply.headers
    rests = []
    if reply.status >= 400 and (asked := headers.get("retry-after")):
        seconds = retry_after(asked, headers.get("date"), now)
        rests += [seconds] if seconds or asked.strip() == "0" else []
    reset = headers.get("x-ratelimit-reset", "").strip()
    if headers.get("x-ratelimit-remaining") == "0" and re.fullmatch(r"[0-9]{1,12}", reset):
        # The reset is by the service's clock, and ours may be ahead of it.
        ahead = retry_after(formatdate(now, usegmt=True), headers.get("date"), now)
        rests.append(int(reset) - now + ahead if int(reset) > 1e9 else int(reset))
    for policy in headers.get("ratelimit", "").split(","):
        window = re.search(r"\bt=([0-9]{1,9})", policy)
        if window and (reply.status == 429 or re.search(r"\br=0\b", policy)):
            rests.append(int(window[1]))
    return min(max(0.0, *rests), MAX_REST) if rests else None
