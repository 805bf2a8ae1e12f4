"""`observatory audit`: judge one product, story by story."""

from pathlib import Path
from typing import Annotated

import typer

from observatory.output import JsonFlag, print_json

app = typer.Typer()
audit = typer.Typer(help="Score how ready a product is for agents.", no_args_is_help=True)
app.add_typer(audit, name="audit")

AuditFile = Annotated[Path, typer.Argument(metavar="FILE", help="An audit, in JSON or YAML.")]


@audit.command()
def score(file: AuditFile, as_json: JsonFlag = False) -> None:
    """Print an audit's score, with all of its working."""
    from scoring.audit.arithmetic import score_audit
    from scoring.audit.reading import read_audit
    from scoring.audit.trail import trail_text

    card = score_audit(read_audit(file))
    if as_json:
        print_json(card.as_json())
    else:
        print(trail_text(card))
