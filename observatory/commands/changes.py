"""`observatory changes`."""

import typer

from observatory.commands.options import CycleOption
from observatory.terminal.groups import print_changes
from observatory.terminal.output import JsonFlag
from observatory.workflows.show_cycle import reading_published
from publish.figures.changes import changes_of

app = typer.Typer()


@app.command()
def changes(cycle: CycleOption = None, as_json: JsonFlag = False) -> None:
    with reading_published(cycle) as (connection, chosen, do_not_list):
        document = changes_of(connection, chosen, do_not_list)
    print_changes(document, as_json=as_json)
