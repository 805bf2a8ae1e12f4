"""The project works when installed away from its checkout, with runtime dependencies only.

Nothing is downloaded: dependencies are linked in from the environment that runs the tests.
"""

import os
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import zipfile
from importlib.metadata import distribution
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from observatory.commands import COMMANDS

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
PACKAGES = PROJECT["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]


def run(*command, cwd, **variables):
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("OBSERVATORY_", "GIT_"))}
    done = subprocess.run(
        command, cwd=cwd, env=inherited | variables, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def link(requirements, into, extras=frozenset()):
    """Link these installed distributions, and all that they require, into one folder."""
    into.mkdir(exist_ok=True)
    for wanted in map(Requirement, requirements):
        marker = wanted.marker
        if marker and not any(marker.evaluate({"extra": extra}) for extra in {"", *extras}):
            continue
        found = distribution(wanted.name)
        for name in {file.parts[0] for file in found.files} - {"..", "__pycache__"}:
            if not (into / name).exists():
                (into / name).symlink_to(found.locate_file(name))
        link(found.requires or [], into, wanted.extras)


@pytest.fixture
def source(tmp_path):
    """A copy of just those files that .dockerignore lets into the image's build."""
    copy = tmp_path / "source"
    copy.mkdir()
    lines = (ROOT / ".dockerignore").read_text().splitlines()
    for name in (line[1:] for line in lines if line.startswith("!")):
        if (ROOT / name).is_dir():
            shutil.copytree(ROOT / name, copy / name, ignore=shutil.ignore_patterns("__pycache__"))
        else:
            shutil.copy(ROOT / name, copy)
    return copy


def wheel(source):
    run(sys.executable, "-m", "build", "--wheel", "--no-isolation", cwd=source)
    return str(next((source / "dist").glob("*.whl")))


def git_url(source):
    shutil.copy(ROOT / ".gitignore", source)
    identity = ("-c", "user.name=test", "-c", "user.email=test@localhost")
    for step in (["init"], ["add", "."], ["commit", "--message", "Copy"]):
        run("git", *identity, *step, cwd=source, GIT_CONFIG_GLOBAL=os.devnull)
    return f"git+{source.as_uri()}"


def test_the_wheel_holds_every_file_of_every_package(source):
    shipped = set(zipfile.ZipFile(wheel(source)).namelist())
    expected = {
        path.relative_to(ROOT).as_posix()
        for package in PACKAGES
        for path in (ROOT / package).rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    assert {name for name in shipped if ".dist-info/" not in name} == expected


@pytest.mark.slow
@pytest.mark.parametrize("package", [wheel, git_url])
def test_the_demo_runs_from_an_installed_copy(package, source, tmp_path):
    venv, home, backend = tmp_path / "venv", tmp_path / "home", tmp_path / "backend"
    home.mkdir()
    run(sys.executable, "-m", "venv", venv, cwd=home)
    link(PROJECT["build-system"]["requires"], backend)
    offline = ("--no-index", "--no-deps", "--no-build-isolation")
    run(venv / "bin/pip", "install", *offline, package(source), cwd=home, PYTHONPATH=str(backend))
    link(
        PROJECT["project"]["dependencies"],
        Path(sysconfig.get_path("purelib", "venv", vars={"base": venv})),
    )
    shutil.rmtree(source)

    output = run(venv / "bin/observatory", "demo", cwd=home, HOME=str(home), PYTHONPATH="")

    assert "made up" in output.lower().replace("-", " ")
    assert "complete" in output


@pytest.mark.slow
@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_loads_in_a_new_interpreter(command, tmp_path):
    """Other tests fork a process that has imported every command, which could hide a cycle."""
    said = run(sys.executable, "-m", "observatory", command, "--help", cwd=tmp_path)
    assert " ".join(COMMANDS[command][1].split()[:3]) in said
