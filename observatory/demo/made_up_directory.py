"""A made-up directory for the demo, and the sites that serve it. It is the same on every run.

The URLs name no port, so the client needs the web's `ports`. No host has more than a dozen, which
keeps a cycle over a third of them to a few seconds.
"""

import itertools
import random
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import date, timedelta
from typing import Any, Final

from census.listing import Census, Listing, Source
from observatory.demo.web.sites import INWARD, REFUSING, Handler, Site, hang, raw, reply, text

# A repository is known by its forge's name. These resolve only to the practice web, and the
# owner's name is not one that a forge would give out.
_FORGES: Final = {"github.com": 12, "gitlab.com": 9, "codeberg.org": 9, "bitbucket.org": 9}
_OWNER: Final = "-made-up-"

_PLACES: Final = (
    *("Atlantis", "Avalon", "Camelot", "Cockaigne", "Erewhon", "Hyperborea"),
    *("Laputa", "Lemuria", "Lilliput", "Lyonesse", "Ruritania", "Utopia", "Xanadu"),
)
_TOOLS: Final = (  # name, category, what it does
    ("Tables", "Databases", "Runs read-only SQL queries and explains the schema of a database"),
    ("Finder", "Search", "Searches the web and returns ranked results with their sources"),
    ("Driver", "Browser automation", "Drives a browser to fill in forms and take screenshots"),
    ("Ledger", "Finance", "Looks up invoices, payments and exchange rates"),
    ("Atlas", "Maps", "Geocodes addresses and plans routes between places on a map"),
    ("Post", "Messaging", "Reads, drafts and sends e-mail and chat messages"),
    ("Memory", "Knowledge", "Keeps notes in a knowledge graph that an agent can recall later"),
    ("Warden", "Security", "Scans dependencies for known vulnerabilities and leaked secrets"),
    ("Watch", "Monitoring", "Queries logs, metrics and traces to explain an alert"),
    ("Branches", "Version control", "Reviews pull requests and summarises Git history"),
    ("Sandbox", "Code execution", "Runs Python and JavaScript code in a throwaway container"),
    ("Studio", "Media", "Crops images, trims video and transcribes audio"),
    ("Planner", "Project management", "Creates tasks, plans sprints and tracks deadlines"),
    ("Scholar", "Research", "Finds scientific papers and follows their citations"),
    ("Tickets", "Travel", "Compares flights, trains and hotels for a journey"),
    ("Shelf", "Files", "Lists, reads and edits the files in chosen folders"),
    ("Clouds", "Cloud platforms", "Deploys services and inspects Kubernetes clusters"),
    ("Charts", "Data analysis", "Turns spreadsheets into charts and dashboards"),
)
_UNCHECKABLE: Final = (
    None,
    None,
    "http://{tenant}.made-up.test/mcp",
    "http://your-host.test/sse",
    "http://made-up.trycloudflare.com/mcp",
    "http://localhost:3000/mcp",
    "ftp://made-up.test/agent",
)


def _whole_site(handler: Handler) -> Site:
    return Site(handler, robots=handler)


_HOMEPAGES: Final = (  # how many, and what each does
    (61, Site()),
    (8, Site(reply(301, "", {"Location": "/home"}))),
    (4, Site(reply(404))),
    (3, Site(reply(403))),
    (4, _whole_site(reply(403, "", {"cf-mitigated": "challenge"}))),
    (3, _whole_site(reply(404, "", {"x-vercel-error": "DEPLOYMENT_NOT_FOUND"}))),
    (3, Site(robots=text("User-agent: *\nDisallow: /\n"))),
    (1, Site(robots=reply(500))),
    (4, Site(address=None)),
    (1, Site(address=REFUSING)),
)
_ENDPOINTS: Final = (
    (14, Site(reply(200, '{"status": "ok"}', {"Content-Type": "application/json"}))),
    (20, Site(reply(401))),
    (20, Site(reply(405))),
    (2, Site(reply(402))),
    (2, Site(reply(400))),
    (3, Site(reply(404))),
    (2, Site(reply(503))),
    (2, _whole_site(reply(522, "", {"Server": "cloudflare"}))),
    (3, Site(reply(403))),
    (1, Site(reply(429))),
    (5, Site(address=None)),
    (2, Site(address=REFUSING)),
    (1, Site(address=INWARD)),
    (2, _whole_site(hang)),
    (1, _whole_site(raw(b""))),
    (1, _whole_site(raw(b"220 this is not a web server\r\n\r\n"))),
)
_KINDS: Final = {"mcp_server": 14, "agent_skill": 3, "agent_project": 2, "bot_template": 1}


