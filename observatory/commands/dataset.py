"""`observatory dataset`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from common.errors import InputError
from common.words import counted
from observatory.terminal.output import JsonFlag, print_json, print_table, print_text
from observatory.workflows.show_cycle import reading_published
from publish.dataset import DESCRIPTOR, Dataset
from publish.settings import SiteSettings
from publish.web.folders import MANIFEST, replacing

app = typer.Typer()


@app.command()
def dataset(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="A new or empty folder, or an earlier data set.")
    ],
    as_json: JsonFlag = False,
) -> None:
    if (folder / MANIFEST).is_file() and not (folder / DESCRIPTOR).is_file():
        raise InputError(f"{folder} holds an exported site; name a new or empty folder")
    settings = SiteSettings.load()
    with reading_published(None) as (connection, _, do_not_list), replacing(folder) as draft:
        data = Dataset(connection, do_not_list)
        descriptor = data.descriptor(data.resources(draft.write), settings, settings.site_url)
        draft.write(DESCRIPTOR, json.dumps(descriptor, indent=2).encode() + b"\n")
    if as_json:
        print_json(descriptor)
        return
    print_text(f"Wrote {counted(len(data.cycles), 'cycle')} to {folder / DESCRIPTOR}\n")
    print_table(["file", "bytes"], ([x["path"], x["bytes"]] for x in descriptor["resources"]))
    print()
    print_text(descriptor["citation"], label="Cite as")
