"""The cache of compiled code may be damaged, unwritable or shared, and never gives wrong code."""

import numpy as np
import pytest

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


@pytest.mark.parametrize("edited", ["core.runs", "core.arrays"])
def test_an_edit_of_an_imported_module_outdates_the_code(folder, monkeypatch, edited):
    afresh()
    source = cache._source
    monkeypatch.setattr(cache, "_source", lambda name: source(name) + "#" * name.endswith(edited))
    assert afresh() and len(list(folder.iterdir())) == 2
