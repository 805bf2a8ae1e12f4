"""The directory's search in an export, where no server can answer a query."""

from pathlib import Path
from typing import Final

from publish.sections.directory.catalog import recommended
from publish.web.documents import Document, Page, json_bytes
from publish.web.listings import Entry
from publish.web.parameters import Asked
from publish.web.section import Section
from publish.web.site import Site
from publish.web.wording import OUTCOMES, check_note

section = Section()
SCRIPT: Final = "text/javascript"


@section.get("directory/search.html", served=False)
def search_page(site: Site, asked: Asked) -> Page:
    return Page("search.html")


@section.get("assets/search.js", served=False)
def search_script(site: Site, asked: Asked) -> Document:
    return Document((Path(__file__).parents[1] / "web/assets/search.js").read_bytes(), SCRIPT)


@section.get("assets/search-index.js", served=False)
def search_index(site: Site, asked: Asked) -> Document:
    """A script and not JSON, because a page opened from a disk may not fetch a file."""
    rows = json_bytes([_row(site, entry) for entry in recommended(site)])
    return Document(b"showMatches(%b, %b);\n" % (json_bytes(OUTCOMES), rows), SCRIPT)


def _row(site: Site, entry: Entry) -> list[str]:
    check, listing = site.latest_checks.get(entry.ring), entry.listing
    texts = [entry.title, listing.description or "", listing.url or ""]
    return [entry.slug, *texts, check.outcome if check else "", check_note(entry, check)]
