"""The community registry of A2A agents."""

from typing import Any, Final

from census.collection.fetching import SourceFailed
from census.collection.harvest import (
    Collector,
    Harvest,
    Paging,
    declared,
    maybe_count,
    maybe_text,
    text,
)
from census.listing import Listing
from prober.outcomes import Role

_AGENTS: Final = "https://a2aregistry.org/api/agents?limit=100&offset={}"


async def collect(harvest: Harvest) -> None:
    seen: set[str] = set()  # the order shifts between pages, so an agent can come twice

    def listing_if_new(agent: Any) -> Listing | None:
        listing, key = _listing(agent), str(agent.get("id") or agent["url"])
        if key in seen:
            return None
        seen.add(key)
        return listing

    offset, paging = 0, Paging(_AGENTS.format(0))
    while paging.url:
        page = await harvest.page(paging.url, "agents")
        total = maybe_count(page.body.get("total"))
        if total is None:
            raise SourceFailed("the reply has changed shape: it has no 'total'")
        harvest.take(page.entries, listing_if_new)
        offset += len(page.entries)
        paging.turn(page, _AGENTS.format(offset) if page.entries and offset < total else None)


def _listing(agent: Any) -> Listing:
    url = text(agent["url"])
    return Listing(
        url=url,
        name=text(agent["name"]),
        description=maybe_text(agent.get("description")),
        kind="agent_project",
        category=maybe_text(agent.get("category")),
        facts={
            "repository": maybe_text(agent.get("repository")),
            "website": maybe_text(agent.get("homepage")),
            "remotes": [{"type": "a2a", "url": url}],
        },
        addresses=declared(
            (Role.ENDPOINT, url),
            (Role.REPOSITORY, agent.get("repository")),
            (Role.WEBSITE, agent.get("homepage")),
        ),
    )


COLLECTOR: Final = Collector(
    "a2a_registry",
    collect,
    licence="MIT",
    credit="The A2A Registry (https://a2aregistry.org), Copyright © 2025 A2A Registry Community",
    precedence=50,
)
