"""Starting a command as a fork of a process that has its imports done, which saves it a second."""

import atexit
import multiprocessing
import os
import subprocess
import sys
from contextlib import suppress

from observatory.cli import main
from observatory.commands import COMMANDS

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(
    [
        __name__,
        *(f"observatory.commands.{module}" for module, _ in COMMANDS.values()),
        *("alembic.command", "sqlalchemy.dialects.postgresql.psycopg", "psycopg", "phonenumbers"),
        *("sqlalchemy.dialects.sqlite", "scheduler.fleet.coordinator"),
    ]
)


class Forked:
    """A process of its own, with as much of Popen as the tests use. `streams` are three paths."""

    def __init__(self, arguments, streams, cwd, env):
        self._process = _FORKS.Process(target=_run, args=(arguments, streams, cwd, env))
        self._process.start()
        self.pid = self._process.pid

    def poll(self):
        return self._process.exitcode

    returncode = property(poll)

    def wait(self, timeout=None):
        self._process.join(timeout)
        if self.poll() is None:
            raise subprocess.TimeoutExpired("observatory", timeout)
        return self.poll()

    def send_signal(self, number):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def terminate(self):
        self._process.terminate()

    def kill(self):
        self._process.kill()


def _run(arguments, streams, cwd, env):
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    for number, path in enumerate(streams):
        os.dup2(os.open(path, os.O_WRONLY if number else os.O_RDONLY), number)
    sys.stdin, sys.argv = os.fdopen(0), ["observatory", *arguments]
    try:
        main()
    finally:
        atexit._run_exitfuncs()  # a fork ends without them
