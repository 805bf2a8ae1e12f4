"""`observatory breakdown`."""

from typing import Annotated

import typer

from observatory.commands.options import CycleOption
from observatory.terminal.groups import print_breakdown
from observatory.terminal.output import JsonFlag
from observatory.workflows.show_cycle import reading_published
from publish.figures.breakdown import By, breakdown_of

app = typer.Typer()


@app.command()
def breakdown(
    by: Annotated[By, typer.Option(help="What the URLs are grouped by.")],
    cycle: CycleOption = None,
    as_json: JsonFlag = False,
) -> None:
    with reading_published(cycle) as (connection, chosen, do_not_list):
        document = breakdown_of(connection, chosen, by, do_not_list)
    print_breakdown(document, as_json=as_json)
