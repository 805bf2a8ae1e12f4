"""`observatory export`."""

from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def export(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="A new or empty folder, or an earlier export.")
    ],
) -> None:
    """Write the site and the API's documents as static files."""
    from publish.export import export_site
    from storage.database import open_database

    exported = export_site(open_database(), folder)
    print(f"Exported {exported.files:,} files. Open {exported.index.as_uri()}")
