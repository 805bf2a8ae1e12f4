"""Checking some URLs now, outside any cycle."""

import time
from collections.abc import AsyncIterator, Sequence
from typing import Any

from census.scrubbing import scrub_url
from common.text import printable
from prober.client import Client
from prober.loop.hosts import Probing
from prober.loop.work import HostWork, Result, Target
from prober.urls import Url, parse_listed
from scheduler.outbox import Outbox
from storage.results import public_row, result_columns


async def check_urls(client: Client, listed: Sequence[str | None]) -> list[dict[str, Any]]:
    """A row for each, in order. Spellings of one URL share one check."""
    parsed = [parse_listed(text, client.settings.allow_networks) for text in listed]
    targets: dict[str, Target] = {}
    by_host: dict[str, list[Target]] = {}
    for url in parsed:
        if isinstance(url, Url) and url.key not in targets:
            targets[url.key] = Target(len(targets), url.text, url.url_class)
            by_host.setdefault(url.host, []).append(targets[url.key])

    async def busiest_first() -> AsyncIterator[HostWork]:
        for host in sorted(by_host, key=lambda name: -len(by_host[name])):
            yield HostWork(host, by_host[host])

    outbox = Outbox()
    await Probing(client, outbox, None).run(busiest_first())
    found = {result.position: result for result in outbox.findings.results}
    rows: list[dict[str, Any]] = []
    row: dict[str, str | None]
    for text, url in zip(listed, parsed, strict=True):
        if isinstance(url, Url):
            target = targets[url.key]
            row = {"url": target.url, "url_class": url.url_class.value}
            result = found[target.position]
        else:
            row = {"url": text and printable(scrub_url(text) or ""), "url_class": None}
            result = Result(0, url, time.time())
        rows.append(public_row({**row, **result_columns(result)}))
    return rows
