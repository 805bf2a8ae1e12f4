"""`observatory plan`."""

from datetime import UTC, datetime
from math import ceil
from typing import Final

import typer

from common.words import counted
from observatory.commands.options import SampleOption, WindowOption
from observatory.terminal.output import JsonFlag, print_json, print_table, say
from observatory.terminal.phrases import span
from prober.settings import ProberSettings
from scheduler.planning import plan_next
from scheduler.sampling import chosen_extent
from storage.cycles import unfinished_cycle
from storage.database import open_database

app = typer.Typer()

_HOSTS_SHOWN: Final = 10


@app.command()
def plan(
    sample: SampleOption = None, window: WindowOption = None, as_json: JsonFlag = False
) -> None:

    settings, extent = ProberSettings.load(), chosen_extent(sample, window)
    with open_database().read() as connection:
        ring, drawn = plan_next(connection, settings, extent, datetime.now(UTC))
        unfinished = unfinished_cycle(connection)
    if unfinished:
        say(f"Cycle {unfinished.id} is {unfinished.status}, and comes before this plan.")
    forecast, urls = drawn.forecast, ring.snapshot.distinct_urls - len(ring.withheld)
    cycles = ceil(urls / forecast.size)
    busiest = [
        (host, forecast.urls[host], forecast.interval(host), round(forecast.seconds_at(host)))
        for host in forecast.slowest_first()[:_HOSTS_SHOWN]
    ]
    if as_json:
        names = "host", "urls", "interval", "seconds"
        print_json(
            {
                "sample_size": forecast.size,
                "distinct_urls": urls,
                "hosts": len(forecast.urls),
                "expected_seconds": round(forecast.seconds),
                "window_seconds": extent.seconds,
                "cycles_to_cover": cycles,
                "busiest_hosts": [dict(zip(names, row, strict=True)) for row in busiest],
            }
        )
        return
    print(f"The next sample is {forecast.size:,} of {counted(urls, 'URL')}", end=", ")
    print(f"on {counted(len(forecast.urls), 'host')}.")
    limit = (
        busiest[0][0] if busiest[0][3] >= round(forecast.seconds) else "the limit on connections"
    )
    print(f"It should take about {span(forecast.seconds)}, set by {limit}.")
    if forecast.seconds > extent.seconds:
        print(f"That does not fit its window of {span(extent.seconds)}.")
    print(f"At this size the directory is covered in {counted(cycles, 'cycle')}.\n")
    rows = ([host, n, f"{interval:.3g} s", span(seconds)] for host, n, interval, seconds in busiest)
    print_table(["host", "URLs", "interval", "takes"], rows)
