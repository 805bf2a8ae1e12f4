"""Fetching repositories' facts from GitHub: one request at a time, the longest unread first."""

import math
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import Final

from census.collection.limits import rest_asked
from census.settings import CollectorSettings
from prober.client import Client
from prober.do_not_list import DoNotList
from prober.http.replies import Failure, Reply
from prober.outcomes import Outcome, Reason
from scoring.quality import github
from storage.database import Database
from storage.ranked import project_shown, shown_listings
from storage.repositories import Repository, all_repositories, announce_facts, save_repositories

API_HOST: Final = "api.github.com"
FRESH_FOR: Final = timedelta(days=6)  # under a week, so that a weekly run reads them all
_HEADERS: Final = {"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": "2022-11-28"}
_BODY_LIMIT: Final = 4 << 20  # a release lists all its assets
_BODY_SECONDS: Final = 30
_TROUBLES_IN_A_ROW: Final = 5
_SHORTEST_REST: Final = 60  # what GitHub asks for after a refusal that names no time
_ANNOUNCE_SECONDS: Final = 600


@dataclass
class Enriched:
    """Counts of distinct repositories."""

    repositories: int = 0  # on GitHub, in the census
    refreshed: int = 0
    missing: int = 0  # gone, private or blocked
    failed: int = 0  # their earlier facts stand
    left: int = 0  # due, and not reached
    stopped: str | None = None  # why, unless it was by the caller's own limit
    rate_limited: bool = False  # so stopping was in the ordinary course of things


class _Stop(Exception):
    def __init__(self, why: str, *, rate_limited: bool = False) -> None:
        super().__init__(why)
        self.rate_limited = rate_limited


async def enrich_repositories(
    database: Database,
    client: Client,
    *,
    seconds: float | None = None,
    limit: int | None = None,
    fresh_for: timedelta = FRESH_FOR,
    progress: Callable[[Enriched], None] = lambda so_far: None,
) -> Enriched:
    """Each repository is saved as soon as it is read, so the next call goes on from there.

    `seconds` and `limit` bound the time and the repositories. GitHub's faults end in `stopped`.
    """
    total, due = _due(database, DoNotList.read(client.settings.do_not_list), fresh_for)
    done = Enriched(total, left=len(due))
    api = _Api(client, CollectorSettings.load().github_token, seconds)
    announced, troubles = time.monotonic(), 0
    try:
        for before in due[:limit]:
            if time.monotonic() >= api.deadline:
                break
            after = await _read(api, before)
            with database.write() as connection:
                save_repositories(connection, [after])
                if time.monotonic() - announced > _ANNOUNCE_SECONDS:
                    announce_facts(connection)
                    announced = time.monotonic()
            _count(done, after)
            progress(done)
            troubles = troubles + 1 if after.failed else 0
            if troubles >= _TROUBLES_IN_A_ROW:
                raise _Stop(f"{troubles} repositories in a row failed, the last with {api.last}")
    except _Stop as stop:
        done.stopped, done.rate_limited = str(stop), stop.rate_limited
    finally:
        if done.left < len(due):
            with database.write() as connection:
                announce_facts(connection)
    return done


def _due(
    database: Database, removed: DoNotList, fresh_for: timedelta
) -> tuple[int, list[Repository]]:
    with database.read() as connection:
        _, shown = shown_listings(connection, removed)
        known = all_repositories(connection)
    projects = (project_shown(listing, removed) for _, listing in shown)
    names = dict.fromkeys(project.name for project in projects if project and project.on_github)
    never, cutoff = datetime.min.replace(tzinfo=UTC), datetime.now(UTC) - fresh_for
    every = (known.get(name) or Repository(name, never) for name in names)
    due = (each for each in every if each.failed or each.tried_at <= cutoff)
    return len(names), sorted(due, key=lambda each: each.tried_at)


