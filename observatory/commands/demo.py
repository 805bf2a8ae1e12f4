"""`observatory demo`."""

from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def demo(
    folder: Annotated[
        Path, typer.Option(metavar="DIR", help="Where the demo's database and site go.")
    ] = Path("observatory-demo"),
) -> None:
    """Run cycles against a made-up web on loopback, and export their site."""
    from observatory.demo.run import run_demo

    run_demo(folder)
