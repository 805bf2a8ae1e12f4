"""Options that several commands share."""

from collections.abc import Callable
from datetime import date
from typing import Annotated, TypeVar

import typer

from scheduler.settings import duration, sample_size

T = TypeVar("T")


def _explaining(parse: Callable[[str], T]) -> Callable[[str], T]:
    def parser(text: str) -> T:
        try:
            return parse(text)
        except ValueError as error:
            raise typer.BadParameter(str(error)) from None

    return parser


def _date(text: str) -> date:
    from census.dates import parse_date

    return parse_date(text)


SampleOption = Annotated[
    int | None,
    typer.Option(
        "--sample",
        parser=_explaining(sample_size),
        metavar="N|all",
        help="How many URLs to draw. By default 6,000, or as many as fit --window.",
    ),
]
WindowOption = Annotated[
    float | None,
    typer.Option(
        "--window",
        parser=_explaining(duration),
        metavar="TIME",
        help="The cycle's deadline, such as 2h or 45m. By default 12h.",
    ),
]
SnapshotDateOption = Annotated[
    date | None,
    typer.Option(
        "--snapshot-date",
        parser=_explaining(_date),
        metavar="YYYY-MM-DD",
        help="The date of the census, for a file that has none.",
    ),
]
CycleOption = Annotated[
    int | None,
    typer.Option("--cycle", metavar="ID", help="By default the latest complete cycle."),
]
MetricsPortOption = Annotated[
    int | None,
    typer.Option("--metrics-port", min=1, max=65535, help="Serve Prometheus metrics on this port."),
]
