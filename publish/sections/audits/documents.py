"""The public documents of audits and surveys. Fields are only ever added."""

from typing import Annotated, TypedDict

from common.documents import Count, Day, Time, about, each_of, one_of
from publish.figures.documents import ShareDocument
from scoring.audit.model import DIMENSIONS, EvidenceKind, Verdict
from scoring.audit.quotations import Presence
from scoring.audit.shapes import PROBES

_DIMENSION_KEYS = [dimension.key for dimension in DIMENSIONS]
_EVERY_DIMENSION = each_of(_DIMENSION_KEYS)
_EVERY_PROBE = each_of(probe.name for probe in PROBES)


class AuditFigures(TypedDict):
    slug: str
    product: str
    url: str | None
    listings: list[str]
    version: Count
    versions: Count
    added_at: Time
    score: float | None
    display: Count | None
    dimensions: Annotated[dict[str, float | None], _EVERY_DIMENSION]


class AuditSummaryDocument(AuditFigures):
    rank: Annotated[Count | None, about("Shared by equal scores; null without a score.")]


class QuoteCheckDocument(TypedDict):
    result: Annotated[str, one_of(Presence)]
    reason: str
    checked_at: Time


class EvidenceDocument(TypedDict):
    """All but its kind is null when the do-not-list covers its page."""

    kind: Annotated[str, one_of(EvidenceKind)]
    url: str | None
    quote: str | None
    check: QuoteCheckDocument | None


class StoryDocument(TypedDict):
    id: str
    title: str
    dimension: Annotated[str, one_of(_DIMENSION_KEYS)]
    weight: Count
    verdict: Annotated[str, one_of(Verdict)]
    quality: Count | None
    evidence: list[EvidenceDocument]


class CellDocument(TypedDict):
    id: str
    points: float | None
    max: Count | None


class AuditDocument(AuditFigures):
    cells: list[CellDocument]
    stories: list[StoryDocument]


class AdoptionDocument(TypedDict):
    """Counts of hosts. The share is found / (found + absent)."""

    found: Count
    absent: Count
    inconclusive: Count
    share: ShareDocument | None
    reasons: dict[str, Count]


class SurveyDocument(TypedDict):
    started_at: Time
    finished_at: Time
    snapshot_date: Day | None
    population: Count
    sample_size: Count
    probes: Annotated[dict[str, AdoptionDocument], _EVERY_PROBE]
