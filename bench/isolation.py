"""Each part runs in a network of its own, with only a loopback device.

There the peers find our DNS as the system's, nginx has port 443, and nothing can leave.
"""

import os
import resource
import subprocess
from pathlib import Path

from bench.measuring import ROOT, BenchError, program


def run(command: list[str]) -> int:
    as_user = [] if os.geteuid() == 0 else ["--map-current-user", "--keep-caps"]
    unshare = [program("unshare", "util-linux"), *as_user, "--net", "--mount"]
    tried = subprocess.run([*unshare, "true"], capture_output=True, text=True)
    if tried.returncode:
        raise BenchError(f"needs root or unprivileged user namespaces: {tried.stderr.strip()}")
    return subprocess.run([*unshare, *command], cwd=ROOT).returncode


def prepare(folder: Path) -> None:
    """From inside the namespace."""
    ip = program("ip", "iproute2")
    if subprocess.check_output([ip, "link", "show", "up"]):  # in a new namespace, nothing is up
        raise BenchError("--inside is for use within the benchmark's own namespace")
    subprocess.run([ip, "link", "set", "lo", "up"], check=True)
    for name, content in (("resolv.conf", "nameserver 127.0.0.1"), ("nsswitch.conf", "hosts: dns")):
        (folder / name).write_text(f"{content}\n")
        subprocess.run(["mount", "--bind", folder / name, f"/etc/{name}"], check=True)
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 20_000), most))
