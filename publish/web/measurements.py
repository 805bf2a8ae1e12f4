"""Published cycles as the API and the pages both read them, with the do-not-list applied."""

from collections.abc import Iterator, Mapping
from typing import Any

from publish.figures.report import build_report
from publish.web.documents import Problem
from publish.web.site import Site
from storage import withheld
from storage.browsing import matching_results
from storage.cycles import Cycle


def cycle_ids(site: Site) -> Iterator[Mapping[str, int]]:
    return ({"id": cycle.id} for cycle in site.cycles)


def find_cycle(site: Site, cycle_id: int) -> Cycle:
    for cycle in site.cycles:
        if cycle.id == cycle_id:
            return cycle
    raise Problem(404, f"There is no complete cycle {cycle_id}. Only complete ones are published.")


def report_of(site: Site, cycle: Cycle) -> dict[str, Any]:
    return site.publisher.keep(
        ("report", cycle.id),
        (site.cycles, site.do_not_list, site.now.replace(second=0, microsecond=0)),
        lambda: dict(build_report(site.connection, cycle, site.now, site.do_not_list)),
    )


def withheld_rings(site: Site, cycle: Cycle) -> frozenset[int]:
    return site.publisher.keep(
        ("withheld rings", cycle.snapshot_id),
        site.census_key,
        lambda: withheld.withheld_rings(site.connection, cycle.snapshot_id, site.do_not_list),
    )


def shown_positions(
    site: Site, cycle: Cycle, filters: Mapping[str, str | None]
) -> tuple[list[int], int]:
    """The matching rows that may be shown, and how many more are withheld."""
    hidden = withheld_rings(site, cycle)
    matching = matching_results(site.connection, cycle.id, filters)
    shown = [position for position, ring in matching if ring not in hidden]
    return shown, len(matching) - len(shown)
