"""A job's content. It carries all that the database knows, because a worker has only Redis."""

from dataclasses import astuple, dataclass
from enum import StrEnum
from typing import Any, Self

import msgspec

from prober.loop.work import HostWork
from prober.pacing.pace import Pace


class Ending(StrEnum):
    """How a job ended. Any other text is the error that it crashed with."""

    DONE = "done"
    STOPPED = "stopped"  # its worker was told to stop, or its lease was not renewed
    OFFLINE = "offline"  # its worker could not show that its own network works


@dataclass(frozen=True)
class Batch:
    id: str
    cycle: str  # unlike an id, never the same in two databases
    deadline: float  # on Redis's clock
    hosts: list[HostWork]
    leading: list[str]
    paces: dict[str, Pace]
    controls: list[str]
    terms: dict[str, Any]  # the settings that the cycle's report will name

    def as_plain(self) -> dict[str, Any]:
        return {**vars(self), "paces": {host: astuple(x) for host, x in self.paces.items()}}

    @classmethod
    def from_plain(cls, plain: dict[str, Any]) -> Self:
        hosts = msgspec.convert(plain["hosts"], list[HostWork])
        paces = {host: Pace(*fields) for host, fields in plain["paces"].items()}
        return cls(**{**plain, "hosts": hosts, "paces": paces})
