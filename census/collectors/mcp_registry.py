"""The official MCP Registry: the latest version of every server."""

import re
from typing import Any, Final
from urllib.parse import quote

from census.collection.fetching import SourceFailed
from census.collection.harvest import (
    Collector,
    Harvest,
    Page,
    Paging,
    mapping,
    mappings,
    maybe_text,
    text,
)
from census.collection.merging import REGISTRY
from census.listing import Listing

FIRST_PAGE: Final = "https://registry.modelcontextprotocol.io/v0.1/servers?limit=100&version=latest"
_OFFICIAL: Final = "io.modelcontextprotocol.registry/official"
_RUNNERS: Final = {"npm": "npx -y", "pypi": "uvx", "oci": "docker run -i --rm", "nuget": "dnx"}
# People paste a snippet into a shell, so its package name may hold nothing that a shell obeys.
_PLAIN_IDENTIFIER: Final = re.compile(r"@?\w[\w.@:/-]{0,200}", re.ASCII)


async def collect(harvest: Harvest) -> None:
    paging = Paging(FIRST_PAGE)
    while paging.url:
        page = await harvest.page(paging.url, "servers")
        harvest.take(page.entries, _listing)
        paging.turn(page, _following(page))


def _following(page: Page) -> str | None:
    metadata = page.body.get("metadata")
    if not isinstance(metadata, dict):
        if len(page.entries) < 100:
            return None
        raise SourceFailed("the reply has changed shape: a full page has no 'metadata'")
    cursor = metadata.get("nextCursor")
    renamed = any(value for key, value in metadata.items() if re.search("(?i)next|cursor", key))
    if not isinstance(cursor, str | None) or (not cursor and renamed):
        raise SourceFailed("the reply has changed shape: its cursor is not text in 'nextCursor'")
    return f"{FIRST_PAGE}&cursor={quote(cursor, safe='')}" if cursor else None


def _listing(entry: Any) -> Listing | None:
    server = entry["server"]
    name = text(server["name"])
    official = mapping(mapping(entry.get("_meta")).get(_OFFICIAL))
    status = official.get("status")
    if status == "deleted" or official.get("isLatest") is False:
        return None
    website = maybe_text(server.get("websiteUrl"))
    repository = maybe_text(mapping(server.get("repository")).get("url"))
    remotes = [_remote(x) for x in mappings(server.get("remotes")) if maybe_text(x.get("url"))]
    packages = [_package(x) for x in mappings(server.get("packages"))]
    return Listing(
        url=website or repository or (remotes[0]["url"] if remotes else None),
        name=name,
        description=maybe_text(server.get("description")),
        kind="mcp_server",
        facts={
            "status": status if status in ("active", "deprecated") else None,
            "version": maybe_text(server.get("version")),
            "repository": repository,
            "website": website,
            "packages": packages,
            "remotes": remotes,
            "install_snippet": _snippet(packages),
            # Every namespace is proven, but io.github.* by an account and not by a domain.
            "verified_namespace": not name.lower().startswith(("io.github.", "io.gitlab.")),
        },
    )


def _remote(remote: dict[str, Any]) -> dict[str, Any]:
    return {
        "type": maybe_text(remote.get("type")),
        "url": text(remote["url"]),
        "needs_secret": _needs_secret(remote.get("headers")),
    }


def _package(package: dict[str, Any]) -> dict[str, Any]:
    return {
        "registry": maybe_text(package.get("registryType")),
        "identifier": maybe_text(package.get("identifier")),
        "transport": maybe_text(mapping(package.get("transport")).get("type")),
        "needs_secret": _needs_secret(package.get("environmentVariables")),
    }


def _needs_secret(inputs: object) -> bool:
    return any(
        (x.get("isSecret") is True or str(x.get("name")).lower() == "authorization")
        and x.get("isRequired") is not False
        for x in mappings(inputs)
    )


def _snippet(packages: list[dict[str, Any]]) -> str | None:
    for package in packages:
        runner, identifier = _RUNNERS.get(package["registry"]), package["identifier"] or ""
        if runner and _PLAIN_IDENTIFIER.fullmatch(identifier):
            return f"{runner} {identifier}"
    return None


COLLECTOR: Final = Collector(
    REGISTRY,
    collect,
    licence="CC0-1.0",
    credit="The MCP Registry (https://registry.modelcontextprotocol.io), which does not endorse "
    "this directory",
    precedence=10,
)
