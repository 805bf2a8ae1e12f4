"""From an item's facts to its signals, each from 0 to 100."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from typing import Final

from scoring.quality import formula
from scoring.quality.formula import UNKNOWN, Decay
from scoring.quality.item import Item, Reports

_YES_NO: Final[dict[bool | None, float]] = {True: 100, False: 0, None: UNKNOWN}


@dataclass(frozen=True, slots=True)
class Peaks:
    """The largest known counts among the items of one type."""

    stars: int = 0
    forks: int = 0


def peaks_by_type(items: Iterable[Item]) -> dict[str, Peaks]:
    peaks: dict[str, Peaks] = {}
    for item in items:
        stars, forks = item.stars or 0, item.forks or 0
        peak = peaks.get(item.type)
        if peak is None:
            peaks[item.type] = Peaks(stars, forks)
        elif stars > peak.stars or forks > peak.forks:
            peaks[item.type] = Peaks(max(stars, peak.stars), max(forks, peak.forks))
    return peaks


def age(day: date | None, as_of: date) -> int | None:
    """Whole days, and never negative."""
    if day is None:
        return None
    return (as_of - day).days if day < as_of else 0


def signals_of(item: Item, peaks: Peaks, as_of: date) -> dict[str, float]:
    ratings = item.ratings if item.ratings and item.ratings.count >= formula.MIN_RATERS else None
    local = None if item.hosting is None else item.hosting != "remote"
    hosted = None if item.hosting is None else item.hosting != "local"
    details = (item.pricing, item.auth, item.hosting)
    described = len((item.description or "").strip()) >= formula.MIN_DESCRIPTION
    return {
        "stars": _popularity(item.stars, peaks.stars),
        "forks": _popularity(item.forks, peaks.forks),
        "push": _decay(age(item.pushed_at, as_of), formula.PUSH_DECAY),
        "release": _decay(age(item.released_at, as_of), formula.RELEASE_DECAY),
        "official": _YES_NO[item.official],
        "verified_namespace": _YES_NO[item.verified_namespace],
        "open_license": _one_of(item.license, ("permissive", "copyleft")),
        "registered": _one_of(item.registry, ("active",)),
        "snippet": 100 if (item.install_snippet or "").strip() else 0,
        "description": 100 if described else 0,
        "details": 100 * (len(details) - details.count(None)) / len(details),
        "ratings": _rating(ratings.mean) if ratings else UNKNOWN,
        "reports": _damped(item.reports),
        "easy_install": _either(hosted, item.one_command),
        "easy_sign_in": UNKNOWN if item.auth is None else formula.SIGN_IN[item.auth],
        "setup_rating": _rating(ratings.setup) if ratings else UNKNOWN,
        "local_or_scripts": _either(local, item.ships_scripts),
        "oauth": _one_of(item.auth, ("oauth",)),
        "permissive_license": _one_of(item.license, ("permissive",)),
        "read_only": _YES_NO[item.read_only],
        "on_your_machine": _YES_NO[local],
        "no_cloud": 100 - _YES_NO[item.needs_network],
    }


def _popularity(count: int | None, peak: int) -> float:
    if count is None:
        return UNKNOWN
    return 100 * math.log(1 + count) / math.log(1 + peak) if peak else 0


def _decay(days: int | None, decay: Decay) -> float:
    if days is None:
        return UNKNOWN
    return 100 if days <= decay.grace else 100 * 0.5 ** ((days - decay.grace) / decay.half_life)


def _rating(mean: float) -> float:
    return (mean - 1) * 25


def _one_of(value: str | None, wanted: tuple[str, ...]) -> float:
    if value is None:
        return UNKNOWN
    return 100 if value in wanted else 0


def _either(first: bool | None, second: bool | None) -> float:
    if first or second:
        return 100
    return UNKNOWN if first is None or second is None else 0


def _damped(reports: Reports | None) -> float:
    if reports is None or reports.networks < formula.MIN_NETWORKS_SCORED:
        return UNKNOWN
    weights = formula.REPORTS.weights
    reported = (
        weights["installed"] * 100 * (reports.installed / reports.networks)
        + weights["ease"] * _rating(reports.ease or formula.OMITTED_MARK)
        + weights["satisfaction"] * _rating(reports.satisfaction or formula.OMITTED_MARK)
    )
    share = reports.networks / (reports.networks + formula.DAMPING_NETWORKS)
    return share * reported + (1 - share) * UNKNOWN
