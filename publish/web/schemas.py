"""JSON Schemas of the measurement documents, for the OpenAPI document."""

from collections.abc import Iterable
from typing import Final

from prober.outcomes import Outcome, Reason, UrlClass, Via
from publish.web.openapi import COUNT, TEXT, Schema, array, nullable, record, ref


def _one_of(values: Iterable[str]) -> Schema:
    return {"type": "string", "enum": [str(value) for value in values]}


def _count(description: str) -> Schema:
    return {**COUNT, "description": description}


def _estimate(lowest: int, description: str) -> Schema:
    number = {"type": "number", "minimum": lowest, "maximum": 1}
    return {**record(dict.fromkeys(("value", "low", "high"), number)), "description": description}


_TIME: Final = {"type": "string", "format": "date-time"}
_DATE: Final = {"type": "string", "format": "date"}
_FLAG: Final = {"type": "boolean"}
_COUNTS: Final = {"type": "object", "additionalProperties": COUNT}
_SHARES: Final = ("responded_share", "bot_filtered_share", "no_response_share", "resolves_share")
_WITHHELD: Final = _count("Matching rows left out because they are on the do-not-list.")

SCHEMAS: Final[dict[str, Schema]] = {
    "Cycle": record(
        {
            "id": COUNT,
            "status": _one_of(["complete"]),
            "started_at": _TIME,
            "finished_at": _TIME,
            "sample_size": COUNT,
            "withdrawn": nullable(record({"at": _TIME, "reason": TEXT})),
        }
    ),
    "Census": record(
        {
            "snapshot_date": nullable(_DATE),
            "listings": _count("The tracked count. Show it only with its composition."),
            "distinct_urls": _count("Distinct URLs that can be checked."),
            "composition": _COUNTS,
            "uncheckable": _COUNTS,
            "sources": array(record({"name": TEXT, "status": _one_of(["ok", "stale"])})),
        }
    ),
    "Share": _estimate(0, "Of the URLs checked, with its 95% Wilson interval."),
    "ClassFigures": record(
        {
            "population": _count("Distinct URLs of this class that could have been drawn."),
            "sampled": COUNT,
            "checked": _count("The sum of the three buckets, and the base of every share."),
            "responded": COUNT,
            "bot_filtered": _count("Refused or challenged. Never counted as no response."),
            "no_response": _count("The request did not complete. It shows nothing more."),
            "not_checked": COUNT,
            "resolves": _count("Answered 2xx or 3xx. The headline of the repository class."),
            "pending": _count("Always 0 in a complete cycle."),
            "via_robots": _count("Results settled by the request for robots.txt."),
            "reasons": _COUNTS,
            "top_host": nullable(record({"host": TEXT, "sampled": COUNT})),
            **dict.fromkeys(_SHARES, nullable(ref("Share"))),
        }
    ),
    "Change": record(
        {
            "previous_cycle": COUNT,
            "headline": _one_of(_SHARES),
            "change": _estimate(-1, "Since the previous cycle, with its 95% Newcombe interval."),
            "excludes_zero": {**_FLAG, "description": "False: within sampling error."},
            "snapshot_changed": _FLAG,
        }
    ),
    "Report": record(
        {
            "cycle": ref("Cycle"),
            "census": ref("Census"),
            "classes": record({name.value: ref("ClassFigures") for name in UrlClass}),
            "provenance": record(
                {
                    "census_sha256": TEXT,
                    "version": TEXT,
                    "vantage": nullable(TEXT),
                    "settings": {"type": "object"},
                }
            ),
            "trend": nullable(record({name.value: nullable(ref("Change")) for name in UrlClass})),
            "problems": array(record({"code": TEXT, "message": TEXT})),
        }
    ),
    "Result": record(
        {
            "url": TEXT,
            "class": _one_of(UrlClass),
            "outcome": _one_of(Outcome),
            "reason": _one_of(Reason),
            "status": nullable({"type": "integer"}),
            "via": nullable(_one_of(Via)),
            "checked_at": _TIME,
            "duration_ms": nullable(COUNT),
            "detail": nullable(TEXT),
        }
    ),
    "Results": record(
        {
            "cycle": ref("Cycle"),
            "total": _count("Matching rows on all pages."),
            "withheld": _WITHHELD,
            "page": COUNT,
            "pages": COUNT,
            "results": array(ref("Result")),
        }
    ),
    "History": record(
        {
            "url": TEXT,
            "class": _one_of(UrlClass),
            "checks": array({"allOf": [ref("Result"), record({"cycle": COUNT})]}),
        }
    ),
}
