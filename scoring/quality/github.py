"""Reading GitHub's replies about a repository. A value of the wrong shape is unknown."""

import json
import re
from datetime import UTC, date, datetime
from typing import Any, Final

from prober.http.replies import Reply
from scoring.quality.licenses import NO_LICENSE

_FULL_NAME: Final = re.compile(r"[\w-][\w.-]{0,99}/[\w.-]{1,100}", re.ASCII)


def body_of(reply: Reply) -> dict[str, Any]:
    try:
        body = json.loads(reply.body)
    except (ValueError, RecursionError):
        return {}
    return body if isinstance(body, dict) else {}


def is_hidden(reply: Reply) -> bool:
    """Gone, blocked or private. A token may see a private repository, and the public must not."""
    if reply.status == 200:
        return body_of(reply).get("private") is True
    return reply.status in (404, 410, 451) or (reply.status == 403 and "block" in body_of(reply))


def repository_facts(reply: Reply, asked_for: str) -> dict[str, Any] | None:
    """None if this is not a repository's description."""
    body = body_of(reply)
    if reply.status != 200 or "stargazers_count" not in body:
        return None
    name = body.get("full_name")
    name = name.lower() if isinstance(name, str) and _FULL_NAME.fullmatch(name) else asked_for
    moved_to = None if name == asked_for else name
    return {"moved_to": moved_to, **described(body), "etag": _etag(reply)}


def described(repository: dict[str, Any]) -> dict[str, Any]:
    """The facts that a search result and a repository's own reply both have."""
    archived = repository.get("archived")
    return {
        "stars": _count(repository.get("stargazers_count")),
        "forks": _count(repository.get("forks_count")),
        "pushed_at": day_of(repository.get("pushed_at")),
        "archived": archived if isinstance(archived, bool) else None,
        "license": _license(repository),
    }


def release_facts(reply: Reply) -> dict[str, Any] | None:
    """None if the reply neither describes a release nor says that there is none."""
    if reply.status == 404:
        return {"released_at": None, "release_etag": None}
    body = body_of(reply)
    if reply.status != 200 or not body.keys() & {"published_at", "tag_name"}:
        return None
    return {"released_at": day_of(body.get("published_at")), "release_etag": _etag(reply)}


def _license(body: dict[str, Any]) -> str | None:
    found = body.get("license", {})
    if found is None:
        return NO_LICENSE
    spdx_id = found.get("spdx_id") if isinstance(found, dict) else None
    readable = isinstance(spdx_id, str) and re.fullmatch(r"[\w.+-]{1,64}", spdx_id, re.ASCII)
    return spdx_id if readable else None


def _etag(reply: Reply) -> str | None:
    etag = reply.headers.get("etag", "")
    return etag if re.fullmatch(r"[ -~]{1,200}", etag) else None


def _count(value: object) -> int | None:
    return value if type(value) is int and 0 <= value < 2**63 else None


def day_of(value: Any) -> date | None:
    """The day in UTC of an ISO 8601 date or time."""
    try:
        moment = datetime.fromisoformat(value)
        return (moment.astimezone(UTC) if moment.tzinfo else moment).date()
    except (TypeError, ValueError, OverflowError):
        return None
