from pathlib import Path

import pytest

from tests.helpers import grid
from trs_cli.execution import disk
from trs_cli.store.folder import Folder


@pytest.mark.parametrize("every", [1, 10])
def test_the_space_foreseen_is_near_the_space_taken(trs, every):
    words = f"episodes=20000 teacher.budget=0.1 trace.every={every}"
    needed, _ = disk.space([grid().single(words.split())], Folder(Path("outputs/single")))
    trs(f"run {words}")
    (trace,) = Path("outputs/single/traces").iterdir()
    assert 0.8 < needed / trace.stat().st_size < 3
