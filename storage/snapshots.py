"""Snapshots of the census: storing one, and finding it again."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from datetime import UTC, date, datetime, timedelta
from typing import Any, Final

from sqlalchemy import Connection, func, select, text

from census.listing import Census, Listing, Source
from prober.do_not_list import DoNotList
from prober.http.address_guard import Networks
from prober.urls import Url, parse_listed
from storage.database import Database, insert_all
from storage.tables import listings, snapshots, urls

UNSPECIFIED_KIND: Final = "unspecified"
_PAGE: Final = 5000


@dataclass(frozen=True)
class Snapshot:
    id: int
    sha256: str
    allowed_networks: str
    snapshot_date: date | None
    imported_at: datetime
    current_since: datetime
    listings: int
    composition: dict[str, int]
    uncheckable: dict[str, int]
    population: dict[str, int]
    sources: list[dict[str, Any]]  # the fields of `Source`
    previous_listings: int | None

    @property
    def distinct_urls(self) -> int:
        return sum(self.population.values())


def collection_date(source: dict[str, Any]) -> date | None:
    try:
        return date.fromisoformat((source["collected_at"] or "")[:10])
    except ValueError:
        return None


def all_snapshots(connection: Connection) -> list[Snapshot]:
    """The current one first, then those that it replaced."""
    rows = connection.execute(select(snapshots).order_by(snapshots.c.current_since.desc()))
    return [Snapshot(**row) for row in rows.mappings()]


def current_snapshot(connection: Connection) -> Snapshot | None:
    latest = select(snapshots).order_by(snapshots.c.current_since.desc()).limit(1)
    row = connection.execute(latest).mappings().first()
    return Snapshot(**row) if row else None


def first_import(connection: Connection) -> datetime | None:
    first: datetime | None = connection.scalar(select(func.min(snapshots.c.imported_at)))
    return first


def snapshot_by_id(connection: Connection, snapshot_id: int) -> Snapshot | None:
    query = select(snapshots).where(snapshots.c.id == snapshot_id)
    row = connection.execute(query).mappings().first() if 0 < snapshot_id < 2**31 else None
    return Snapshot(**row) if row else None


def stored_census(database: Database, snapshot: Snapshot) -> Census:
    """A snapshot as it was given. Its listings are read as they are walked."""
    sources = [Source(**source) for source in snapshot.sources]
    return Census(_StoredListings(database, snapshot.id), snapshot.snapshot_date, sources)


def store_snapshot(
    database: Database, census: Census, *, allowed: Networks = (), removed: DoNotList | None = None
) -> Snapshot:
    """Make this census the current one, less what is `removed`. Equal content is stored once."""
    digest, networks = _digest(census, removed), ",".join(sorted(map(str, allowed)))
    with database.write() as connection:
        if connection.dialect.name == "postgresql":
            connection.execute(text("LOCK TABLE snapshots IN SHARE ROW EXCLUSIVE MODE"))
        before, now = current_snapshot(connection), datetime.now(UTC)
        if before and (before.sha256, before.allowed_networks) == (digest, networks):
            return before
        if before:  # even if the clock was set back
            now = max(now, before.current_since + timedelta(microseconds=1))
        same = (snapshots.c.sha256 == digest) & (snapshots.c.allowed_networks == networks)
        if connection.execute(snapshots.update().where(same).values(current_since=now)).rowcount:
            return _stored(connection)
        new_id = (connection.scalar(select(func.max(snapshots.c.id))) or 0) + 1
        connection.execute(
            snapshots.insert().values(
                id=new_id,
                sha256=digest,
                allowed_networks=networks,
                snapshot_date=census.snapshot_date,
                imported_at=now,
                current_since=now,
                sources=[asdict(source) for source in census.sources],
                previous_listings=before and before.listings,
                **_Rows(connection, new_id, allowed).make_up(),
            )
        )
        rows = _Rows(connection, new_id, allowed)
        insert_all(connection, listings, map(rows.of, _kept(census, removed)))
        rows.store_urls()
        connection.execute(snapshots.update().where(snapshots.c.id == new_id), rows.make_up())
        return _stored(connection)


def slug_of(listing: Listing, url: Url | None, repeat: int = 0) -> str:
    """A listing's lasting identity: its own id, else its registry name, else its name and URL."""
    if listing.id:
        identity = f"id\n{listing.source}\n{listing.id}"
    elif listing.source == "mcp_registry" and listing.name:
        identity = f"registry\n{listing.name}"
    else:
        identity = f"url\n{listing.name}\n{url.key if url else listing.url}"
    return hashlib.blake2b(f"{identity}\n{repeat}".encode(), digest_size=7).hexdigest()


