"""`observatory doctor`."""

import typer

from common.errors import ObservatoryError
from observatory.terminal.output import JsonFlag, print_json, print_text
from observatory.workflows.check_setup import Level, check_setup

app = typer.Typer()


@app.command()
def doctor(as_json: JsonFlag = False) -> None:
    findings = check_setup()
    if as_json:
        print_json([finding._asdict() for finding in findings])
    else:
        for check, level, message in findings:
            shown = level if level is Level.OK else level.upper()
            print_text(message, label=f"{shown:<9}{check}", indent=23)
    if failed := dict.fromkeys(x.check for x in findings if x.level is Level.FAILED):
        raise ObservatoryError(f"mend what failed: {', '.join(failed)}")
