"""Only `margin` needs daqp and piqp, which have no wheels on some platforms."""

import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from tests.helpers import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]


def required(python, system, machine):
    where = {"python_version": python, "sys_platform": system, "platform_machine": machine}
    listed = map(Requirement, PROJECT["dependencies"])
    return [own for own in listed if not own.marker or own.marker.evaluate(where)]


@pytest.mark.parametrize(
    ("platform", "wheels"),
    [
        ("3.11 linux x86_64", True),
        ("3.14 linux aarch64", True),
        ("3.13 darwin x86_64", True),
        ("3.14 darwin arm64", True),
        ("3.12 win32 AMD64", True),
        ("3.14 win32 ARM64", False),
        ("3.15 linux x86_64", False),
    ],
)
def test_the_solvers_are_required_where_they_have_wheels(platform, wheels):
    names = {own.name for own in required(*platform.split())}
    assert ("daqp" in names) == ("piqp" in names) == wheels


@pytest.mark.parametrize(
    ("name", "last", "next_"), [("numba", "0.62.1", "0.63"), ("llvmlite", "0.45.1", "0.46")]
)
def test_only_intel_macs_stop_at_their_last_wheels(name, last, next_):
    def allows(version, machine):
        own = (r for r in required("3.12", "darwin", machine) if r.name == name)
        return all(version in r.specifier for r in own)

    assert allows(last, "x86_64") and not allows(next_, "x86_64") and allows(next_, "arm64")


@pytest.mark.parametrize("solver", ["daqp", "piqp"])
def test_without_one_margin_is_refused_before_any_trial(trs, monkeypatch, solver):
    monkeypatch.setitem(sys.modules, solver, None)
    words = "run environment=random_mdp episodes=5 sweep.teacher=[push,margin]"
    (line,) = trs(words, status=1).err.splitlines()
    assert solver in line and "pip install '.[margin]'" in line and not Path("outputs").exists()


def test_no_module_needs_them_to_be_imported():
    program = """
import importlib, pkgutil, sys, trs_cli
sys.modules.update(daqp=None, piqp=None)
for module in pkgutil.walk_packages(trs_cli.__path__, "trs_cli."):
    if module.name != "trs_cli.__main__":
        importlib.import_module(module.name)
"""
    subprocess.run([sys.executable, "-c", program], cwd=ROOT, check=True)
