"""`observatory worker`."""

from contextlib import suppress

import typer

from common.errors import InputError
from observatory.commands.options import MetricsPortOption
from observatory.runtime.metrics_server import watched
from observatory.runtime.signals import Stopped, run_async
from prober.do_not_list import outliving_edits
from prober.settings import ProberSettings
from scheduler.fleet.worker import work

app = typer.Typer()


@app.command()
def worker(metrics_port: MetricsPortOption = None) -> None:
    settings = ProberSettings.load()
    settings.require_contact()
    if not settings.redis_url:
        raise InputError("set OBSERVATORY_REDIS_URL: a worker gets its jobs from Redis")
    with (
        outliving_edits(settings.do_not_list),
        watched(metrics_port, settings.redis_url),
        suppress(Stopped),
    ):
        run_async(work(settings, settings.redis_url))
