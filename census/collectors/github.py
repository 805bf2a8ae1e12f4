"""GitHub repositories with an agent topic."""

import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from typing import Any, Final
from urllib.parse import quote

from census.collection.fetching import Service, SourceFailed
from census.collection.harvest import (
    Collector,
    Harvest,
    Page,
    Paging,
    mapping,
    maybe_count,
    maybe_text,
    page_of,
    text,
)
from census.listing import Listing
from prober.http.replies import Reply

HOST: Final = "api.github.com"
MAX_RESULTS: Final = 1000  # of one search
_FIRST_DAY: Final = date(2007, 10, 1)  # no repository is older


async def collect(harvest: Harvest) -> None:
    token = harvest.settings.github_token
    service = Service(
        headers={"Accept": "application/vnd.github+json"},
        credentials={HOST: f"Bearer {token}"} if token else {},
        per_minute=30 if token else 10,
        limit_statuses=frozenset({403, 429}),
        limit_rest=60,
    )
    for topic in harvest.settings.github_topics:
        await _Topic(harvest, service, topic).by_stars()


@dataclass(frozen=True)
class _Topic:
    """One topic's repositories, in as many narrower searches as it takes."""

    harvest: Harvest
    service: Service
    name: str

    async def by_stars(self) -> None:
        least = self.harvest.settings.github_min_stars
        qualifier, most = f"stars:>={least}" if least else "", None
        while most is None or most >= least:
            lowest = await self._walk(qualifier, await self._first_page(qualifier))
            if lowest is None:
                return
            if most is not None and lowest > most:
                raise SourceFailed("the search has changed: it ignores a range of stars")
            if lowest == most:  # a whole search's worth have this many
                await self._by_days(lowest, _FIRST_DAY, datetime.now(UTC).date() + timedelta(1))
                lowest -= 1
            qualifier, most = f"stars:{least}..{lowest}", lowest

    async def _by_days(self, stars: int, first: date, last: date) -> None:
        qualifier = f"stars:{stars}..{stars} created:{first}..{last}"
        page = await self._first_page(qualifier)
        if page.body["total_count"] <= MAX_RESULTS:
            await self._walk(qualifier, page)
        elif first == last:
            raise SourceFailed(f"over {MAX_RESULTS:,} repositories match {qualifier}")
        else:
            middle = first + (last - first) // 2
            await self._by_days(stars, first, middle)
            await self._by_days(stars, middle + timedelta(1), last)

    async def _walk(self, qualifier: str, page: Page) -> int | None:
        """Take a search's results. If more match than it gives, the last one's stars."""
        total, given, stars = page.body["total_count"], 0, []
        paging = Paging(self._url(qualifier))
        while True:
            self.harvest.take(page.entries, _listing)
            given += len(page.entries)
            stars += [maybe_count(mapping(x).get("stargazers_count")) for x in page.entries]
            paging.turn(page, page.next_link if given < MAX_RESULTS else None)
            if not paging.url:
                break
            page = await self.harvest.get(paging.url, _whole_page, self.service)
        # The count moves a little while we page, so only a gross shortfall is a fault.
        if min(total, MAX_RESULTS) - given >= 100:
            raise SourceFailed(f"a search of {total:,} repositories ended after {given:,}")
        known = [count for count in stars if count is not None]
        return min(known) if total > MAX_RESULTS and known else None

    async def _first_page(self, qualifier: str) -> Page:
        return await self.harvest.get(self._url(qualifier), _whole_page, self.service)

    def _url(self, qualifier: str) -> str:
        query = quote(f"topic:{self.name} {qualifier}".strip(), safe=":")
        return f"https://{HOST}/search/repositories?q={query}&sort=stars&order=desc&per_page=100"


def _whole_page(reply: Reply) -> Page:
    page = page_of(reply, "items")
    if maybe_count(page.body.get("total_count")) is None:
        raise SourceFailed("the reply has changed shape: it has no 'total_count'")
    if page.body.get("incomplete_results"):
        raise ValueError("the search timed out, and its results are incomplete")
    return page


def _listing(repository: Any) -> Listing:
    url = text(repository["html_url"])
    pushed = re.match(r"\d{4}-\d\d-\d\d", str(repository.get("pushed_at")))
    archived, topics = repository.get("archived"), repository.get("topics")
    return Listing(
        url=url,
        name=text(repository["name"]),
        description=maybe_text(repository.get("description")),
        kind="agent_project",
        facts={
            "repository": url,
            "stars": maybe_count(repository.get("stargazers_count")),
            "forks": maybe_count(repository.get("forks_count")),
            "pushed_at": pushed and pushed[0],
            "archived": archived if isinstance(archived, bool) else None,
            "license": _licence(repository),
            "topics": list(filter(maybe_text, topics)) if isinstance(topics, list) else None,
        },
    )


def _licence(repository: dict[str, Any]) -> str | None:
    if "license" not in repository:
        return None
    if repository["license"] is None:
        return "none"
    return maybe_text(mapping(repository["license"]).get("spdx_id")) or "NOASSERTION"


COLLECTOR: Final = Collector(
    "github",
    collect,
    licence="Not stated; each repository has its own",
    credit="GitHub's public search API (https://github.com/topics)",
    precedence=70,  # a topic says less about what something is than a list does
)
