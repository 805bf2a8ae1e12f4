"""The addresses that need attention, as JSON."""

from collections import Counter

from publish.figures.attention import Attention, AttentionDocument, attention_of
from publish.web.documents import Document, as_json
from publish.web.openapi import operation, ref, schemas_of
from publish.web.parameters import Asked, Text, Whole
from publish.web.section import Section
from publish.web.site import Site, kept

section = Section(components={"schemas": schemas_of(AttentionDocument)})


@kept(lambda site: (site.census_key, site.cycles))
def _attention(site: Site) -> Attention:
    if site.snapshot is None:
        return Attention([], [], Counter())
    return attention_of(site.connection, site.snapshot.id, site.do_not_list)


@section.get(
    "api/v1/attention",
    Whole("min_checks", "Leave out failures with fewer checks in a row.", default=1),
    Text("source", "Only the listings from this source."),
    api=operation("The listed addresses that fail, moved or cannot be checked", ref("Attention")),
)
def attention(site: Site, asked: Asked) -> Document:
    return as_json(_attention(site).document(asked["min_checks"], asked["source"]))
