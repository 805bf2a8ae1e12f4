"""Prometheus's own configuration, unchanged, follows workers as they are scaled.

It asks the name server in /etc/resolv.conf, so the test runs this file in network and mount
namespaces of its own, where that server is ours.
"""

import fcntl
import json
import shutil
import socket
import struct
import subprocess
import sys
import threading
from pathlib import Path
from urllib.request import urlopen

import pytest

from observatory.demo.web.dns import NO_SUCH_NAME, Question
from tests.harness import ROOT, clean_environment
from tests.services import program, wait_until

ISOLATED = ["unshare", "--map-root-user", "--net", "--mount"]
SET_INTERFACE_FLAGS, UP = 0x8914, 1


@pytest.mark.slow
def test_prometheus_finds_workers_as_they_are_scaled(tmp_path):
    if not shutil.which("unshare") or subprocess.call([*ISOLATED, "true"]):
        pytest.skip("needs Linux user namespaces")
    command = [*ISOLATED, sys.executable, "-m", "tests.deploy.test_discovery"]
    subprocess.run(
        [*command, program("prometheus"), tmp_path], cwd=ROOT, env=clean_environment(), check=True
    )


def serve_names(dns, workers):
    while True:
        packet, client = dns.recvfrom(512)
        question = Question.parse(packet)
        known = question.name == "worker"
        dns.sendto(
            question.answer(workers) if known else question.answer(code=NO_SUCH_NAME), client
        )


def worker_targets():
    try:
        with urlopen("http://127.0.0.1:9090/api/v1/targets?scrapePool=worker") as response:
            targets = json.load(response)["data"]["activeTargets"]
    except OSError:
        return None
    return sorted(target["scrapeUrl"] for target in targets if target["scrapePool"] == "worker")


def scale_workers(prometheus, folder):
    dns = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    fcntl.ioctl(dns, SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", UP))
    dns.bind(("127.0.0.1", 53))
    (folder / "resolv.conf").write_text("nameserver 127.0.0.1\noptions ndots:0\n")
    subprocess.run(["mount", "--bind", folder / "resolv.conf", "/etc/resolv.conf"], check=True)
    workers = []
    threading.Thread(target=serve_names, args=(dns, workers), daemon=True).start()
    server = subprocess.Popen(
        [
            prometheus,
            f"--config.file={ROOT}/deploy/prometheus/prometheus.yml",
            f"--storage.tsdb.path={folder}/data",
            "--web.listen-address=127.0.0.1:9090",
        ]
    )
    try:
        for count in (1, 3):
            workers[:] = [f"127.0.1.{number + 1}" for number in range(count)]
            wanted = [f"http://{address}:9100/metrics" for address in workers]
            wait_until(lambda wanted=wanted: worker_targets() == wanted, f"{count} workers")
    finally:
        server.kill()


if __name__ == "__main__":
    assert [name for _, name in socket.if_nameindex() if name.startswith(("eth", "en"))] == []
    scale_workers(sys.argv[1], Path(sys.argv[2]))
