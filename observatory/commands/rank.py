"""`observatory rank`: score and order a file of items, or the stored census."""

import json
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import typer

from observatory.output import JsonFlag, print_table
from prober.errors import InputError
from prober.text import printable

app = typer.Typer()


@app.command()
def rank(
    file: Annotated[Path, typer.Argument(help='A JSON file: {"items": [...]}.')],
    as_of: Annotated[str | None, typer.Option(metavar="YYYY-MM-DD")] = None,
    explain: Annotated[str | None, typer.Option(metavar="NAME")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Work out quality scores, and print the items in Recommended order."""
    from scoring.quality import fields
    from scoring.quality.explain import explanation
    from scoring.quality.formula import FORMULA_VERSION
    from scoring.quality.items_file import read_items
    from scoring.quality.order import in_order
    from scoring.quality.score import score_items

    try:
        day = datetime.now(UTC).date() if as_of is None else fields.day(as_of)
    except ValueError as error:
        raise InputError(f"--as-of {error}") from None
    ranked = in_order(score_items(read_items(file), day))
    if explain:
        for scored in ranked:
            if scored.item.name == explain:
                print("\n".join(map(printable, explanation(scored))))
    elif as_json:
        print(
            json.dumps({"formula_version": FORMULA_VERSION, "items": [s.as_json() for s in ranked]})
        )
    else:
        print_table(["Score", "Name"], ([s.score, s.item.name] for s in ranked))
