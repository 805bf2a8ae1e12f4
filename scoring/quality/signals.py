"""From an item's facts to its signals, each from 0 to 100."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cache
from operator import attrgetter

from scoring.quality import formula
from scoring.quality.formula import MIN_DESCRIPTION, MIN_RATERS, UNKNOWN, Decay
from scoring.quality.item import Item, Reports

# In Python, a loop over many items costs a fraction of a call for each, hence columns.
Columns = dict[str, list[float]]


@dataclass(frozen=True, slots=True)
class Peaks:
    """The largest known counts among the items of one type."""

    stars: int = 0
    forks: int = 0


def peaks_by_type(items: Iterable[Item]) -> dict[str, Peaks]:
    by_type: defaultdict[str, list[Item]] = defaultdict(list)
    for item in items:
        by_type[item.type].append(item)
    return {
        name: Peaks(max(x.stars or 0 for x in alike), max(x.forks or 0 for x in alike))
        for name, alike in by_type.items()
    }


def age(day: date | None, as_of: date) -> int | None:
    """Whole days, and never negative."""
    if day is None:
        return None
    return (as_of - day).days if day < as_of else 0


def signals_of(items: Sequence[Item], peaks: Mapping[str, Peaks], as_of: date) -> Columns:
    """For each signal, its value for each item."""

    def each(rule: Callable[..., float], *fields: str) -> list[float]:
        # Items share few distinct values, so most answers come from the cache.
        return list(map(cache(rule), *(map(attrgetter(field), items) for field in fields)))

    ratings = [x.ratings if x.ratings and x.ratings.count >= MIN_RATERS else None for x in items]
    return {
        "stars": each(lambda n, kind: _popularity(n, peaks[kind].stars), "stars", "type"),
        "forks": each(lambda n, kind: _popularity(n, peaks[kind].forks), "forks", "type"),
        "push": each(lambda day: _decay(age(day, as_of), formula.PUSH_DECAY), "pushed_at"),
        "release": each(lambda day: _decay(age(day, as_of), formula.RELEASE_DECAY), "released_at"),
        "official": each(_is(True), "official"),
        "verified_namespace": each(_is(True), "verified_namespace"),
        "open_license": each(_is("permissive", "copyleft"), "license"),
        "registered": each(_is("active"), "registry"),
        "snippet": [100.0 if (x.install_snippet or "").strip() else 0.0 for x in items],
        "description": [
            100.0 if len((x.description or "").strip()) >= MIN_DESCRIPTION else 0.0 for x in items
        ],
        "details": each(_share_known, "pricing", "auth", "hosting"),
        "ratings": [_rating(said.mean) if said else UNKNOWN for said in ratings],
        "reports": [_damped(x.reports) for x in items],
        "easy_install": each(_either(_is("remote", "both"), _is(True)), "hosting", "one_command"),
        "easy_sign_in": each(lambda auth: formula.SIGN_IN.get(auth, UNKNOWN), "auth"),
        "setup_rating": [_rating(said.setup) if said else UNKNOWN for said in ratings],
        "local_or_scripts": each(
            _either(_is("local", "both"), _is(True)), "hosting", "ships_scripts"
        ),
        "oauth": each(_is("oauth"), "auth"),
        "permissive_license": each(_is("permissive"), "license"),
        "read_only": each(_is(True), "read_only"),
        "on_your_machine": each(_is("local", "both"), "hosting"),
        "no_cloud": each(_is(False), "needs_network"),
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


def _is(*wanted: object) -> Callable[[object], float]:
    return lambda fact: UNKNOWN if fact is None else 100.0 if fact in wanted else 0.0


def _either(*rules: Callable[[object], float]) -> Callable[..., float]:
    """Yes outranks unknown, which outranks no."""
    return lambda *facts: max(rule(fact) for rule, fact in zip(rules, facts, strict=True))


def _share_known(*facts: object) -> float:
    return 100 * sum(fact is not None for fact in facts) / len(facts)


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
