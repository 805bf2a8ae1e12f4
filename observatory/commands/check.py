"""`observatory check`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from census.reading import read_census
from common.errors import InputError
from observatory.runtime.client import polite_client
from observatory.runtime.signals import run_async
from observatory.terminal.output import JsonFlag, print_json, print_table
from observatory.workflows.check_urls import check_urls
from prober.settings import ProberSettings
from storage.database import open_database

app = typer.Typer()


@app.command()
def check(
    urls: Annotated[list[str] | None, typer.Argument(metavar="URL...")] = None,
    file: Annotated[
        Path | None, typer.Option("--from", help="More URLs: a list, or any census file.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:

    listed: list[str | None] = list(urls or ())
    if file:
        with read_census(file) as census:
            listed += [listing.url for listing in census.listings]
    if not listed:
        raise InputError("name at least one URL, or a file with --from")
    settings, database = ProberSettings.load(), open_database()

    async def checked() -> list[dict[str, Any]]:
        async with polite_client(database, settings) as client:
            return await check_urls(client, listed)

    rows = run_async(checked())
    if as_json:
        print_json(rows)
        return
    columns = "outcome", "reason", "status", "via", "url", "detail"
    print_table(columns, ([row[name] for name in columns] for row in rows))
