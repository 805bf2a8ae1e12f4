"""`observatory serve`."""

import os
from typing import Annotated

import typer

from observatory.output import say
from prober.errors import ObservatoryError

app = typer.Typer()


@app.command()
def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(help="The port to listen on.", min=1, max=65535)] = 8000,
) -> None:
    """Serve the site, the API and /metrics."""
    import logging

    import uvloop
    from aiohttp import web

    from publish.server import make_app
    from publish.site import Publisher
    from storage.database import DatabaseAway, open_database

    # It reports malformed requests, with their senders' addresses. Our faults are logged by us.
    logging.getLogger("aiohttp.server").disabled = True
    publisher = Publisher.from_environment()
    try:
        open_database().close()
    except DatabaseAway as error:
        say(f"warning: {error}. Answering 503 until it is back.")
    address = f"http://{f'[{host}]' if ':' in host else host}:{port}/"
    try:
        web.run_app(
            make_app(open_database, publisher),
            host=host,
            port=port,
            loop=uvloop.new_event_loop(),
            access_log=None,  # visitors' addresses are never logged
            shutdown_timeout=2,
            print=lambda _: say(f"Serving at {address} (Ctrl-C stops)"),
        )
    except (OSError, UnicodeError) as error:
        code = getattr(error, "errno", None) or 0
        cause = os.strerror(code) if code > 0 else "no such host"
        raise ObservatoryError(
            f"cannot listen at {address}: {cause}; choose another --host or --port"
        ) from None
