"""A cycle's sample: the ring that it is drawn from, and what is left of it."""

from collections.abc import Collection, Iterable, Iterator
from itertools import groupby
from typing import Final, NamedTuple

from sqlalchemy import Connection, func, select

from prober.loop.work import HostWork, Target
from prober.outcomes import UrlClass
from storage.database import insert_all
from storage.results import unsettled
from storage.tables import results, urls

_PAGE: Final = 5000
_END: Final = 2**63 - 1
_CLASSES: Final = {name.value: name for name in UrlClass}


class RingUrl(NamedTuple):
    ring: int
    url: str
    host: str
    url_class: str


def around_the_ring(connection: Connection, snapshot_id: int, after: int) -> Iterator[RingUrl]:
    """Every URL of a snapshot once, beginning after a position."""
    mine = select(*urls.c[RingUrl._fields]).where(urls.c.snapshot_id == snapshot_id)
    for low, high in ((after, _END), (-1, after)):
        while True:
            page = mine.where(urls.c.ring > low, urls.c.ring <= high).order_by(urls.c.ring)
            rows = connection.execute(page.limit(_PAGE)).all()
            yield from map(RingUrl._make, rows)
            if len(rows) < _PAGE:
                break
            low = rows[-1].ring


def classes_of(connection: Connection, snapshot_id: int, rings: Collection[int]) -> list[str]:
    query = select(urls.c.ring, urls.c.url_class).where(urls.c.snapshot_id == snapshot_id)
    return [name for ring, name in connection.execute(query) if ring in rings] if rings else []


def store_sample(
    connection: Connection, cycle_id: int, placed: Iterable[tuple[int, RingUrl]]
) -> None:
    rows = ({"cycle_id": cycle_id, "position": at, **url._asdict()} for at, url in placed)
    insert_all(connection, results, rows)


def pending_hosts(
    connection: Connection, cycle_id: int, first: int, last: int, enough: int
) -> list[HostWork]:
    """Whole hosts' unsettled URLs between two positions, stopping once there are `enough`."""
    found: list[HostWork] = []
    rows = _pending(connection, cycle_id, first, last, min(enough + 50, _PAGE))
    for host, group in groupby(rows, key=lambda row: row[0]):
        found.append(HostWork(host, [target for _, target in group]))
        if (enough := enough - len(found[-1].targets)) <= 0:
            break
    return found


def pending_urls(connection: Connection, cycle_id: int, rings: Collection[int]) -> list[str]:
    """The unsettled URLs among these ring positions."""
    query = select(results.c.ring, results.c.url).where(unsettled(cycle_id))
    return [url for ring, url in connection.execute(query) if ring in rings] if rings else []


def longest_queues(connection: Connection, cycle_id: int, also: Collection[str]) -> dict[str, int]:
    """Unsettled URLs per host, for the hosts with the most and for `also`."""
    count = func.count()
    query = select(results.c.host, count).where(unsettled(cycle_id)).group_by(results.c.host)
    query = query.order_by(results.c.host.in_(also).desc(), count.desc()).limit(len(also) + 20)
    return dict(connection.execute(query).all())


def outcome_counts(connection: Connection, cycle_id: int) -> dict[str, int]:
    """Of the settled URLs."""
    query = select(results.c.outcome, func.count()).where(results.c.cycle_id == cycle_id)
    counts = connection.execute(query.group_by(results.c.outcome))
    return {outcome: urls for outcome, urls in counts if outcome}


def reasons_by_host(connection: Connection, cycle_id: int) -> Iterator[tuple[str, dict[str, int]]]:
    keys = results.c.host, results.c.reason
    query = select(*keys, func.count()).where(results.c.cycle_id == cycle_id).group_by(*keys)
    rows = connection.execute(query.order_by(results.c.host).execution_options(yield_per=_PAGE))
    for host, group in groupby(rows, key=lambda row: row.host):
        yield host, {reason: urls for _, reason, urls in group}


def _pending(
    connection: Connection, cycle_id: int, first: int, last: int, page: int
) -> Iterator[tuple[str, Target]]:
    query = select(results.c.host, results.c.position, results.c.url, results.c.url_class)
    query = query.where(unsettled(cycle_id)).order_by(results.c.position).limit(page)
    while True:
        rows = connection.execute(query.where(results.c.position.between(first, last))).all()
        yield from ((host, Target(at, url, _CLASSES[name])) for host, at, url, name in rows)
        if len(rows) < page:
            return
        first = rows[-1].position + 1
