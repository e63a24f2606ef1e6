"""The cache of compiled code may be damaged, unwritable or shared, and never gives wrong code."""

import shutil
import subprocess
import sys

import numpy as np
import pytest

from tests.helpers import ROOT
from trs_cli.jit import cache, compiler
from trs_cli.numerics.sparse_models import pick


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "FOLDER", tmp_path / "kernels")
    return cache.FOLDER


def afresh():
    """As a new process would call a kernel. Returns whether that took a compilation."""
    function = pick.__wrapped__
    compiled = compiler.dispatcher(function, cache.KernelCache(function))
    assert compiled(np.array([0.25, 0.75]), 0.5) == 1
    return bool(compiled.stats.cache_misses)


def test_code_is_reused_unless_its_file_is_damaged(folder):
    assert afresh() and not afresh()
    (file,) = folder.iterdir()
    for damaged in (b"", file.read_bytes()[:-1] + b"?"):
        file.write_bytes(damaged)
        assert afresh() and not afresh()


def test_a_folder_that_cannot_be_written_only_costs_time(folder):
    folder.write_text("a file is in the way")
    assert afresh() and afresh()


def test_an_edit_anywhere_in_the_package_outdates_the_code(tmp_path):
    shutil.copytree(cache.PACKAGE, tmp_path / "trs_cli", ignore=shutil.ignore_patterns("*.pyc"))
    with (tmp_path / "trs_cli/core/runs.py").open("a") as file:
        file.write("# edited")
    words = [sys.executable, "-c", "from trs_cli.jit.cache import FOLDER; print(FOLDER)"]
    same, edited = (subprocess.check_output(words, cwd=at) for at in (ROOT, tmp_path))
    assert cache.SOURCE.encode() in same and same != edited
