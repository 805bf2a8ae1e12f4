"""`observatory results`."""

import csv
import json
import sys
from enum import StrEnum
from typing import Annotated

import typer

from common.errors import InputError
from common.text import csv_cell
from common.words import counted
from observatory.commands.options import CycleOption
from observatory.terminal.output import say
from observatory.workflows.show_cycle import chosen_cycle
from prober.do_not_list import DoNotList
from prober.settings import ProberSettings
from prober.urls import host_of, request_form
from storage.database import open_database
from storage.results import RESULT_FIELDS, result_rows
from storage.withheld import withheld_in

app = typer.Typer()


class Format(StrEnum):
    JSONL = "jsonl"
    CSV = "csv"


@app.command()
def results(
    cycle: CycleOption = None,
    host: Annotated[str | None, typer.Option(help="Only this host's URLs.")] = None,
    output: Annotated[Format, typer.Option("--format")] = Format.JSONL,
) -> None:

    url = host and request_form(host if "://" in host else f"https://{host}")
    if host is not None and not url:
        raise InputError(f"--host: {host!r} is not a host's name")
    removed, hidden = DoNotList.read(ProberSettings.load().do_not_list), 0
    with open_database().read() as connection:
        chosen = chosen_cycle(connection, cycle)
        withheld = withheld_in(connection, chosen.snapshot_id, removed).rings
        table = csv.writer(sys.stdout, lineterminator="\n")
        if output is Format.CSV:
            table.writerow(RESULT_FIELDS)
        for row in result_rows(connection, chosen.id, host=url and host_of(url), without=withheld):
            if row is None:
                hidden += 1
            elif output is Format.CSV:
                table.writerow(map(csv_cell, row.values()))
            else:
                print(json.dumps(row))
    if hidden:
        say(f"{counted(hidden, 'row')} withheld by the do-not-list.")
