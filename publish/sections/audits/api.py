"""The audits and surveys as JSON, with their schemas."""

from typing import Any, Final

from publish.sections.audits.products import Citation, Product, Version, citation
from publish.web.openapi import COUNT, TEXT, Schema, array, nullable, record, ref
from publish.web.site import Site
from scoring.audit.findings import Result
from scoring.audit.model import DIMENSIONS, EvidenceKind, Verdict
from scoring.audit.quotations import Presence
from scoring.audit.shapes import PROBES
from storage.results import iso

_NUMBER: Final[Schema] = {"type": "number"}
_TIME: Final[Schema] = {"type": "string", "format": "date-time"}
_SUMMARY: Final = {
    "slug": TEXT,
    "product": TEXT,
    "url": nullable(TEXT),
    "listings": array(TEXT),
    "version": COUNT,
    "versions": COUNT,
    "added_at": _TIME,
    "score": nullable(_NUMBER),
    "display": nullable(COUNT),
    "dimensions": record({dimension.key: nullable(_NUMBER) for dimension in DIMENSIONS}),
}
_CHECK: Final = record({"result": {"enum": list(Presence)}, "reason": TEXT, "checked_at": _TIME})
_EVIDENCE: Final = record(
    {
        "kind": {"enum": list(EvidenceKind)},
        "url": nullable(TEXT),
        "quote": nullable(TEXT),
        "check": nullable(_CHECK),
    }
)
_STORY: Final = record(
    {
        "id": TEXT,
        "title": TEXT,
        "dimension": {"enum": [dimension.key for dimension in DIMENSIONS]},
        "weight": COUNT,
        "verdict": {"enum": list(Verdict)},
        "quality": nullable(COUNT),
        "evidence": array(_EVIDENCE),
    }
)
_CELL: Final = record({"id": TEXT, "points": nullable(_NUMBER), "max": nullable(COUNT)})

SCHEMAS: Final = {
    "AuditSummary": record({**_SUMMARY, "rank": nullable(COUNT)}),
    "Audit": record({**_SUMMARY, "cells": array(_CELL), "stories": array(_STORY)}),
    "Adoption": record(
        {
            **{result.value: COUNT for result in Result},
            "share": nullable(record({"value": _NUMBER, "low": _NUMBER, "high": _NUMBER})),
            "reasons": {"type": "object", "additionalProperties": COUNT},
        }
    ),
    "Survey": record(
        {
            "started_at": _TIME,
            "finished_at": _TIME,
            "snapshot_date": nullable({"type": "string", "format": "date"}),
            "population": COUNT,
            "sample_size": COUNT,
            "probes": record({probe.name: ref("Adoption") for probe in PROBES}),
        }
    ),
}


def summary_json(product: Product) -> dict[str, Any]:
    figures = _figures(product, product.latest)
    del figures["cells"]
    return {"rank": product.rank, **figures}


def audit_json(site: Site, product: Product, version: Version) -> dict[str, Any]:
    """Also a valid audit file, unless the do-not-list withholds some of its evidence."""
    stories = [
        story.as_json() | {"evidence": [_cited(citation(site, each)) for each in story.evidence]}
        for story in version.card.audit.stories
    ]
    return {**_figures(product, version), "stories": stories}


def _figures(product: Product, version: Version) -> dict[str, Any]:
    return {
        "slug": product.slug,
        "product": version.card.audit.product,
        "url": version.card.audit.url,
        "listings": [entry.slug for entry in product.listings],
        "version": version.number,
        "versions": len(product.versions),
        "added_at": iso(version.added_at),
        **version.card.as_json(),
    }


def _cited(cited: Citation) -> dict[str, Any]:
    check = cited.check and {
        "result": cited.check.presence,
        "reason": cited.check.reason,
        "checked_at": iso(cited.check.checked_at),
    }
    return {"kind": cited.kind, "url": cited.url, "quote": cited.quote, "check": check}
