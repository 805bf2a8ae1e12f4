"""`observatory scheduler`."""

from contextlib import suppress
from functools import cache
from typing import Annotated

import typer

from census.settings import CollectorSettings
from observatory.commands.options import MetricsPortOption, SampleOption, WindowOption
from observatory.runtime.metrics_server import watched
from observatory.runtime.signals import Stopped, run_async
from observatory.workflows.show_cycle import print_cycle, require_complete
from observatory.workflows.weekly_round import Scheduler
from prober.settings import ProberSettings
from publish.web.site import Publisher
from scheduler.sampling import chosen_extent
from scheduler.settings import ScheduleSettings
from storage.database import DatabaseAway, open_database

app = typer.Typer()


@app.command()
def scheduler(
    sample: SampleOption = None,
    window: WindowOption = None,
    once: Annotated[
        bool, typer.Option("--once", help="Do one round now and exit, for your own cron.")
    ] = False,
    metrics_port: MetricsPortOption = None,
) -> None:

    # Every setting is read now, so that a mistake shows today and not on Sunday night.
    settings, terms, database = ProberSettings.load(), ScheduleSettings.load(), cache(open_database)
    settings.require_contact()
    CollectorSettings.load()
    Publisher.from_environment()
    with suppress(DatabaseAway):
        database()
    keeper = Scheduler(database, settings, terms, chosen_extent(sample, window))
    with watched(metrics_port, settings.redis_url, database):
        if once:
            cycle = run_async(keeper.run_now())
            print_cycle(database(), settings, cycle.id)
            require_complete(cycle)
        else:
            with suppress(Stopped):
                run_async(keeper.keep_time())
