"""Named locks, one of each per database, that die with their process."""

import fcntl
import os
import socket
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from enum import StrEnum
from pathlib import Path
from typing import Final

from sqlalchemy import Connection, text
from sqlalchemy.exc import DBAPIError

from common.errors import ObservatoryError
from storage.database import Database, StorageError

Keep = Callable[[], None]


class Lock(StrEnum):
    """A value gives the key and the file name that every release shares, so none may change."""

    CYCLE = "running a cycle"
    SENDING = "sending requests"
    FOLLOW_UP = "follow-up"


_HOLDER_IS: Final[dict[str, str]] = {
    Lock.CYCLE: "running a cycle",
    Lock.SENDING: "sending requests",
    Lock.FOLLOW_UP: "doing the work that follows a cycle",
}


class Locked(ObservatoryError):
    """Another process has the lock."""

    def __init__(self, activity: str, holder: str | None) -> None:
        super().__init__(
            f"{holder or 'another process'} is already {_HOLDER_IS.get(activity, activity)} "
            "with this database; wait for it to end, or stop it"
        )


def hold_lock(database: Database, activity: str) -> AbstractContextManager[Keep]:
    """Raises Locked. Call what it gives now and then: a server's restart drops its locks."""
    command = " ".join(["observatory", *sys.argv[1:2]])  # later arguments may hold a secret
    holder = f"`{command}` (pid {os.getpid()} on {socket.gethostname()})"
    if database.file:
        name = f"{database.file.name}-{activity.partition(' ')[0]}.lock"
        return _file_lock(database.file.with_name(name), activity, holder)
    return _advisory_lock(database, activity, holder)


@contextmanager
def _file_lock(path: Path, activity: str, holder: str) -> Iterator[Keep]:
    try:
        file = path.open("a+b", buffering=0)
    except OSError as error:
        raise StorageError(f"cannot open the lock {path}: {error.strerror}") from None
    with file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise Locked(activity, path.read_text(errors="replace")) from None
        with suppress(OSError):  # on a full disk the lock still holds
            file.truncate(0)
            file.write(holder.encode())
        yield lambda: None


@contextmanager
def _advisory_lock(database: Database, activity: str, holder: str) -> Iterator[Keep]:
    key = {"key": zlib.crc32(activity.encode()) >> 1}
    held: list[Connection] = []

    def keep() -> None:
        for connection in held:
            with suppress(DBAPIError):
                connection.execute(text("SELECT 1"))
                return
        release()
        with database.explaining_failures():
            connection = database.engine.connect().execution_options(isolation_level="AUTOCOMMIT")
            held.append(connection)
            connection.execute(
                text("SELECT set_config('application_name', :h, false)"), {"h": holder}
            )
            if not connection.scalar(text("SELECT pg_try_advisory_lock(:key)"), key):
                raise Locked(activity, connection.scalar(text(_HOLDER), key))

    def release() -> None:
        while held:
            connection = held.pop()
            with suppress(DBAPIError):
                if not connection.invalidated:
                    connection.execute(text("SELECT pg_advisory_unlock_all()"))
            connection.invalidate()
            connection.close()

    try:
        keep()
        yield keep
    finally:
        release()


_HOLDER = """
    SELECT application_name FROM pg_locks JOIN pg_stat_activity USING (pid)
    WHERE locktype = 'advisory' AND objid = :key AND datname = current_database()
"""
