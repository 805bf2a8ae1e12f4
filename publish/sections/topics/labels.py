"""The label of each listing on the site."""

from collections.abc import Mapping
from datetime import datetime

from census.labelling.content import content_key
from publish.web.site import Site, kept
from storage.labels import Label, last_labelled, stored_labels


@kept()
def labelled_at(site: Site) -> datetime | None:
    return last_labelled(site.connection)


@kept(lambda site: (site.census_key, labelled_at(site)))
def labels_by_slug(site: Site) -> Mapping[str, Label]:
    """A listing whose text has changed since it was labelled has none."""
    stored = stored_labels(site.connection)
    if not stored:
        return {}
    found = ((entry.slug, stored.get(content_key(entry.listing))) for entry in site.listings)
    return {slug: label for slug, label in found if label}
