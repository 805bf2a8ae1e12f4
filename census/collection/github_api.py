"""Talking to GitHub's API: its host, its headers, its token and its limits."""

import math
import time
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import Final

from census.collection.fetching import Service
from prober.client import Client
from prober.http.replies import Failure, Reply
from prober.http.sent import Purpose
from prober.outcomes import Outcome, Reason
from scoring.quality.github import is_hidden

API_HOST: Final = "api.github.com"
SHORTEST_REST: Final = 60  # what GitHub asks for after a refusal that names no time
MOST_IN_A_ROW: Final = 5  # refusals or failures, before a run gives up


def github_service(token: str | None) -> Service:
    return Service(
        headers={"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": "2022-11-28"},
        credentials={API_HOST: f"Bearer {token}"} if token else {},
        limit_statuses=frozenset({403, 429}),
        limit_rest=SHORTEST_REST,
        unauthorized="GitHub refused the credentials: check OBSERVATORY_GITHUB_TOKEN",
    )


def search_service(token: str | None) -> Service:
    """Searches have a quota of their own, by the minute."""
    return replace(github_service(token), per_minute=30 if token else 10)


class GitHubStopped(Exception):
    """No further request of this run can succeed."""

    def __init__(self, why: str, *, rate_limited: bool = False) -> None:
        super().__init__(why)
        self.rate_limited = rate_limited


class RepositoryApi:
    """For reading many repositories in turn, where one's trouble must not hold up the next."""

    def __init__(self, client: Client, token: str | None, seconds: float | None) -> None:
        self._client, self._service = client, github_service(token)
        self._resting_until = 0.0
        self._refusals = 0
        self.deadline = time.monotonic() + (math.inf if seconds is None else seconds)
        self.last = ""  # what the latest request came to

    async def get(self, path: str, etag: str | None) -> Reply | None:
        """None when there is no usable answer about this repository. Raises GitHubStopped."""
        service = self._service
        while reply := await self._send(path, etag):
            if reply.status == 401:
                raise GitHubStopped(service.unauthorized)
            refused = reply.status in service.limit_statuses and not is_hidden(reply)
            self._refusals = self._refusals + 1 if refused else 0
            rest = await service.rest_after(self._client, reply, self._refusals)
            self._resting_until = time.monotonic() + rest.seconds
            if not refused:
                return reply
            if self._refusals >= MOST_IN_A_ROW:
                raise GitHubStopped("GitHub keeps refusing our requests", rate_limited=True)
            if reply.status == 403 and not rest.was_asked:
                break  # it may be about this repository, which must not block the queue
        return None

    async def _send(self, path: str, etag: str | None) -> Reply | None:
        wait = self._resting_until - time.monotonic()
        too_long = wait > self._client.settings.max_wait or self._resting_until > self.deadline
        if wait > 0 and too_long:
            until = datetime.now(UTC) + timedelta(seconds=wait + 59)
            message = f"GitHub's rate limit holds until {until:%Y-%m-%d %H:%M} UTC"
            raise GitHubStopped(message, rate_limited=True)
        reply = await self._service.ask(
            self._client, f"https://{API_HOST}/{path}", Purpose.ENRICH, etag=etag
        )
        if isinstance(reply, Reply):
            self.last = f"HTTP {reply.status}"
            return reply
        self.last = reply.reason.value
        _stop_unless_passing(reply)
        return None


def _stop_unless_passing(failure: Failure) -> None:
    """A rule that kept one request back will keep back the next too."""
    if failure.reason is Reason.HOST_BACKOFF:
        message = "GitHub's rate limit from an earlier request still holds"
        raise GitHubStopped(message, rate_limited=True)
    if failure.reason.outcome is not Outcome.NO_RESPONSE:
        raise GitHubStopped(f"{API_HOST} may not be asked: {failure.reason.value}")
