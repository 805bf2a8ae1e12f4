"""The services of docker-compose.yml, run as plain processes where there is no Docker engine.

Commands, variables, health checks and mounted files are the compose file's own. What a container
would supply is substituted: names and ports become loopback ports, and mounts become folders.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import yaml

from tests.harness import CONTACT, ROOT, clean_environment
from tests.services import Postgres, free_port, program, wait_until

REQUIRED = {
    "OBSERVATORY_CONTACT": CONTACT,
    "POSTGRES_PASSWORD": "for-postgres",
    "REDIS_PASSWORD": "for-redis",
    "GRAFANA_PASSWORD": "for-grafana",
}
PORTS = {
    "postgres": 5432,
    "redis": 6379,
    "scheduler": 9100,
    "worker": 9100,
    "site": 8000,
    "prometheus": 9090,
    "alertmanager": 9093,
}
ENTRY_POINTS = {
    "prometheus": ("prometheus",),
    "alertmanager": ("alertmanager", "prometheus-alertmanager"),
}


def compose_config(folder, settings):
    """Run `docker-compose config` in `folder`, with .env.example filled in as an operator would."""
    shutil.copy(ROOT / "docker-compose.yml", folder)
    shutil.copytree(ROOT / "deploy", folder / "deploy", dirs_exist_ok=True)
    filled = "".join(f"{name}='{value}'\n" for name, value in settings.items())
    (folder / ".env").write_text((ROOT / ".env.example").read_text() + filled)
    return subprocess.run(
        [program("docker-compose"), "config", "--format", "json"],
        cwd=folder,
        env={"PATH": os.environ["PATH"], "HOME": str(folder)},
        capture_output=True,
        text=True,
        check=False,
    )


class Stack(ExitStack):
    def __init__(self, folder, settings):
        super().__init__()
        self.folder = folder
        resolved = compose_config(folder, REQUIRED | settings)
        assert resolved.returncode == 0, resolved.stderr
        self.config = json.loads(resolved.stdout)
        self.services = self.config["services"]
        self.ports = {
            name: [free_port() for _ in range(self.services[name].get("scale", 1))]
            for name in PORTS
        }
        self.processes = {}

    def url(self, name, path):
        return f"http://127.0.0.1:{self.ports[name][0]}{path}"

    def up(self, *names):
        """Start services, and wait until each passes its own health check."""
        for name in names:
            for port in self.ports[name]:
                self._start_postgres(port) if name == "postgres" else self._start(name, port)
        for name in names:
            for port in self.ports[name]:
                wait_until(lambda n=name, p=port: self._is_healthy(n, p), f"{name}'s health check")

    def stop(self, name):
        """As `docker compose stop` does. Returns the exit codes."""
        processes = [self.processes[port] for port in self.ports[name]]
        for process in processes:
            process.terminate()
        return [process.wait(60) for process in processes]

    def execute(self, name, *command):
        """As `docker compose exec` does."""
        command, options = self._local(name, self.ports[name][0], command)
        done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
        assert done.returncode == 0, done.stderr

    def log(self, name):
        return (self.folder / f"{name}.log").read_text()

    def _start_postgres(self, port):
        """The image's entry point makes a user and a database of one name, so this does too."""
        given = self.services["postgres"]["environment"]
        self.postgres = Postgres()
        self.postgres.port, self.postgres.password = port, given["POSTGRES_PASSWORD"]
        self.enter_context(self.postgres).execute(f"CREATE DATABASE {given['POSTGRES_USER']}")

    def _start(self, name, port):
        service = self.services[name]
        for config in service.get("configs", ()):
            content = self.config["configs"][config["source"]]["content"]
            self._mounts(name)[config["target"]].write_text(content)
        if name == "prometheus":
            self._point_prometheus_at_loopback()
        entry = [program(*ENTRY_POINTS[name])] if name in ENTRY_POINTS else []
        with (self.folder / f"{name}.log").open("a") as log:
            command, options = self._local(name, port, service["command"])
            process = subprocess.Popen([*entry, *command], stdout=log, stderr=log, **options)
        self.processes[port] = process
        self.callback(process.wait)
        self.callback(process.kill)

    def _is_healthy(self, name, port):
        if port in self.processes:
            assert self.processes[port].poll() is None, self.log(name)
        _, first, *rest = self.services[name]["healthcheck"]["test"]
        if first != "python":
            first = str(program(first))
        command, options = self._local(name, port, [first, *rest])
        return subprocess.run(command, capture_output=True, check=False, **options).returncode == 0

    def _local(self, name, port, command):
        """A service's command and its options for `subprocess`, as they must be on this machine."""
        mounts = self._mounts(name)

        def localised(text):
            text = re.sub(rf"(^|(?<=\d:)){PORTS[name]}\b", str(port), text)
            for target, source in mounts.items():
                text = re.sub(rf"(^|(?<==)){target}(?=/|$)", str(source), text)
            return self._on_loopback(text)

        given = self.services[name].get("environment", {})
        variables = {
            **clean_environment(),
            "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
            **{key: localised(value) for key, value in given.items()},
        }
        home = self.folder / "homes" / name
        home.mkdir(parents=True, exist_ok=True)
        return [localised(part) for part in command], {"env": variables, "cwd": home}

    def _mounts(self, name):
        service, mounts = self.services[name], {}
        for volume in service.get("volumes", ()):
            mounts[volume["target"]] = self.folder / volume["source"]
            mounts[volume["target"]].mkdir(exist_ok=True)
        for config in service.get("configs", ()):
            mounts[config["target"]] = self.folder / f"{config['source']}.config"
        return mounts

    def _on_loopback(self, text):
        for name, port in PORTS.items():
            text = text.replace(f"{name}:{port}", f"127.0.0.1:{self.ports[name][0]}")
        return text.replace("0.0.0.0", "127.0.0.1")

    def _point_prometheus_at_loopback(self):
        file = self.folder / "deploy/prometheus/prometheus.yml"
        config = yaml.safe_load(self._on_loopback(file.read_text()))
        config["global"] = {"scrape_interval": "2s", "evaluation_interval": "2s"}
        for job in config["scrape_configs"]:
            for lookup in job.pop("dns_sd_configs", ()):  # see test_discovery.py
                (name,) = lookup["names"]
                assert lookup["port"] == PORTS[name]
                job["static_configs"] = [{"targets": [f"127.0.0.1:{p}" for p in self.ports[name]]}]
        file.write_text(yaml.safe_dump(config))
