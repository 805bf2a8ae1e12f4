"""Whether a finished cycle looks like a filter on our side, and not like the web. Pure."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Final

from prober.outcomes import Outcome, Reason

_ENOUGH: Final = 100  # hosts, or one host's URLs
_NEVER_TRIED: Final = frozenset({Reason.WINDOW_CLOSED, Reason.DO_NOT_LIST})
_UNREACHED: Final = frozenset(
    {Reason.PRIVATE_ADDRESS, *(x for x in Reason if x.outcome is Outcome.NO_RESPONSE)}
)
_NO_ANSWER: Final = _UNREACHED | _NEVER_TRIED | {Reason.OWN_NETWORK, Reason.HOST_BACKOFF}


def suspicion(hosts: Iterable[tuple[str, Mapping[str, int]]], sample_size: int) -> str | None:
    """Why to hold the cycle, given each host's URLs by reason; None if it looks sound."""
    tried = 0
    failing: Counter[str] = Counter()
    for host, reasons in hosts:
        urls = sum(reasons.values())
        is_large = urls >= _ENOUGH and urls * 4 >= sample_size
        if is_large and reasons.keys() <= _NO_ANSWER and reasons.keys() & _UNREACHED:
            return f"{host} has {urls:,} of the {sample_size:,} sampled URLs, and never answered"
        if seen := reasons.keys() - _NEVER_TRIED:
            tried += 1
            failing.update(() if Reason.OK in seen else seen)
    for reason, count in failing.most_common(1):
        if tried >= _ENOUGH and count * 10 >= tried * 9:
            return f"{count:,} of {tried:,} hosts ended as {reason}"
    return None
