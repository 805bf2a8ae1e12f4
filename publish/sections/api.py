"""The API's own description."""

from publish.documents import Document, as_json
from publish.openapi import openapi_document, operation
from publish.parameters import Asked
from publish.section import Section
from publish.sections import all_sections
from publish.site import Site

section = Section()


@section.get("api/v1/openapi.json", api=operation("This description", {"type": "object"}))
def description(site: Site, asked: Asked) -> Document:
    return as_json(openapi_document(all_sections()))
