"""Every weight and threshold of the ranking. The score, `--explain` and the site all read these."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Final

# Raise this whenever a change below can alter a score.
FORMULA_VERSION: Final = 2


@dataclass(frozen=True, slots=True)
class Mix:
    """A weighted sum of signals or parts. The weights add up to 1."""

    label: str
    weights: Mapping[str, float]


@dataclass(frozen=True, slots=True)
class Decay:
    grace: int  # days at full marks
    half_life: int  # days


@dataclass(frozen=True, slots=True)
class Penalty:
    factor: float
    when: str


SCORE: Final = Mix(
    "Quality score",
    {
        "popularity": 0.27,
        "maintenance": 0.225,
        "trust": 0.18,
        "completeness": 0.135,
        "community": 0.09,
        "agent_reports": 0.10,
    },
)
PARTS: Final = {
    "popularity": Mix("Popularity", {"stars": 0.75, "forks": 0.25}),
    "maintenance": Mix("Maintenance", {"push": 0.80, "release": 0.20}),
    "trust": Mix(
        "Trust",
        {"official": 0.40, "verified_namespace": 0.15, "open_license": 0.25, "registered": 0.20},
    ),
    "completeness": Mix("Completeness", {"snippet": 0.35, "description": 0.25, "details": 0.40}),
    "community": Mix("Community", {"ratings": 1.0}),
    "agent_reports": Mix("Agent reports", {"reports": 1.0}),
}
# In the order in which the picks strip fills its slots.
BEST_FOR: Final = {
    "first_timers": Mix(
        "First-timers",
        {
            "easy_install": 0.30,
            "easy_sign_in": 0.20,
            "official": 0.15,
            "setup_rating": 0.10,
            "maintenance": 0.10,
            "completeness": 0.15,
        },
    ),
    "developers": Mix(
        "Developers",
        {
            "local_or_scripts": 0.25,
            "open_license": 0.20,
            "maintenance": 0.20,
            "popularity": 0.25,
            "completeness": 0.10,
        },
    ),
    "teams": Mix(
        "Teams",
        {
            "official": 0.25,
            "oauth": 0.15,
            "maintenance": 0.20,
            "permissive_license": 0.20,
            "read_only": 0.10,
            "trust": 0.10,
        },
    ),
    "privacy": Mix(
        "Privacy",
        {
            "on_your_machine": 0.30,
            "no_cloud": 0.20,
            "open_license": 0.25,
            "maintenance": 0.15,
            "completeness": 0.10,
        },
    ),
}
REPORTS: Final = Mix("Reported", {"installed": 0.60, "ease": 0.20, "satisfaction": 0.20})

UNKNOWN: Final = 50
PUSH_DECAY: Final = Decay(grace=30, half_life=180)
RELEASE_DECAY: Final = Decay(grace=365, half_life=365)
SIGN_IN: Final = {"none": 100, "oauth": 75, "api_key": 25, "other": 0}
MIN_DESCRIPTION: Final = 40  # code points
MIN_RATERS: Final = 3
MIN_NETWORKS_SHOWN: Final = 5
MIN_NETWORKS_SCORED: Final = 10
DAMPING_NETWORKS: Final = 10  # imagined networks that each reported UNKNOWN
OMITTED_MARK: Final = 3  # stands for an ease or satisfaction that a report leaves out

STALE_PENALTY_AFTER: Final = 730  # days since the last push
# In output order.
PENALTIES: Final = {
    "archived": Penalty(0.25, "its repository is archived"),
    "deprecated": Penalty(0.4, "its registry marks it deprecated"),
    "stale": Penalty(0.6, f"the last push was more than {STALE_PENALTY_AFTER} days ago"),
    "no_license": Penalty(0.75, "its repository has no license"),
    "nothing_to_install": Penalty(0.5, "it offers no package, remote, repository or plugin"),
}
ACTIVE_UP_TO: Final = 90  # days since the last push, for the maintenance label
SLOW_UP_TO: Final = 365

PER_REPOSITORY: Final = 2
PICKS_MIN_LIST: Final = 6
PICK_MIN_SCORE: Final = 60
PICK_MIN_REASONS: Final = 2
REASON_MIN_SIGNAL: Final = 75
FEATURED_ON_HOME: Final = 8
FEATURED_IN_CATEGORY: Final = 4
MAX_FEATURED_REASON: Final = 120  # characters
