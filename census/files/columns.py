"""Which column or key holds which field, in the spellings that people use."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Final

from census.files.limits import Unreadable

# A field's own name wins over these.
_OTHER_NAMES: Final = {
    "url": {"urls", "uri", "link", "links", "href", "website", "homepage", "endpoint", "site"}
    | {"address", "webaddress", "webpage", "repository", "repo"},
    "name": {"title", "agentname", "servername", "listingname", "displayname"},
    "description": {"desc", "summary", "shortdescription"},
    "source": {"sourcename"},
    "kind": {"type"},
    "id": {"identifier", "listingid"},
    "category": {"categoryname"},
}
_FIELD_OF: Final = {
    name: field for field, names in _OTHER_NAMES.items() for name in (field, *names)
}
_NAMES_A_URL: Final = re.compile(
    r"(agent|server|listing|project|mcp|web|website|site|home|homepage|page|endpoint|repo"
    r"|repository|github|remote|service|tool|html|base|target)(url|uri|link)s?|url(address|link)"
)
FIELDS: Final = tuple(_OTHER_NAMES)


@lru_cache(maxsize=1024)
def plain(heading: str) -> str:
    """Without case, punctuation or a note in brackets: `URL (required)` is `url`."""
    return re.sub(r"(?<=.)\([^()]*\)|[\W_]", "", heading[:100]).casefold()


def field_of(heading: str) -> str | None:
    name = plain(heading)
    return _FIELD_OF.get(name) or ("url" if _NAMES_A_URL.fullmatch(name) else None)


def choose(headings: Iterable[str]) -> dict[str, list[str]]:
    """For each field found, the headings that spell it. Two rival URL columns are an error."""
    rivals: dict[str, list[str]] = {}
    for heading in headings:
        if field := field_of(heading):
            rivals.setdefault(field, []).append(heading)
    chosen = {}
    for field, found in rivals.items():
        best = [heading for heading in found if plain(heading) == field] or found
        if len({plain(heading) for heading in best}) > 1:
            listed = " and ".join(repr(heading.strip()) for heading in best)
            raise Unreadable(f"{listed} could each be the {field}: rename the right one {field!r}")
        chosen[field] = best
    return chosen
