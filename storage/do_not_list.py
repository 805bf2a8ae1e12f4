"""The do-not-list that is in force for a database."""

from collections.abc import Callable
from pathlib import Path

from prober.do_not_list import DoNotList, DoNotListFile
from storage.database import Database


def do_not_list_in_force(database: Database, file: Path | None) -> DoNotList:
    """For a command, as it starts and outside any transaction. Raises InputError."""
    return DoNotList.read(file)


class WatchedDoNotList:
    """For a process that outlives an edit."""

    def __init__(self, database: Callable[[], Database], file: Path | None) -> None:
        self._database, self._file = database, DoNotListFile(file)

    def current(self) -> DoNotList:
        """The same object until the entries change. Cheap enough for every request."""
        return self._file.current()