def _count(done: Enriched, repository: Repository) -> None:
    done.left -= 1
    if repository.failed:
        done.failed += 1
    elif repository.facts_at:
        done.refreshed += 1
    else:
        done.missing += 1


async def _read(api: "_Api", before: Repository) -> Repository:
    reply = await api.get(f"repos/{before.name}", before.etag)
    now = datetime.now(UTC)
    if reply and github.is_hidden(reply):
        return Repository(before.name, now)
    facts = github.repository_facts(reply, before.name) if reply else None
    if facts is None and not (reply and reply.status == 304 and before.etag):
        return replace(before, tried_at=now, failed=True)
    after = replace(before, **facts or {}, tried_at=now, facts_at=now, failed=False)
    reply = await api.get(
        f"repos/{after.moved_to or after.name}/releases/latest", after.release_etag
    )
    if reply and reply.status == 304 and after.release_etag:
        return after
    release = github.release_facts(reply) if reply else None
    return replace(after, **release) if release else replace(after, failed=True)


class _Api:
    """GitHub's API behind the polite client, with GitHub's own rate limit obeyed on top."""

    def __init__(self, client: Client, token: str | None, seconds: float | None) -> None:
        self._client = client
        self._credentials: Mapping[str, str] = {API_HOST: f"Bearer {token}"} if token else {}
        self._max_wait = client.settings.max_wait
        self._resting_until = 0.0
        self._refusals = 0
        self.deadline = time.monotonic() + (math.inf if seconds is None else seconds)
        self.last = ""  # what the latest request came to

    async def get(self, path: str, etag: str | None) -> Reply | None:
        """None when there is no usable answer about this repository."""
        while True:
            reply = await self._send(path, etag)
            if reply is None:
                return None
            if reply.status == 401:
                raise _Stop("GitHub refused the credentials: check OBSERVATORY_GITHUB_TOKEN")
            asked = rest_asked(reply, time.time())
            refused = reply.status in (403, 429) and not github.is_hidden(reply)
            self._refusals = self._refusals + 1 if refused else 0
            if refused and asked is None:
                await self._rest(_SHORTEST_REST * 2 ** (self._refusals - 1))
            elif asked is not None:
                await self._rest(asked)
            if not refused:
                return reply
            if self._refusals >= _TROUBLES_IN_A_ROW:
                raise _Stop("GitHub keeps refusing our requests", rate_limited=True)
            if asked is None and reply.status == 403:
                return None  # it may be about this repository, which must not block the queue

    async def _send(self, path: str, etag: str | None) -> Reply | None:
        wait = self._resting_until - time.monotonic()
        if wait > 0 and (wait > self._max_wait or self._resting_until > self.deadline):
            until = datetime.now(UTC) + timedelta(seconds=wait + 59)
            message = f"GitHub's rate limit holds until {until:%Y-%m-%d %H:%M} UTC"
            raise _Stop(message, rate_limited=True)
        reply = await self._client.fetch(
            f"https://{API_HOST}/{path}",
            headers={**_HEADERS, **({"If-None-Match": etag} if etag else {})},
            credentials=self._credentials,
            limit=_BODY_LIMIT,
            body_seconds=_BODY_SECONDS,
            redirects=3,
        )
        if isinstance(reply, Reply):
            self.last = f"HTTP {reply.status}"
            return reply
        self.last = reply.reason.value
        _stop_unless_passing(reply)
        return None

    async def _rest(self, seconds: float) -> None:
        self._resting_until = time.monotonic() + seconds
        await self._client.rest(API_HOST, seconds)


def _stop_unless_passing(failure: Failure) -> None:
    """A rule that kept one request back will keep back the next too."""
    if failure.reason is Reason.HOST_BACKOFF:
        raise _Stop("GitHub's rate limit from an earlier request still holds", rate_limited=True)
    if failure.reason.outcome is not Outcome.NO_RESPONSE:
        raise _Stop(f"{API_HOST} may not be asked: {failure.reason.value}")
