"""A cycle's rows: settling them, reading them, and counting them."""

from collections.abc import Container, Iterable, Iterator, Mapping
from datetime import UTC, datetime
from typing import Any, Final

from sqlalchemy import ColumnElement, Connection, Text, bindparam, case, func, select

from census.scrubbing import scrub_url
from prober.classify.states import state_of
from prober.loop.work import Result
from prober.outcomes import Reason, State, UrlClass, Via
from storage.tables import results

# The public row, in order.
RESULT_FIELDS: Final = (
    *("url", "class", "outcome", "reason", "status"),
    *("via", "checked_at", "duration_ms", "detail"),
)
CUT_SHORT: Final = (Reason.HOST_BACKOFF, Reason.WINDOW_CLOSED, Reason.OWN_NETWORK)
_HOSTS_NAMED: Final = 5
_SETTLE: Final = (
    results.update()
    .where(
        results.c.cycle_id == bindparam("cycle"),
        results.c.position == bindparam("at"),
        results.c.reason.is_(None),
    )
    .values(
        state=case(
            (
                results.c.url_class == UrlClass.REPOSITORY.value,
                bindparam("if_repository", type_=Text),
            ),
            else_=bindparam("otherwise", type_=Text),
        )
    )
)


def iso(moment: datetime | None) -> str | None:
    """The form of every time in public documents."""
    return moment.strftime("%Y-%m-%dT%H:%M:%SZ") if moment else None


def result_columns(result: Result) -> dict[str, Any]:
    return {
        "outcome": result.reason.outcome.value,
        "reason": result.reason.value,
        "status": result.status,
        "via": result.via and result.via.value,
        "checked_at": datetime.fromtimestamp(result.checked_at, UTC),
        "duration_ms": result.duration_ms,
        "detail": result.detail or None,
        "signal": result.signal and result.signal.value,
        "location": scrub_url(result.location),
        "vantage": result.vantage,
    }


def result_state(result: Result, url_class: str | None) -> State:
    return state_of(url_class, result.reason, result.status, result.signal, result.location)


def public_row(row: Mapping[Any, Any]) -> dict[str, Any]:
    """A row of `results` with the public fields. An unsettled URL's outcome is null."""
    renamed = {**row, "class": row["url_class"], "checked_at": iso(row["checked_at"])}
    return {field: renamed[field] for field in RESULT_FIELDS}


def store_results(connection: Connection, cycle_id: int, found: Iterable[Result]) -> None:
    """The first result for a URL stands, so writing one twice changes nothing."""
    rows = [
        {
            "cycle": cycle_id,
            "at": x.position,
            "if_repository": result_state(x, UrlClass.REPOSITORY).value,
            "otherwise": result_state(x, None).value,
            **result_columns(x),
        }
        for x in found
    ]
    if rows:
        connection.execute(_SETTLE, rows)


def settle_remaining(connection: Connection, cycle_id: int, reason: Reason, now: datetime) -> None:
    columns = result_columns(Result(0, reason, now.timestamp()))
    columns["state"] = state_of(None, reason).value
    connection.execute(results.update().where(unsettled(cycle_id)).values(**columns))


def unsettled(cycle_id: int) -> ColumnElement[bool]:
    return (results.c.cycle_id == cycle_id) & results.c.reason.is_(None)


def result_rows(
    connection: Connection, cycle_id: int, *, host: str | None = None, without: Container[int] = ()
) -> Iterator[dict[str, Any] | None]:
    """A public row per sampled URL, or None where its ring position is in `without`."""
    query = select(results).where(results.c.cycle_id == cycle_id).order_by(results.c.position)
    if host:
        query = query.where(results.c.host == host)
    for row in connection.execute(query.execution_options(yield_per=5000)).mappings():
        yield None if row["ring"] in without else public_row(row)


def tally(connection: Connection, cycle_id: int) -> dict[str, Any]:
    """Everything that a report needs of the rows. A finished cycle keeps it, unchanged for ever."""
    mine, count = results.c.cycle_id == cycle_id, func.count()
    classes: dict[str, Any] = {
        name.value: {"sampled": 0, "reasons": {}, "via_robots": 0, "top_host": None}
        for name in UrlClass
    }
    by_robots = func.sum(case((results.c.via == Via.ROBOTS.value, 1), else_=0))
    keys = results.c.url_class, results.c.reason
    grouped = select(*keys, count, by_robots).where(mine).group_by(*keys)
    for name, reason, urls, via_robots in connection.execute(
        grouped.order_by(count.desc(), results.c.reason)
    ):
        classes[name]["sampled"] += urls
        if reason:
            classes[name]["reasons"][reason] = urls
            classes[name]["via_robots"] += via_robots

    def busiest(condition: ColumnElement[bool], limit: int) -> list[tuple[str, int]]:
        query = select(results.c.host, count).where(mine, condition).group_by(results.c.host)
        rows = connection.execute(query.order_by(count.desc(), results.c.host).limit(limit))
        return [(host, urls) for host, urls in rows]

    for name, found in classes.items():
        for host, urls in busiest(results.c.url_class == name, 1) if found["sampled"] else ():
            found["top_host"] = {"host": host, "sampled": urls}
    seen = {reason for found in classes.values() for reason in found["reasons"]}
    cut_short = {
        reason.value: dict(busiest(results.c.reason == reason.value, _HOSTS_NAMED))
        for reason in CUT_SHORT
        if reason in seen
    }
    return {"classes": classes, "cut_short": cut_short}
