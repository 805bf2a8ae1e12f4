"""The seven sources, in the shapes that their documentation gives. All data is made up."""

import json
import re
from dataclasses import dataclass, field, replace
from urllib.parse import parse_qs, urlencode, urlsplit

from census.collection.running import run_collectors
from census.collectors import all_collectors
from census.settings import AwesomeList, CollectorSettings
from observatory.demo.web import reply
from prober.client import open_client

OFFICIAL = "io.modelcontextprotocol.registry/official"
PERSON = "Ada Example"  # is in every entry, and must be in no listing
TOLD = "Plans trips by @ada. Mail ada@acme.test or call +1 415-555-2671."
SCRUBBED = "Plans trips. Mail [email] or call [phone]."
WANTED = CollectorSettings(
    space_tags=("agent",),
    github_topics=("ai-agent",),
    awesome_lists=(AwesomeList("acme/list/main/README.md", "agent_skill", "MIT", "© Acme"),),
)


def as_json(body, headers=None, status=200):
    return reply(status, json.dumps(body), {"Content-Type": "application/json", **(headers or {})})


def query_of(request):
    return {key: values[0] for key, values in parse_qs(urlsplit(request.target).query).items()}


def link(request, more, **changes):
    target = f"https://{request.host}{request.path}?{urlencode(query_of(request) | changes)}"
    return {"Link": f'<{target}&x=1>; rel="last", <{target}>; rel="next"'} if more else {}


@dataclass
class Service:
    """`faults` maps a request's number, from 1, to what answers in its place."""

    entries: list
    size: int = 2
    faults: dict = field(default_factory=dict)
    asked: int = 0

    @classmethod
    def of(cls, count, **options):
        return cls([cls.entry(number) for number in range(count)], **options)

    def __call__(self, request):
        self.asked += 1
        (self.faults.get(self.asked) or self.answer(request, query_of(request)))(request)

    def cut(self, start, entries=None):
        entries = self.entries if entries is None else entries
        end = start + self.size
        return entries[start:end], end if end < len(entries) else None


class Registry(Service):
    name, host = "mcp_registry", "registry.modelcontextprotocol.io"
    url, kind = "https://item-0.test/", "mcp_server"

    @staticmethod
    def entry(n, status="active", **changes):
        server = {"name": f"test.acme/item-{n}", "description": TOLD, "version": "1.0.0"}
        server |= {"websiteUrl": f"https://item-{n}.test/", "_meta": {"maintainer": PERSON}}
        return {
            "server": server | changes,
            "_meta": {OFFICIAL: {"status": status, "isLatest": True}},
        }

    def answer(self, request, query):
        page, end = self.cut(int(query.get("cursor", "0").removeprefix("a/b+c&d:")))
        cursor = {"nextCursor": f"a/b+c&d:{end}"} if end else {}
        return as_json({"servers": page, "metadata": {"count": len(page), **cursor}})


class ClawHub(Service):
    name, host = "clawhub", "clawhub.ai"
    url, kind = "https://clawhub.ai/acme/skills/item-0", "agent_skill"

    @staticmethod
    def entry(n, **changes):
        skill = {
            "type": "skill",
            "id": f"@acme/item-{n}",
            "title": f"Item {n}",
            "description": TOLD,
        }
        return (
            skill
            | {"state": "available", "publisher": {"id": PERSON, "trust": "official"}}
            | changes
        )

    def answer(self, request, query):
        return as_json({"schemaVersion": 1, "entries": self.entries})


class Spaces(Service):
    name, host = "huggingface", "huggingface.co"
    url, kind = "https://huggingface.co/spaces/acme/item-0", "hf_space"

    @staticmethod
    def entry(n, **changes):
        card = {"title": f"Item {n}", "short_description": TOLD, "authors": [PERSON]}
        space = {"id": f"acme/item-{n}", "author": PERSON, "likes": 2, "tags": ["agent"]}
        return space | {"disabled": False, "cardData": card} | changes

    def answer(self, request, query):
        page, end = self.cut(int(query.get("cursor", 0)))
        return as_json(page, link(request, end, cursor=end))


