"""The five steps from a wheel and from a git URL, outside the checkout and with no package index."""

import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from tests.harness import CHECKOUT
from tests.test_story import play_five_steps

PIP = [sys.executable, "-m", "pip", "--isolated", "-q"]
OFFLINE = ["--no-deps", "--no-index", "--no-build-isolation"]


@pytest.fixture
def source(tmp_path):
    copy = tmp_path / "source"
    for package in ("crdt", "node", "cli"):
        shutil.copytree(CHECKOUT / package, copy / package)
    for file in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(CHECKOUT / file, copy)
    for command in (["init"], ["add", "."], ["commit", "-m", "release"]):
        subprocess.run(["git", "-C", copy, *command], check=True, capture_output=True)
    return copy


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_five_steps_from_an_install(source, tmp_path, new_device, origin):
    environment = tmp_path / "environment"
    venv.create(environment, symlinks=True)
    python = environment / "bin" / "python"
    [site] = environment.glob("lib/python*/site-packages")
    # A path file lends the dependencies, and not the checkout: path files within it are not read.
    (site / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    requirement = f"git+file://{source}"
    if origin == "wheel":
        subprocess.run([*PIP, "wheel", *OFFLINE, "-w", tmp_path, source], check=True)
        [requirement] = tmp_path.glob("hivenode-*.whl")
    subprocess.run([python, *PIP[1:], "install", *OFFLINE, "--ignore-installed", requirement], check=True)
    shutil.rmtree(source)

    where = subprocess.check_output(
        [python, "-Pc", "import hivenode.crdt as c; print(c.__file__)"], text=True
    )
    assert Path(where).is_relative_to(site)
    assert not {"crdt", "node", "cli", "tests", "fuzz"} & {path.name for path in site.iterdir()}
    for package in ("crdt", "node", "cli"):
        installed = {
            path.relative_to(site / "hivenode") for path in (site / "hivenode" / package).rglob("*.py")
        }
        assert installed == {path.relative_to(CHECKOUT) for path in (CHECKOUT / package).rglob("*.py")}
        assert (site / "hivenode" / package / "py.typed").exists()
    play_five_steps(new_device, executable=str(environment / "bin" / "hivenode"))
