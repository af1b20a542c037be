"""The script `run`, in a copy of the project, with stand-ins for each Python."""

import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest
from packaging.specifiers import SpecifierSet

ROOT = Path(__file__).parent.parent
PYTHON = """#!/bin/sh
case "$1 $2" in
"-V ") echo "Python {version}.1" ;;
"-c import ensurepip"*) exit {venv_status} ;;
"-c import socks") exit 1 ;;
"-m pip") exit "${{PIP_STATUS:-0}}" ;;
"-m venv")
    for folder; do :; done
    [ "$3" != --clear ] || rm -rf "$folder"
    mkdir -p "$folder/bin"
    [ -e "$folder/bin/python" ] || ln -s "$0" "$folder/bin/python" ;;
esac
"""


class Machine:
    def __init__(self, folder):
        self.project, self.programs = folder / "my project", folder / "bin"
        self.project.mkdir()
        self.programs.mkdir()
        for name in ("run", "pyproject.toml", "constraints.txt"):
            shutil.copy(ROOT / name, self.project)
        for name in ("cat", "cksum", "dirname", "ln", "mkdir", "rm", "sed"):
            (self.programs / name).symlink_to(shutil.which(name))

    def install(self, name, version, has_venv=True):
        script = PYTHON.format(version=version, venv_status=int(not has_venv))
        (self.programs / name).write_text(script)
        (self.programs / name).chmod(0o755)

    def run(self, **variables):
        command, variables["PATH"] = [self.project / "run", "python", "-V"], str(self.programs)
        return subprocess.run(command, env=variables, capture_output=True, text=True)


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)


@pytest.mark.parametrize("version", [f"3.{minor}" for minor in range(9, 17)])
def test_it_accepts_the_pythons_that_pip_does(machine, version):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    machine.install("python3", version)
    result = machine.run()
    if version in SpecifierSet(project["requires-python"]):
        assert result.stdout == f"Python {version}.1\n"
    else:
        assert result.returncode == 1
        assert f"3.11 to 3.14. python3 is {version}. Install Python 3.14" in result.stderr
        assert not (machine.project / ".venv").exists()


@pytest.mark.parametrize(("default", "has_venv"), [("3.9", True), ("3.15", True), ("3.14", False)])
def test_it_finds_another_python_and_installs_once(machine, default, has_venv):
    machine.install("python3", default, has_venv)
    machine.install("python3.11", "3.11")
    machine.install("python3.13", "3.13")
    first, second = machine.run(), machine.run()
    assert first.stdout == second.stdout == "Python 3.13.1\n"
    assert first.stderr.startswith("Installing") and not second.stderr


def test_a_named_python_is_the_only_one_tried(machine):
    machine.install("python3", "3.13")
    machine.install("new", "3.15")
    machine.install("old", "3.11")
    assert "new is 3.15" in machine.run(PYTHON="new").stderr
    assert "There is no absent." in machine.run(PYTHON="absent").stderr
    assert machine.run(PYTHON="old").stdout == "Python 3.11.1\n"


def test_it_installs_again_when_the_systems_python_becomes_too_new(machine):
    machine.install("python3", "3.14")
    assert machine.run().stdout == "Python 3.14.1\n"
    machine.install("python3", "3.15")
    machine.install("python3.13", "3.13")
    assert machine.run().stdout == "Python 3.13.1\n"


def test_it_names_what_is_missing(machine):
    machine.install("python3", "3.12", has_venv=False)
    assert "python3.12-venv" in machine.run().stderr
    machine.install("python3", "3.12")
    assert "PySocks" in machine.run(PIP_STATUS="1", all_proxy="socks5://proxy").stderr
    failed = machine.run(PIP_STATUS="1")
    assert (failed.returncode, failed.stdout) == (1, "") and "PySocks" not in failed.stderr
    shutil.rmtree(machine.project / ".venv")
    (machine.project / ".venv").touch()
    assert "Can't write to" in machine.run().stderr