def _stars(entry):
    """A malformed entry matches any search."""
    return entry.get("stargazers_count", 99) if isinstance(entry, dict) else 99


class GitHub(Service):
    name, host = "github", "api.github.com"
    url, kind = "https://github.com/acme/item-0", "agent_project"
    most = 1000

    @staticmethod
    def entry(n, **changes):
        return {
            "name": f"item-{n}",
            "html_url": f"https://github.com/acme/item-{n}",
            "description": TOLD,
            "owner": {"login": PERSON},
            "stargazers_count": 40,
            "forks_count": 3,
            "created_at": "2025-01-01",
            "pushed_at": "2026-09-01T00:00:00Z",
            "archived": False,
            "license": {"spdx_id": "MIT"},
        } | changes

    def matching(self, words):
        found = self.entries
        if least := re.search(r"stars:>=(\d+)", words):
            found = [x for x in found if _stars(x) >= int(least[1])]
        if stars := re.search(r"stars:(\d+)\.\.(\d+)", words):
            found = [x for x in found if int(stars[1]) <= x["stargazers_count"] <= int(stars[2])]
        if days := re.search(r"created:(\S+)\.\.(\S+)", words):
            found = [x for x in found if days[1] <= x["created_at"][: len(days[1])] <= days[2]]
        return found

    def answer(self, request, query):
        found = self.matching(query["q"])
        number = int(query.get("page", 1))
        page, end = self.cut((number - 1) * self.size, found[: self.most])
        body = {"total_count": len(found), "incomplete_results": False, "items": page}
        return as_json(body, link(request, end, page=number + 1))


class AwesomeLists(Service):
    name, host = "awesome_lists", "raw.githubusercontent.com"
    url, kind = "https://item-0.test/", "agent_skill"

    @staticmethod
    def entry(n, marks=""):
        credit = f"by [{PERSON}](https://github.com/ada)"
        return f"- [acme/item-{n}](https://item-{n}.test/) {marks} {credit} - {TOLD}"

    def answer(self, request, query):
        return reply(200, "# List\n## Travel\n" + "\n".join(map(str, self.entries)))


class Grok(Service):
    name, host = "grok_templates", "raw.githubusercontent.com"
    url, kind = "https://x.ai/bot/Item0", "bot_template"

    @staticmethod
    def entry(n, **changes):
        return {
            "name": "Helper",
            "author": {"name": PERSON},
            "summary": TOLD,
            "import": f"https://x.ai/bot/Item{n}",
            "category": "personal-admin",
            "sources": [{"catalog": f"acme/list-{n}", "url": f"https://list-{n}.test"}],
            "license": "CC-BY-4.0",
        } | changes

    def answer(self, request, query):
        return as_json({"license": "CC0-1.0", "entries": self.entries})


class A2a(Service):
    name, host = "a2a_registry", "a2aregistry.org"
    url, kind = "https://item-0.test/a2a", "agent_project"

    @staticmethod
    def entry(n, **changes):
        agent = {"id": f"id-{n}", "name": f"Item {n}", "description": TOLD, "author": PERSON}
        return agent | {"url": f"https://item-{n}.test/a2a", "homepage": None} | changes

    def answer(self, request, query):
        page, _ = self.cut(int(query["offset"]))
        return as_json({"agents": page, "total": len(self.entries)})


PAGED = [Registry, Spaces, GitHub, A2a]
SERVICES = [*PAGED, ClawHub, AwesomeLists, Grok]


class Collecting:
    """Runs a collector through the real client. Its own rests are recorded, not slept."""

    def __init__(self, web, settings):
        self.web, self.settings, self.rests = web, replace(settings, host_intervals={}), []

    async def __call__(self, service, *, wanted=WANTED, **site):
        async def rest(seconds):
            self.rests.append(seconds)

        self.web.add(service.host, service, **site)
        async with open_client(self.settings, ports=self.web.ports) as client:
            collector = all_collectors()[service.name]
            [attempt] = await run_collectors([collector], client, wanted, sleep=rest)
        assert self.web.breaches() == []
        return attempt
