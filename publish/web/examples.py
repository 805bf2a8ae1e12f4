"""A working address for each route of the API, made from the data at hand."""

from collections.abc import Mapping
from typing import Any

from publish.web.formats import with_query
from publish.web.section import Route
from publish.web.site import Site


def example_of(site: Site, route: Route) -> str | None:
    """None while the site has nothing that the route could answer with."""
    pattern = route.file if site.static else route.path
    required = [parameter.name for parameter in route.parameters if parameter.required]
    if "{" not in pattern and not required:
        needs_cycle = route.api is not None and "404" in route.api["responses"]
        return None if needs_cycle and site.latest is None else pattern
    values = _values(site, route)
    if values is None:
        return None
    query = {name: values[name] for name in required if f"{{{name}}}" not in pattern}
    return with_query(pattern.format_map(values), query)


def _values(site: Site, route: Route) -> Mapping[str, Any] | None:
    if callable(route.exported):
        first = next(iter(route.exported(site)), None)
        if first and site.latest and route.path.startswith("api/v1/cycles/"):
            return {**first, "id": site.latest.id}
        return first
    for entry in site.listings:
        if url := next((x.url for x in entry.addresses if x.ring is not None), None):
            return {"id": entry.slug, "slug": entry.slug, "url": url}
    return None
