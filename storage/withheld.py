"""Which stored rows the do-not-list covers. They were stored before their entry was added."""

from dataclasses import dataclass

from sqlalchemy import Connection, select

from prober.do_not_list import DoNotList
from storage.tables import listings, urls


@dataclass(frozen=True)
class Withheld:
    slugs: frozenset[str] = frozenset()  # listings
    rings: frozenset[int] = frozenset()  # URLs: those that no listing still shown points to


def withheld_in(connection: Connection, snapshot_id: int, removed: DoNotList) -> Withheld:
    """Reads the whole snapshot unless the list is empty, so keep the answer."""
    if not removed:
        return Withheld()
    of_listing = (urls.c.snapshot_id == listings.c.snapshot_id) & (urls.c.ring == listings.c.ring)
    query = (
        select(listings.c.slug, listings.c.name, listings.c.url, listings.c.ring, urls.c.host)
        .outerjoin(urls, of_listing)
        .where(listings.c.snapshot_id == snapshot_id)
        .execution_options(yield_per=5000)
    )
    slugs, rings, shown = set(), set(), set()
    for slug, name, url, ring, host in connection.execute(query):
        if ring is None:
            if removed.blocks_listing(name, url):
                slugs.add(slug)
        elif ring in removed.rings or removed.blocks_host(host) or removed.blocks_name(name):
            slugs.add(slug)
            rings.add(ring)
        else:
            shown.add(ring)
    return Withheld(frozenset(slugs), frozenset(rings - shown))
