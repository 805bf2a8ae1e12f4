"""Every count that a cycle's pages show, and which of its rows make it up."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any, Final

from prober.outcomes import Outcome, Reason, Signal, State, Via
from publish.figures.report import BUCKETS, WITHHELD_HOST
from publish.web.site import Site
from publish.web.wording import CHANGES, OUTCOMES, REASONS, SIGNALS

ALL_CLASSES: Final = "all"


@dataclass(frozen=True)
class Count:
    title: str
    wanted: Mapping[str, Collection[str]]  # columns of `results`, and the values that count
    is_reason: bool = False  # a row is in exactly one reason's list, and in several others
    change: str | None = None  # only the rows that changed so


_OF_A_CLASS: Final = {
    "sampled": Count("Sampled", {}),
    "checked": Count("Checked", {"outcome": BUCKETS}),
    **{x.value: Count(OUTCOMES[x], {"outcome": [x.value]}) for x in Outcome},
    "served": Count("Served", {"state": [State.SERVED.value]}),
    "not_served": Count(
        "Responded with an error page",
        {"outcome": [Outcome.RESPONDED.value], "state": [State.ERROR_PAGE.value]},
    ),
    "recognised": Count("Recognisably an agent server", {"signal": [x.value for x in Signal]}),
    "via_robots": Count("Settled by the request for robots.txt", {"via": [Via.ROBOTS.value]}),
    **{x: Count(title, {}, change=x) for x, title in CHANGES.items()},
    **{f"signal-{x}": Count(SIGNALS[x], {"signal": [x.value]}) for x in Signal},
    **{f"reason-{x}": Count(REASONS[x], {"reason": [x.value]}, is_reason=True) for x in Reason},
}


def counts_of(report: Mapping[str, Any], name: str) -> dict[str, Count]:
    """By the key in their address: those of one class, or those across the classes."""
    if name == ALL_CLASSES:
        vantages = report["provenance"]["vantages"] or {"results": {}, "unnamed": 0}
        several = len(vantages["results"]) + bool(vantages["unnamed"]) > 1
        return {"sampled": _OF_A_CLASS["sampled"]} | {
            f"vantage-{number}": Count(f"Settled from {vantage}", {"vantage": [vantage]})
            for number, vantage in enumerate(vantages["results"] if several else (), 1)
        }
    counts = dict(_OF_A_CLASS)
    if (top := report["classes"][name]["top_host"]) and top["host"] != WITHHELD_HOST:
        counts["top_host"] = Count(f"Sampled at {top['host']}", {"host": [top["host"]]})
    return counts


def has_lists(site: Site, cycle_id: int) -> bool:
    return not site.compact or (site.latest is not None and cycle_id == site.latest.id)


def list_path(cycle_id: int, name: str, count: str, page: int = 1) -> str:
    return f"cycles/{cycle_id}/{name}/{count}/{page}.html"


def lists_of(site: Site, root: str, cycle_id: int) -> Callable[[str, str], str] | None:
    """For templates: from a class and a count to the link to its URLs."""
    if not has_lists(site, cycle_id):
        return None
    return lambda name, count: root + list_path(cycle_id, name, count)
