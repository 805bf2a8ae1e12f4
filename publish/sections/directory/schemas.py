"""The directory's part of the OpenAPI document."""

from typing import Any, Final

from publish.web.openapi import COUNT, TEXT, array, nullable, record, ref
from scoring.quality import formula
from scoring.quality.item import RATING_AREAS

MEMBER_PATTERN: Final = "^[A-Za-z0-9_+/=|-]{1,128}$"  # no e-mail or IP address fits
_SCORE: Final = {"type": "number", "minimum": 0, "maximum": 100}
_MARK: Final = {"type": "integer", "minimum": 1, "maximum": 5}
_MEAN: Final = {"type": "number", "minimum": 1, "maximum": 5}
_YES_NO: Final = {"type": "boolean"}
_CLOSED: Final = {"additionalProperties": False}
_CHECK: Final = record({"outcome": TEXT, "reason": TEXT, "checked_at": nullable(TEXT)})
_RATINGS: Final = record({"count": COUNT, **dict.fromkeys(RATING_AREAS, _MEAN)})
_REPORTS: Final = record(
    {"networks": COUNT, "installed": COUNT, "worked": COUNT, "ease": _MEAN, "satisfaction": _MEAN}
)

COMPONENTS: Final[dict[str, dict[str, Any]]] = {
    "schemas": {
        "RankedListing": record(
            {
                "id": TEXT,
                **dict.fromkeys(("name", "description", "url", "category"), nullable(TEXT)),
                **dict.fromkeys(("topic", "topic_model"), nullable(TEXT)),
                "type": TEXT,
                "page": TEXT,
                "score": _SCORE,
                "parts": record(dict.fromkeys(formula.PARTS, _SCORE)),
                "penalties": array({"enum": list(formula.PENALTIES)}),
                "best_for": record(dict.fromkeys(formula.BEST_FOR, _SCORE)),
                "maintenance_label": TEXT,
                "official": _YES_NO,
                "official_rule": nullable(TEXT),
                "featured": nullable(TEXT),
                "clients": array(TEXT),
                "repository": nullable(TEXT),
                "stars": nullable(COUNT),
                "repository_read_on": nullable(TEXT),
                "ratings": nullable(_RATINGS),
                "reports": nullable(_REPORTS),
                "latest_check": nullable(_CHECK),
            }
        ),
        "RankedList": record(
            {
                "formula_version": COUNT,
                "as_of": TEXT,
                **dict.fromkeys(("total", "left_out", "page", "pages"), COUNT),
                "order": {"enum": ["strict", "spread", "capped"]},
                "picks": array(
                    record({"slot": TEXT, "reasons": array(TEXT), "item": ref("RankedListing")})
                ),
                "pinned": array(ref("RankedListing")),
                "items": array(ref("RankedListing")),
            }
        ),
        "Rating": {
            **record(
                {
                    "member": {"type": "string", "pattern": MEMBER_PATTERN},
                    **dict.fromkeys(RATING_AREAS, _MARK),
                }
            ),
            **_CLOSED,
        },
        "AgentReport": {
            **record(
                {
                    **dict.fromkeys(("installed", "worked"), _YES_NO),
                    **dict.fromkeys(("ease", "satisfaction"), nullable(_MARK)),
                },
                optional=("ease", "satisfaction"),
            ),
            **_CLOSED,
        },
    },
    "securitySchemes": {"ratingsToken": {"type": "http", "scheme": "bearer"}},
}