def _stored(connection: Connection) -> Snapshot:
    snapshot = current_snapshot(connection)
    assert snapshot is not None
    return snapshot


def _kept(census: Census, removed: DoNotList | None) -> Iterator[Listing]:
    if not removed:
        return iter(census.listings)
    return (x for x in census.listings if not removed.blocks_listing(x.name, x.url))


def _digest(census: Census, removed: DoNotList | None) -> str:
    encode = json.JSONEncoder(sort_keys=True, default=str).encode
    digest = hashlib.sha256(encode([census.snapshot_date, *map(asdict, census.sources)]).encode())
    for x in _kept(census, removed):
        fields = x.url, x.name, x.description, x.source, x.kind, x.id, x.category, x.facts
        digest.update(encode(fields).encode())
    return digest.hexdigest()


class _Rows:
    """Turns listings into rows, stores each distinct URL once, and counts as it goes."""

    def __init__(self, connection: Connection, snapshot_id: int, allowed: Networks) -> None:
        self._connection, self._snapshot_id, self._allowed = connection, snapshot_id, allowed
        self._position = 0
        self._repeats: dict[str, int] = {}
        self._rings: set[int] = set()
        self._urls: list[dict[str, Any]] = []
        self._kinds: Counter[str] = Counter()
        self._uncheckable: Counter[str] = Counter()
        self._classes: Counter[str] = Counter()

    def of(self, listing: Listing) -> dict[str, Any]:
        parsed = parse_listed(listing.url, self._allowed)
        url, reason = (parsed, None) if isinstance(parsed, Url) else (None, parsed.value)
        slug = slug_of(listing, url)
        repeat = self._repeats[slug] = self._repeats.get(slug, -1) + 1
        self._position += 1
        self._kinds[listing.kind or UNSPECIFIED_KIND] += 1
        if reason:
            self._uncheckable[reason] += 1
        return {
            "snapshot_id": self._snapshot_id,
            "position": self._position,
            "slug": slug_of(listing, url, repeat) if repeat else slug,
            "listed_id": listing.id,
            "name": listing.name,
            "description": listing.description,
            "url": listing.url,
            "source": listing.source,
            "kind": listing.kind,
            "category": listing.category,
            "facts": listing.facts,
            "ring": url and self._ring(url),
            "uncheckable": reason,
        }

    def store_urls(self) -> None:
        insert_all(self._connection, urls, self._urls)
        self._urls.clear()

    def make_up(self) -> dict[str, Any]:
        return {
            "listings": self._position,
            "composition": dict(self._kinds.most_common()),
            "uncheckable": dict(self._uncheckable.most_common()),
            "population": dict(self._classes),
        }

    def _ring(self, url: Url) -> int:
        if (ring := url.ring) not in self._rings:
            self._rings.add(ring)
            self._classes[url.url_class.value] += 1
            shape = {"url": url.text, "host": url.host, "url_class": url.url_class.value}
            self._urls.append({"snapshot_id": self._snapshot_id, "ring": ring, **shape})
            if len(self._urls) >= _PAGE:
                self.store_urls()
        return ring


@dataclass(frozen=True)
class _StoredListings:
    database: Database
    snapshot_id: int

    def __iter__(self) -> Iterator[Listing]:
        names = "url", "name", "description", "source", "kind", "listed_id", "category", "facts"
        query = select(*listings.c[names]).where(listings.c.snapshot_id == self.snapshot_id)
        first = 1
        while True:
            page = query.where(listings.c.position.between(first, first + _PAGE - 1))
            with self.database.read() as connection:
                rows = connection.execute(page.order_by(listings.c.position)).all()
            yield from (Listing(*row) for row in rows)
            if len(rows) < _PAGE:
                return
            first += _PAGE
