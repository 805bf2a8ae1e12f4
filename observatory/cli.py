"""The `observatory` command: gathers the commands, and turns errors into messages."""

import gc
import importlib
import io
import os
import pkgutil
import sys
from typing import Annotated, Any

import typer

from common.errors import ObservatoryError
from common.text import printable, without_passwords
from common.version import VERSION
from observatory import commands

app = typer.Typer(
    help="Measure, politely, how many listed AI agents, MCP servers and skills answer.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for _module in pkgutil.iter_modules(commands.__path__, f"{commands.__name__}."):
    if not _module.name.endswith(".options"):
        app.add_typer(importlib.import_module(_module.name).app)


def _print_version(asked: bool) -> None:
    if asked:
        print(VERSION)
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", help="Print the version.", callback=_print_version),
    ] = False,
) -> None:
    pass


def _with_whole_summaries(command: Any) -> Any:
    """Lists of commands would cut each summary short, where they could wrap it."""
    command.short_help = (command.help or "").partition("\n\n")[0]
    for member in getattr(command, "commands", {}).values():
        _with_whole_summaries(member)
    return command


def main() -> None:
    # Imports and cycles allocate much and free little; the default threshold costs a tenth of CPU.
    gc.set_threshold(50_000, 20, 20)
    if isinstance(sys.stdout, io.TextIOWrapper):  # cron's locale may be ASCII
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        _with_whole_summaries(typer.main.get_command(app))()
    except ObservatoryError as error:
        lines = without_passwords(str(error)).splitlines()
        print("error:", "\n".join(map(printable, lines)), file=sys.stderr)
        sys.exit(error.exit_code)
    except BrokenPipeError:  # as in `observatory results | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    finally:
        gc.freeze()  # or Python spends a tenth of a second collecting what it is about to drop
