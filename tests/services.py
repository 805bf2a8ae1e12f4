"""Throwaway servers on free loopback ports. Each is a context manager, and can be restarted."""

import os
import pwd
import random
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import psycopg
import pytest
import redis

# Where Debian and Homebrew keep programs that are off the PATH.
OFF_PATH = (
    "usr/lib/postgresql/*/bin",
    "opt/homebrew/opt/postgresql*/bin",
    "usr/local/opt/postgresql*/bin",
    "home/linuxbrew/.linuxbrew/opt/postgresql*/bin",
    "usr/sbin",
    "usr/libexec/docker/cli-plugins",
)
OWN_COMPOSE = Path(__file__).parents[1] / ".venv/compose/bin"  # see install-programs.sh


def program(*names):
    """The first of these programs that is installed. If none is: a failure in CI, else a skip."""
    folders = [str(found) for glob in OFF_PATH for found in sorted(Path("/").glob(glob))[::-1]]
    search = os.pathsep.join([os.environ.get("PATH", os.defpath), *folders, str(OWN_COMPOSE)])
    for name in names:
        if found := shutil.which(name, path=search):
            return Path(found)
    message = f"{names[0]} is not installed; `make test` installs what it can"
    if os.environ.get("CI", "").lower() not in ("", "0", "false"):
        pytest.fail(message, pytrace=False)
    pytest.skip(message)


def free_port():
    """A port under the ephemeral range, so no client takes it while its server restarts."""
    while True:
        port = random.SystemRandom().randrange(12_000, 32_000)
        with socket.socket() as probe:
            try:
                probe.bind(("127.0.0.1", port))
            except OSError:
                continue
        return port


def wait_until(condition, what, seconds=90):
    """Poll until `condition()` is true, and return its value."""
    deadline = time.monotonic() + seconds
    pause = 0.01
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited {seconds} s for {what}"
        time.sleep(pause)
        pause = min(pause * 1.5, 0.25)
    return value


class Server:
    """A subclass gives `command()` and `is_ready()`, and may fill `folder` in `prepare()`."""

    stop_signal = signal.SIGKILL

    def __init__(self):
        self.port = free_port()
        self.password = secrets.token_hex(8)
        self.run_as = {}
        self.process = None

    def __enter__(self):
        # Not under pytest's own folder, which a server that runs as another user cannot enter.
        self.folder = Path(tempfile.mkdtemp(prefix="observatory-test-", dir="/tmp"))
        try:
            self.prepare()
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def prepare(self):
        pass

    def start(self):
        log = self.folder / "server.log"
        with log.open("ab") as output:
            self.process = subprocess.Popen(
                self.command(), cwd=self.folder, stdout=output, stderr=output, **self.run_as
            )
        name = type(self).__name__
        wait_until(lambda: self.process.poll() is not None or self.is_ready(), f"{name} to start")
        assert self.process.poll() is None, f"{name} did not start:\n{log.read_text()}"

    def stop(self):
        if self.process:
            self.process.send_signal(self.stop_signal)
            self.process.wait()
            self.process = None

    def restart(self, down_for=0):
        self.stop()
        time.sleep(down_for)
        self.start()


class Redis(Server):
    """Comes back empty from a restart, unless it was told to `save()`."""

    @property
    def url(self):
        return f"redis://:{self.password}@127.0.0.1:{self.port}/0"

    def command(self):
        return [
            program("redis-server", "valkey-server"),
            *("--bind", "127.0.0.1", "--port", str(self.port)),
            *("--requirepass", self.password, "--save", ""),
        ]

    def save(self):
        with redis.Redis.from_url(self.url) as client:
            client.save()

    def is_ready(self):
        try:
            socket.create_connection(("127.0.0.1", self.port)).close()
            with redis.Redis.from_url(self.url) as client:
                return client.ping()
        except (OSError, redis.ConnectionError):
            return False


class Postgres(Server):
    """Keeps its data over a restart. Start one per process, and take a `database()` per test."""

    stop_signal = signal.SIGINT  # a fast shutdown: open connections are cut

    def url(self, database="postgres"):
        return f"postgresql://observatory:{self.password}@127.0.0.1:{self.port}/{database}"

    def tool(self, name):
        """A program of the server's own version, such as pg_dump."""
        return program("initdb").resolve().with_name(name)

    def prepare(self):
        (self.folder / "password").write_text(self.password)
        if os.geteuid() == 0:  # Postgres refuses to run as root
            user = pwd.getpwnam("nobody")
            self.run_as = {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}
            for path in (self.folder, self.folder / "password"):
                os.chown(path, user.pw_uid, user.pw_gid)
        options = "--username observatory --pwfile password --auth password --encoding UTF8"
        subprocess.run(
            [self.tool("initdb"), *options.split(), "--locale", "C", "--no-sync", "data"],
            cwd=self.folder,
            stdout=subprocess.DEVNULL,
            check=True,
            **self.run_as,
        )

    def command(self):
        return [
            *(self.tool("postgres"), "-D", "data", "-h", "127.0.0.1", "-p", str(self.port)),
            *("--unix_socket_directories=", "--fsync=off", "--shared_buffers=16MB"),
            "--timezone=Asia/Kolkata",  # shows up any code that assumes a server in UTC
        ]

    def is_ready(self):
        try:
            self.execute("SELECT 1")
        except psycopg.OperationalError:
            return False
        return True

    @contextmanager
    def database(self, template="template1"):
        """The URL of a new database, empty or a copy, which is dropped afterwards."""
        name = f"test_{secrets.token_hex(6)}"
        self.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        try:
            yield self.url(name)
        finally:
            if self.process:
                self.execute(f"DROP DATABASE {name} WITH (FORCE)")

    def execute(self, statement):
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(statement)
