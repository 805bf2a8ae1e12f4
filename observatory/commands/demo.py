"""`observatory demo`."""

from pathlib import Path
from typing import Annotated

import typer

from observatory.demo.run import run_demo

app = typer.Typer()


@app.command()
def demo(
    folder: Annotated[
        Path, typer.Option(metavar="DIR", help="Where the demo's database and site go.")
    ] = Path("observatory-demo"),
) -> None:

    run_demo(folder)