@dataclass(frozen=True)
class Directory:
    census: Census
    sites: Mapping[str, Site]


def made_up_directory(today: date) -> Directory:
    chance = random.Random(0)
    sites: dict[str, Site] = {}
    blanks = _blank_listings(chance)
    listings = [*_repositories(blanks, sites, chance, today)]
    for site in _each(_HOMEPAGES):
        listing = next(blanks)
        sites[f"{listing.id}.test"] = site
        listings.append(replace(listing, url=f"http://{listing.id}.test/"))
    for site in _each(_ENDPOINTS):
        listing = replace(next(blanks), kind="mcp_server")
        sites[f"mcp.{listing.id}.test"] = site
        url = f"http://mcp.{listing.id}.test/mcp"
        facts = {"status": "active", "remotes": [{"type": "streamable-http", "url": url}]}
        listings.append(replace(listing, url=url, source="made_up_registry", facts=facts))
    listings += [replace(next(blanks), url=url) for url in _UNCHECKABLE]
    # Real directories list some URLs twice, so listings outnumber distinct URLs.
    listings += [replace(next(blanks), url=f"{twin.url}#readme") for twin in listings[:3]]
    counts = Counter(listing.source or "" for listing in listings)
    collected = f"{today.isoformat()}T00:00:00Z"
    sources = [Source(name, "ok", collected, count) for name, count in counts.items()]
    return Directory(Census(listings, today, sources), sites)


def _each(table: tuple[tuple[int, Site], ...]) -> Iterator[Site]:
    return (replace(site) for count, site in table for _ in range(count))


def _blank_listings(chance: random.Random) -> Iterator[Listing]:
    """Listings with everything but a URL."""
    pairs = list(itertools.product(_PLACES, _TOOLS))
    chance.shuffle(pairs)
    for place, (tool, category, purpose) in pairs:
        yield Listing(
            id=f"{place}-{tool}".lower(),
            name=f"{place} {tool}",
            description=f"{purpose}. Made up for the demo.",
            source="made_up_list",
            kind=chance.choices(list(_KINDS), list(_KINDS.values()))[0],
            category=category,
        )


def _repositories(
    blanks: Iterator[Listing], sites: dict[str, Site], chance: random.Random, today: date
) -> Iterator[Listing]:
    for forge, count in _FORGES.items():
        listings = list(itertools.islice(blanks, count))
        paths = [f"/{_OWNER}/{listing.id}" for listing in listings]
        moved = reply(301, "", {"Location": f"/{_OWNER}/renamed"})
        sites[forge] = Site(
            robots=text(f"User-agent: *\nDisallow: {paths[-1]}$\n"),
            paths={paths[-2]: reply(404), paths[-3]: moved},
        )
        for listing, path in zip(listings, paths, strict=True):
            facts = _repository_facts(chance, today)
            yield replace(listing, url=f"http://{forge}{path}", facts=facts)


def _repository_facts(chance: random.Random, today: date) -> dict[str, Any]:
    stars = int(chance.lognormvariate(5, 2))
    pushed = today - timedelta(days=1 + int(chance.expovariate(1 / 90)))
    return {
        "stars": stars,
        "forks": stars // chance.randint(5, 15),
        "pushed_at": f"{pushed.isoformat()}T00:00:00Z",
        "archived": chance.random() < 0.08,
        "license": chance.choice(["MIT", "MIT", "Apache-2.0", "GPL-3.0", "none"]),
    }
