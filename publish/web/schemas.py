"""JSON Schemas of the measurement documents, for the OpenAPI document."""

from typing import Final

from publish.figures import documents
from publish.web.openapi import schemas_of

SCHEMAS: Final = schemas_of(
    documents.ReportDocument,
    documents.CyclesDocument,
    documents.ResultsDocument,
    documents.HistoryDocument,
    documents.LookupDocument,
    documents.TrendsDocument,
    documents.ChangesDocument,
    documents.BreakdownDocument,
)
