"""Running a program, accounting for what it used, and printing the figures."""

import os
import resource
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parent.parent


class BenchError(Exception):
    """The benchmark could not run, or what it measured gave a wrong answer."""


def require(condition: object, message: str) -> None:
    if not condition:
        raise BenchError(message)


def program(name: str, package: str) -> str:
    found = shutil.which(name) or shutil.which(name, path="/usr/sbin:/sbin")
    require(found, f"{name} is not installed; its Debian package is {package}")
    return str(found)


@dataclass(frozen=True)
class Usage:
    wall: float
    cpu: float  # user and system, with children
    megabytes: float  # peak resident memory
    output: Path

    @property
    def memory(self) -> str:
        """Linux starts a child's peak at its parent's, so one that is no higher is only a bound."""
        ours = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        return f"{'at most ' * (self.megabytes <= ours)}{self.megabytes:.0f} MB"


class Process:
    """Starts at once. Leaving its `with` block ends it and its children."""

    def __init__(self, command: Sequence[object], folder: Path, env: Mapping[str, str]) -> None:
        self.command = [str(word) for word in command]
        logs = Path(tempfile.mkdtemp(dir=folder))
        self._output, self._errors = logs / "stdout", logs / "stderr"
        with self._output.open("w") as output, self._errors.open("w") as errors:
            self._started = time.monotonic()
            self._process = subprocess.Popen(
                self.command,
                cwd=folder,
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=errors,
                process_group=0,
            )
        self.pid = self._process.pid

    def __enter__(self) -> "Process":
        return self

    def __exit__(self, *_: object) -> None:
        if self._process.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(self.pid, signal.SIGKILL)
            self._process.wait()

    def finish(self, codes: Iterable[int] = (0,)) -> Usage:
        with self:
            _, status, used = os.wait4(self.pid, 0)
            wall = time.monotonic() - self._started
            self._process.returncode = code = os.waitstatus_to_exitcode(status)
        errors = self._errors.read_text(errors="replace")[-2000:]
        require(code in codes, f"{' '.join(self.command)} exited with {code}:\n{errors}")
        return Usage(wall, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024, self._output)

    def require_running(self) -> None:
        if self._process.poll() is not None:
            raise BenchError(f"{self.command[0]} ended early:\n{self._errors.read_text()[-2000:]}")


def cpu_so_far(pid: int) -> float:
    """The CPU seconds of a running process and all of its descendants, living or not."""
    try:
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        lists = [file.read_text() for file in Path(f"/proc/{pid}/task").glob("*/children")]
    except OSError:
        return 0.0
    own = sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")
    return own + sum(cpu_so_far(int(child)) for child in " ".join(lists).split())


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n### {title}\n")
    for row in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(map(str, row))} |")
    print(flush=True)


def print_target(what: str, value: float, *, least: float = 0, most: float = 0) -> None:
    met = value >= least if least else value <= most
    bound = f"at least {least:g}" if least else f"at most {most:g}"
    print(f"- {what}: {value:.4g} (target {bound}: {'met' if met else 'MISSED'})", flush=True)
